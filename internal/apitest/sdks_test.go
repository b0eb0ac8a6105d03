package apitest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/respjson"
	"github.com/openai/openai-go/v3/responses"

	"chatgpt-web2api/internal/captures"
	"chatgpt-web2api/internal/sim"
)

func (r *rig) goClient() openai.Client {
	return openai.NewClient(option.WithBaseURL(r.REST+"/v1"), option.WithAPIKey("unused"))
}

// fitsSDK checks JSON against one of the official SDK's types: every required
// field is present, and every field that is present has the right type.
func fitsSDK[T any](t testing.TB, text string) {
	t.Helper()
	var value T
	check(t, json.Unmarshal([]byte(text), &value))
	if faults := misfits(reflect.ValueOf(value), fmt.Sprintf("%T", value)); faults != nil {
		t.Fatalf("%s\nin %.2000s", strings.Join(faults, "\n"), text)
	}
}

func misfits(value reflect.Value, path string) (faults []string) {
	if value.Kind() == reflect.Slice {
		for i := range value.Len() {
			faults = append(faults, misfits(value.Index(i), fmt.Sprint(path, ".", i))...)
		}
	}
	if value.Kind() != reflect.Struct || !value.FieldByName("JSON").IsValid() {
		return faults
	}
	if union := value.MethodByName("AsAny"); union.IsValid() {
		if variant := union.Call(nil)[0]; !variant.IsNil() {
			return misfits(variant.Elem(), path)
		}
		return []string{path + " is of no known type"}
	}
	for field, inside := range value.Fields() {
		meta := value.FieldByName("JSON").FieldByName(field.Name)
		if !meta.IsValid() || strings.Contains(field.Tag.Get("json"), "inline") {
			continue
		}
		switch state, where := meta.Interface().(respjson.Field), path+"."+field.Name; {
		case state.Valid():
			faults = append(faults, misfits(inside, where)...)
		case state.Raw() == respjson.Omitted && strings.Contains(field.Tag.Get("api"), "required"):
			faults = append(faults, where+" is missing")
		case state.Raw() != respjson.Omitted && state.Raw() != respjson.Null:
			faults = append(faults, where+" has the wrong type")
		}
	}
	return faults
}

// weatherModel plays a model that keeps to what it is asked.
func weatherModel(p sim.Prompt) sim.Reply {
	thoughts := []sim.Thought{{Summary: "Plan", Content: "Think."}}
	switch {
	case strings.HasSuffix(p.Text, `12 C"}`):
		return sim.Reply{Text: "It is 12 C."}
	case strings.HasSuffix(p.Text, "Weather in Paris?"):
		return sim.Reply{Text: "Let me look.\n\n" + CallBlock("weather", `{"city": "Paris"}`), Thoughts: thoughts}
	case strings.Contains(p.Text, "Answer with one JSON"):
		return sim.Reply{Text: "Certainly:\n```json\n{\"city\": \"Paris\"}\n```"}
	}
	return sim.Reply{Text: "Hello there, caller.", Thoughts: thoughts}
}

// Each client streams a tool round trip, then asks for structured output.
func TestSDKsStreamCallToolsAndParse(t *testing.T) {
	r := newRig(t, setup{})
	r.Site.Script(weatherModel)
	talk := func(client string, run func() (streamed, city string)) {
		before := len(r.Site.Prompts())
		streamed, city := run()
		equal(t, client+": the streamed text", streamed, "Let me look.It is 12 C.")
		equal(t, client+": the parsed answer", city, "Paris")
		prompts := r.Site.Prompts()[before:]
		equal(t, client+": sends", len(prompts), 3)
		equal(t, client+": the result's prompt", prompts[1].Text, "[Tool Results]\n"+`{"call":1,"name":"weather","output":"Paris: 12 C"}`)
		equal(t, client+": its conversation", prompts[1].ConversationID, prompts[0].ConversationID)
	}
	talk("openai-go", r.useGoSDK)
	needsNode(t)
	for _, client := range []string{"openai", "openai-responses", "ai-sdk", "ai-sdk-responses", "langchain", "langchain-responses"} {
		talk(client, func() (string, string) {
			result := r.Node("sdks.mjs", client).Want(200)
			return result.Str("streamed"), result.Str("parsed.city")
		})
	}
}

