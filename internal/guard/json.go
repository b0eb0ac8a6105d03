package guard

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"unicode/utf8"

	"chatgpt-web2api/internal/plaintext"
)

const (
	maxNesting = 64
	// A value takes two bytes to write and hundreds to decode, so a body's size does not bound its cost.
	// An agent's history of a thousand tool calls has about 20,000.
	maxValues = 250_000

	codeTooLarge = "body_too_large"
)

// BodyError is a request body that cannot be used. Message names the cause and the field or offset.
type BodyError struct {
	Status        int
	Code, Message string
}

func (e *BodyError) Error() string { return e.Message }

func (e *BodyError) refusal() *refusal {
	return &refusal{e.Status, "invalid_request_error", e.Code, e.Message}
}

func invalidJSON(format string, args ...any) *BodyError {
	return &BodyError{http.StatusBadRequest, "invalid_json", fmt.Sprintf(format, args...)}
}

func tooLarge(limit int64) *BodyError {
	return &BodyError{http.StatusRequestEntityTooLarge, codeTooLarge, fmt.Sprintf("The request body is over the limit of %d bytes.", limit)}
}

// ReadJSON decodes a body that is exactly one JSON value. Every error is a *BodyError. The body's size is
// bounded by the middleware.
func ReadJSON(r *http.Request, into any) error {
	data, err := readText(r)
	if err != nil {
		return err
	}
	return DecodeJSON(data, into)
}

// DecodeJSON is ReadJSON for a part of a body, such as one line. Every error is a *BodyError.
func DecodeJSON(data []byte, into any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return invalidJSON("The request body is empty. Send a JSON object.")
	}
	// The decoder would quietly replace such bytes, and so change the user's prompt.
	if !utf8.Valid(data) {
		return invalidJSON("The request body is not UTF-8 at byte %d. Encode it as UTF-8.%s", invalidUTF8At(data)+1, QuoteHint(data))
	}
	if err := CheckJSON(data); err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return explain(err, data)
	}
	return nil
}

// CheckJSON returns a *BodyError if data is nested too deep, or has too many values, to be decoded cheaply.
// It allocates nothing, and does not check the syntax. The lines of JSON Lines are counted together.
func CheckJSON(data []byte) error {
	depth, values, inString := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == ']' || c == '}':
			depth--
		case c == '[' || c == '{':
			if depth++; depth > maxNesting {
				return invalidJSON("The request body is nested more than %d deep at byte %d.", maxNesting, i+1)
			}
			// Every value inside follows either this bracket or a comma.
			fallthrough
		case c == ',':
			if values++; values > maxValues {
				return &BodyError{http.StatusRequestEntityTooLarge, codeTooLarge,
					fmt.Sprintf("The request body passes the limit of %d JSON values at byte %d. Send fewer items.", maxValues, i+1)}
			}
		}
	}
	return nil
}

// CheckedJSON is for a handler that decodes bodies itself. It removes a byte order mark and applies CheckJSON.
func CheckedJSON(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, err := readText(r)
		if err == nil {
			err = CheckJSON(data)
		}
		if bad, ok := errors.AsType[*BodyError](err); ok {
			bad.refusal().write(w)
			return
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
		next.ServeHTTP(w, r)
	})
}

// readText reads a whole body as UTF-8. Every error is a *BodyError.
func readText(r *http.Request) ([]byte, error) {
	if coding := r.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return nil, &BodyError{http.StatusUnsupportedMediaType, "unsupported_encoding",
			fmt.Sprintf("Content-Encoding %.40q is not supported. Send the body uncompressed.", coding)}
	}
	data, err := io.ReadAll(plaintext.NewReader(r.Body))
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge(over.Limit)
	}
	if err != nil {
		return nil, &BodyError{http.StatusBadRequest, "body_incomplete", fmt.Sprintf("The request body ended early, after %d bytes: %v.", len(data), err)}
	}
	return data, nil
}

// QuoteHint returns a space and advice if data looks like a JSON object from which a shell has removed every double
// quote, and otherwise "". Windows PowerShell 5.1 and cmd do that to a program's arguments; cmd also keeps single quotes.
func QuoteHint(data []byte) string {
	lost := bytes.HasPrefix(bytes.TrimLeft(data, "' \t\r\n"), []byte("{")) && bytes.Contains(data, []byte(":")) && !bytes.Contains(data, []byte(`"`))
	if !lost {
		return ""
	}
	return " (It has no double quotes, so your shell may have removed them. In PowerShell, use Invoke-RestMethod instead of curl. " +
		"Or save the JSON in a file, and send it with: curl.exe --data-binary '@FILE')"
}

func explain(err error, data []byte) *BodyError {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return invalidJSON("The request body is not valid JSON at byte %d: %v.%s", syntax.Offset, syntax, QuoteHint(data))
	}
	message := fmt.Sprintf("The request body has an unusable value: %v.", err)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		subject := "The request body"
		if mismatch.Field != "" {
			subject = fmt.Sprintf("The field %q", mismatch.Field)
		}
		message = fmt.Sprintf("%s has a JSON %.40s where %s is expected.", subject, mismatch.Value, jsonName(mismatch.Type))
	}
	return &BodyError{http.StatusBadRequest, "invalid_value", message}
}

func jsonName(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return jsonName(t.Elem())
	case t.Kind() == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt(), zero.CanUint():
		return "a whole number"
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return "an array"
	}
	return "an object"
}

func invalidUTF8At(data []byte) int {
	at := 0
	for {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}
