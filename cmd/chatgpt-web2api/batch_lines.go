package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/plaintext"
)

const chatEndpoint = "/v1/chat/completions"

// batchInput is a batch's file with every line in OpenAI's form, and at its own line number.
type batchInput struct {
	lines    []byte
	endpoint string
}

func readBatchInput(path string) (input batchInput, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return input, errcode.Invalid("", "%v", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(plaintext.NewReader(file), batches.MaxBytes+1))
	if err != nil {
		return input, errcode.Invalid("", "%v", err)
	}
	if len(data) > batches.MaxBytes {
		return input, errcode.Invalid("", "%s is over the limit of %d MiB for a batch; split it", path, batches.MaxBytes>>20)
	}
	number := 0
	for line := range bytes.Lines(bytes.TrimRight(data, " \t\r\n")) {
		if number++; len(bytes.TrimSpace(line)) > 0 {
			converted, endpoint, err := convertLine(line, number)
			if err != nil {
				return input, batches.LineError(number, errcode.Invalid("", "%v", err))
			}
			input.lines, input.endpoint = append(input.lines, converted...), cmp.Or(input.endpoint, endpoint)
		}
		input.lines = append(input.lines, '\n')
	}
	if number == 0 {
		return input, errcode.Invalid("", "%s has no lines", path)
	}
	return input, nil
}

// convertLine takes OpenAI's form, or a simple line, whose other fields go into the request's body.
func convertLine(line []byte, number int) (converted []byte, endpoint string, err error) {
	if !utf8.Valid(line) {
		return nil, "", errors.New("it is not UTF-8; save the file as UTF-8")
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(line, &fields); err != nil || fields == nil {
		const wanted = `each line must be one whole JSON object, such as {"prompt": "Hello"}`
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, "", fmt.Errorf("%s (at byte %d: %w)", wanted, syntax.Offset, syntax)
		}
		return nil, "", errors.New(wanted)
	}
	item := object{"custom_id": fields["custom_id"], "method": fields["method"], "body": fields["body"]}
	if id := string(fields["custom_id"]); id == "" || id == "null" {
		item["custom_id"] = fmt.Sprint("line-", number)
	} else if !strings.HasPrefix(id, `"`) && json.Unmarshal([]byte(id), new(json.Number)) == nil {
		item["custom_id"] = id
	}
	endpoint = chatEndpoint
	if fields["body"] == nil {
		item["body"], err = simpleBody(fields)
	} else if fields["url"] != nil && json.Unmarshal(fields["url"], &endpoint) != nil {
		err = errors.New("url must be a string")
	}
	if err != nil {
		return nil, "", err
	}
	item["url"] = endpoint
	converted, err = marshalJSON(item, "")
	return bytes.TrimSpace(converted), endpoint, err
}

func simpleBody(fields map[string]json.RawMessage) (object, error) {
	body, messages := object{}, []object{}
	for name, value := range fields {
		if name != "custom_id" && name != "system" && name != "prompt" {
			body[name] = value
		}
	}
	for _, part := range [][2]string{{"system", "system"}, {"prompt", "user"}} {
		if text := fields[part[0]]; bytes.HasPrefix(text, []byte(`"`)) {
			messages = append(messages, object{"role": part[1], "content": text})
		} else if text != nil && string(text) != "null" {
			return nil, fmt.Errorf("%s must be a string", part[0])
		}
	}
	switch {
	case fields["messages"] != nil && len(messages) > 0:
		return nil, errors.New("give messages, or prompt and system, not both")
	case fields["messages"] != nil:
	case fields["prompt"] == nil:
		return nil, errors.New("it has no prompt, messages or body")
	default:
		body["messages"] = messages
	}
	return body, nil
}

// appendResult adds a line to the output: OpenAI's, with the answer's text where it is easy to find.
func appendResult(out *bytes.Buffer, result json.RawMessage) error {
	var line struct {
		CustomID string          `json:"custom_id"`
		Answer   *string         `json:"answer"`
		Error    json.RawMessage `json:"error"`
		ID       string          `json:"id"`
		Response json.RawMessage `json:"response"`
	}
	var reply struct {
		Body struct {
			Choices []struct{ Message struct{ Content *string } }
			Output  []struct {
				Type    string
				Content []struct{ Text *string }
			}
		}
	}
	if err := json.Unmarshal(result, &line); err != nil {
		return err
	}
	if err := json.Unmarshal(line.Response, &reply); err != nil {
		return err
	}
	for _, choice := range reply.Body.Choices {
		line.Answer = choice.Message.Content
	}
	for _, item := range reply.Body.Output {
		if item.Type == "message" && len(item.Content) > 0 {
			line.Answer = item.Content[0].Text
		}
	}
	encoded, err := marshalJSON(line, "")
	out.Write(encoded)
	return err
}