func (r *rig) useGoSDK() (streamed, city string) {
	client := r.goClient()
	params := openai.ChatCompletionNewParams{
		Model: "auto", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Weather in Paris?")},
		Tools:         []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "weather", Parameters: citySchema})},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	for range 2 {
		var whole openai.ChatCompletionAccumulator
		stream := client.Chat.Completions.NewStreaming(bounded(r.T), params)
		for stream.Next() {
			fitsSDK[openai.ChatCompletionChunk](r.T, stream.Current().RawJSON())
			equal(r.T, "whether the chunk fits the stream", whole.AddChunk(stream.Current()), true)
		}
		check(r.T, stream.Err())
		equal(r.T, "whether usage is counted", whole.Usage.PromptTokens > 100 && whole.Usage.CompletionTokens > 4, true)
		message := whole.Choices[0].Message
		streamed, params.Messages = streamed+message.Content, append(params.Messages, message.ToParam())
		for _, call := range message.ToolCalls {
			params.Messages = append(params.Messages, openai.ToolMessage(cityIn(r.T, call.Function.Arguments)+": 12 C", call.ID))
		}
	}
	completion, err := client.Chat.Completions.New(bounded(r.T), openai.ChatCompletionNewParams{
		Model: "auto", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Capital?")},
		ResponseFormat: openai.ChatCompletionNewParamsResponseFormatUnion{OfJSONSchema: &openai.ResponseFormatJSONSchemaParam{
			JSONSchema: openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "answer", Schema: citySchema},
		}},
	})
	check(r.T, err)
	fitsSDK[openai.ChatCompletion](r.T, completion.RawJSON())
	return streamed, cityIn(r.T, completion.Choices[0].Message.Content)
}

func cityIn(t testing.TB, text string) string {
	var value struct{ City string }
	check(t, json.Unmarshal([]byte(text), &value))
	return value.City
}

// The recordings name a conversation and a response of their own server, so those two ids are replaced.
func TestRecordedRequests(t *testing.T) {
	paths := captures.Glob(t, "requests/*.json")
	r := newRig(t, setup{})
	r.Site.Script(weatherModel)
	for _, path := range paths {
		var recording struct {
			Path        string
			Headers     map[string]string
			ContentType string `json:"content_type"`
			Body        json.RawMessage
		}
		check(t, json.Unmarshal(must(os.ReadFile(path)), &recording))
		if strings.HasSuffix(path, "-shape.json") {
			continue
		}
		t.Log(filepath.Base(path))
		body, headers := string(recording.Body), []string{"User-Agent", recording.Headers["user-agent"]}
		if recording.ContentType != "" {
			check(t, json.Unmarshal(recording.Body, &body))
			fitsSDK[openai.FileObject](t, r.Post(recording.Path, body, append(headers, "Content-Type", recording.ContentType)...).Want(200).Text)
			continue
		}
		if strings.Contains(body, `"resp_0"`) {
			body = strings.Replace(body, "resp_0", r.respond(obj{"input": "hi"}).Want(200).Str("id"), 1)
		}
		before := len(r.Site.Prompts())
		got := r.Post(recording.Path, strings.Replace(body, "conv-1", sim.TeaChat, 1), headers...).Want(200)
		switch {
		case recording.Path == "/v1/responses":
			fitsSDK[responses.Response](t, got.Text)
			r.Ended(got.Str("operation_id"))
			fitsSDK[responses.Response](t, r.Get("/v1/responses/"+got.Str("id")).Want(200, "status", "completed").Text)
		case got.Value != nil:
			fitsSDK[openai.ChatCompletion](t, got.Want(200, "choices.0.finish_reason", "stop").Text)
		default:
			chunks, _, _ := strings.Cut(got.Says(`"finish_reason":"stop"`, "data: [DONE]").Text, "\n\ndata: [DONE]")
			for chunk := range strings.SplitSeq(chunks, "\n\n") {
				fitsSDK[openai.ChatCompletionChunk](t, strings.TrimPrefix(chunk, "data: "))
			}
		}
		equal(t, "sends", len(r.Site.Prompts())-before, 1)
	}
}
