package contract

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Canonical returns JSON with its keys in order, since some clients vary that.
func Canonical(raw []byte) json.RawMessage {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return raw
	}
	return json.RawMessage(oneLine(value))
}

// oneLine encodes a value that came from JSON. No line break of any kind is left in it.
func oneLine(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // strings, and JSON that has been parsed, always encode
	}
	return rareBreaks.Replace(strings.TrimSuffix(text.String(), "\n"))
}

var rareBreaks = strings.NewReplacer("\u0085", `\u0085`, "\u2028", `\u2028`, "\u2029", `\u2029`)
