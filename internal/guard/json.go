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

const maxNesting = 64

// BodyError is a request body that cannot be used. Message names the cause and the field or offset.
type BodyError struct {
	Status        int
	Code, Message string
}

func (e *BodyError) Error() string { return e.Message }

func invalidJSON(format string, args ...any) *BodyError {
	return &BodyError{http.StatusBadRequest, "invalid_json", fmt.Sprintf(format, args...)}
}

func tooLarge(limit int64) *BodyError {
	return &BodyError{http.StatusRequestEntityTooLarge, "body_too_large", fmt.Sprintf("The request body is over the limit of %d bytes.", limit)}
}

// ReadJSON decodes a body that is exactly one JSON value. Every error is a *BodyError. The body's size is
// bounded by the middleware.
func ReadJSON(r *http.Request, into any) error {
	if coding := r.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return &BodyError{http.StatusUnsupportedMediaType, "unsupported_encoding",
			fmt.Sprintf("Content-Encoding %.40q is not supported. Send the body uncompressed.", coding)}
	}
	data, err := io.ReadAll(plaintext.NewReader(r.Body))
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(over.Limit)
	}
	if err != nil {
		return &BodyError{http.StatusBadRequest, "body_incomplete", fmt.Sprintf("The request body ended early, after %d bytes: %v.", len(data), err)}
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return invalidJSON("The request body is empty. Send a JSON object.")
	}
	// The decoder would quietly replace such bytes, and so change the user's prompt.
	if !utf8.Valid(data) {
		return invalidJSON("The request body is not UTF-8 at byte %d. Encode it as UTF-8.%s", invalidUTF8At(data)+1, QuoteHint(data))
	}
	if at := tooDeepAt(data); at >= 0 {
		return invalidJSON("The request body is nested more than %d deep at byte %d.", maxNesting, at+1)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return explain(err, data)
	}
	return nil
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

// tooDeepAt returns the offset of the bracket that passes maxNesting, or -1.
func tooDeepAt(data []byte) int {
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '[' || c == '{':
			if depth++; depth > maxNesting {
				return i
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return -1
}
