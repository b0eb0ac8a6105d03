package guard_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/plaintext"
)

type chat struct {
	Messages []struct {
		Role string `json:"role"`
	} `json:"messages"`
	Extra any `json:"extra"`
}

func readJSON(body string, into any) error {
	return guard.ReadJSON(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), into)
}

func nested(depth int) string {
	return `{"extra":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func TestReadJSONAccepts(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(nested(2), ""), "\x00") + "\x00"
	for _, body := range []string{utf16, nested(64), "\ufeff{\"extra\":1}\r\n", `{"extra":"\"` + strings.Repeat("[", 99) + `"}`} {
		var got chat
		if err := readJSON(body, &got); err != nil || got.Extra == nil {
			t.Errorf("%q: %+v, %v", body, got, err)
		}
	}
}

func TestReadJSONNamesTheCause(t *testing.T) {
	for body, want := range map[string]string{
		" ":                         "empty",
		`{"a":x}`:                   "not valid JSON at byte 6",
		`{messages:[{role:user}]}`:  "your shell may have removed them",
		`'{a:1}'`:                   "Invoke-RestMethod",
		"{a:\xc4\xe3}":              "Encode it as UTF-8. (It has no double quotes",
		`{"a":1`:                    "unexpected end",
		`{} {}`:                     "at byte 4: invalid character '{' after top-level value",
		"{\"a\":\"\ufffd\xff\"}":    "not UTF-8 at byte 10",
		nested(65):                  "more than 64 deep at byte 73",
		`[]`:                        "The request body has a JSON array where an object is expected",
		`{"messages":"hi"}`:         `"messages" has a JSON string where an array is expected`,
		`{"messages":[{"role":1}]}`: `"messages.role" has a JSON number where a string is expected`,
	} {
		err := readJSON(body, new(chat))
		if e, ok := errors.AsType[*guard.BodyError](err); !ok || e.Status != http.StatusBadRequest || !strings.Contains(e.Message, want) {
			t.Errorf("%q: got %v, want %q", body, err, want)
		}
	}
}

func TestReadJSONRefusesOversizeAndCompressedBodies(t *testing.T) {
	undeclared := request("POST /")
	undeclared.Body, undeclared.ContentLength = io.NopCloser(strings.NewReader(nested(9))), -1
	for want, r := range map[int]*http.Request{413: undeclared, 415: request("POST /", "Content-Encoding: gzip")} {
		var err error
		guard.New(guard.Options{MaxBody: 10})(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			err = guard.ReadJSON(r, new(chat))
		})).ServeHTTP(httptest.NewRecorder(), r)
		if e, ok := errors.AsType[*guard.BodyError](err); !ok || e.Status != want {
			t.Errorf("got %v, want status %d", err, want)
		}
	}
}

// depthOf measures valid JSON by the standard tokeniser.
func depthOf(data []byte) (deepest int) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for depth := 0; ; {
		switch token, err := decoder.Token(); {
		case err != nil:
			return deepest
		case token == json.Delim('['), token == json.Delim('{'):
			depth++
			deepest = max(deepest, depth)
		case token == json.Delim(']'), token == json.Delim('}'):
			depth--
		}
	}
}

func FuzzReadJSON(f *testing.F) {
	for _, seed := range []string{"", nested(64), nested(65), `{"messages":[{"role":"\\\"["}]}`, "\ufeff1", "\"\xff\"", "{}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		var got, want any
		plain, _ := io.ReadAll(plaintext.NewReader(strings.NewReader(body)))
		acceptable := utf8.Valid(plain) && json.Unmarshal(plain, &want) == nil && depthOf(plain) <= 64
		if err := readJSON(body, &got); (err == nil) != acceptable || (acceptable && !reflect.DeepEqual(got, want)) {
			t.Fatalf("got %v, %v; acceptable: %v", got, err, acceptable)
		}
		if err := readJSON(body, new(chat)); err != nil {
			if e, ok := errors.AsType[*guard.BodyError](err); !ok || e.Status != http.StatusBadRequest || !utf8.ValidString(e.Message) {
				t.Fatalf("got %#v", err)
			}
		}
	})
}

func TestManySmallValuesAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	for _, item := range []string{"{}", "[]", "0", `""`, "null", `{"role":"user"}`} {
		body := []byte(`{"messages":[` + strings.Repeat(item+",", 250_000) + item + "]}")
		var err error
		allocations := testing.AllocsPerRun(1, func() { err = guard.DecodeJSON(body, new(chat)) })
		e, ok := errors.AsType[*guard.BodyError](err)
		if !ok || e.Status != http.StatusRequestEntityTooLarge || !strings.Contains(e.Message, "250000 JSON values") || allocations > 50 {
			t.Errorf("%s: %v, after %v allocations", item, err, allocations)
		}
	}
	for name, tc := range map[string]struct {
		data    string
		refused bool
	}{
		"at the limit":    {"[" + strings.Repeat("0,", 249_999) + "0]", false},
		"past the limit":  {"[" + strings.Repeat("0,", 250_000) + "0]", true},
		"inside a string": {`["\"` + strings.Repeat("{},", 250_001) + `"]`, false},
		"keys":            {"{" + strings.Repeat(`"a":0,`, 250_000) + `"a":0}`, true},
		"lines":           {strings.Repeat("{}\n", 250_001), true},
	} {
		if err := guard.CheckJSON([]byte(tc.data)); (err != nil) != tc.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
