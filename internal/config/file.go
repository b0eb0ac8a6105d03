package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/pretty"
	"go.yaml.in/yaml/v3"

	"chatgpt-web2api/internal/plaintext"
)

const (
	maxFileBytes = 1 << 20
	curlyQuotes  = "‘’“”"
)

// readFile returns the file's values by lower-case key, or nil for an empty file. The formats are decoded
// here and not by viper, which loses the line of an error, a repeated key and a second YAML document.
func readFile(name string) (map[string]any, error) {
	data, err := readText(name)
	if err != nil {
		return nil, err
	}
	decode := decodeJSON
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml":
		decode = decodeYAML
	case ".toml":
		decode = decodeTOML
	}
	written, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, pastingHint(data))
	}
	if written == nil {
		return nil, nil
	}
	values := make(map[string]any, len(written))
	for key, value := range written {
		key = strings.ToLower(strings.TrimSpace(key))
		if _, repeated := values[key]; repeated {
			return nil, fmt.Errorf("%q is given twice", key)
		}
		values[key] = value
	}
	return values, nil
}

// pastingHint points out a character that often breaks a file copied from a web page or a chat.
func pastingHint(data []byte) string {
	for _, stray := range []struct{ characters, name string }{
		{"`", "a Markdown code fence"},
		{"\u00a0\u202f\u3000\u200b", "a non-breaking or other special space"},
		{curlyQuotes, "a curly quote"},
	} {
		for i, line := range strings.Split(string(data), "\n") {
			if code, _, _ := strings.Cut(line, "#"); strings.ContainsAny(code, stray.characters) {
				return fmt.Sprintf(" (line %d has %s)", i+1, stray.name)
			}
		}
	}
	return ""
}

// readText returns a file as UTF-8 with LF line ends and no byte order mark.
func readText(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(plaintext.NewReader(f), maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, errors.New("larger than 1 MiB; check that you named the right file")
	}
	data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", i+1)
		}
	}
	return data, nil
}

func decodeJSON(data []byte) (map[string]any, error) {
	// Spec blanks out comments and trailing commas, and keeps every offset.
	data = pretty.Spec(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	var values map[string]any
	err := json.Unmarshal(data, &values)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, explainJSON(data, syntax)
	}
	if err != nil || values == nil {
		return nil, errors.New(`must be one JSON object, such as {"port": 8080}`)
	}
	return values, repeatedJSONKey(data, json.NewDecoder(bytes.NewReader(data)))
}

func explainJSON(data []byte, syntax *json.SyntaxError) error {
	at := max(int(syntax.Offset)-1, 0)
	cause := "not valid JSON: " + syntax.Error()
	switch found, _ := utf8.DecodeRune(data[at:]); {
	case strings.ContainsRune("'"+curlyQuotes, found):
		cause = `JSON needs straight double quotes (")`
	case found >= utf8.RuneSelf:
		cause = fmt.Sprintf("JSON does not allow the character %#U here; retype it", found)
	case bytes.Contains(data[max(at-5, 0):at], []byte(`\`)):
		cause = `in JSON a backslash is written \\, or use / in a path`
	}
	return fmt.Errorf("line %d: %s", lineAt(data, at), cause)
}

// repeatedJSONKey reads one value of valid JSON, and finds a key that any object in it has twice.
func repeatedJSONKey(data []byte, decoder *json.Decoder) error {
	opening, err := decoder.Token()
	if _, nested := opening.(json.Delim); err != nil || !nested {
		return err
	}
	seen := map[string]bool{}
	for decoder.More() {
		if opening == json.Delim('{') {
			token, err := decoder.Token()
			if err != nil {
				return err
			}
			key := fmt.Sprint(token)
			if seen[key] && !isNote(key) {
				return fmt.Errorf("line %d: %q is given twice", lineAt(data, int(decoder.InputOffset())), key)
			}
			seen[key] = true
		}
		if err := repeatedJSONKey(data, decoder); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

func decodeYAML(data []byte) (map[string]any, error) {
	var values map[string]any
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document map[string]any
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, fmt.Errorf(`expected one "key: value" on each line: %w`, err)
		case document != nil && values != nil:
			return nil, errors.New("contains two YAML documents; remove the --- between them")
		case document != nil:
			values = document
		}
	}
}

func decodeTOML(data []byte) (map[string]any, error) {
	var values map[string]any
	err := toml.Unmarshal(data, &values)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return values, err
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
