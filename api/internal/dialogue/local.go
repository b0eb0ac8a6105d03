package dialogue

import (
	"encoding/json"
	"regexp"
	"slices"

	"chatgpt-web2api/internal/errcode"
)

// askedKey finds the JSON object that a side request describes in its own words.
var askedKey = regexp.MustCompile(`\{\s*"(title|tags|follow_ups|queries)"\s*:`)

// LocalAnswer is the answer of the model "local", which is for a client's side
// requests. It never fails over to the site.
func (a *Ask) LocalAnswer() (*Answer, error) {
	if answer := a.answerWith(a.housekeepingText()); answer != nil {
		return answer, nil
	}
	var asked string
	for _, m := range slices.Backward(a.Messages) {
		if m.Role == RoleUser {
			asked = m.Text
			break
		}
	}
	text := titleOf(subjectOf(asked))
	var wanted shape
	switch format, key := a.Contract.Format, askedKey.FindStringSubmatch(asked); {
	case format != nil && len(format.Schema) > 0:
		_ = json.Unmarshal(format.Schema, &wanted) // what does not decode is left empty, and the answer is validated
	case key != nil && key[1] != "title":
		wanted.Properties = map[string]shape{key[1]: {Type: "array"}}
	case key != nil || format != nil:
		wanted.Properties = map[string]shape{"title": {Type: "string"}}
	default:
		return a.localOrRefused(text)
	}
	encoded, err := json.Marshal(wanted.fill(text))
	if err != nil {
		return nil, err
	}
	return a.localOrRefused(string(encoded))
}

func (a *Ask) localOrRefused(text string) (*Answer, error) {
	if answer := a.answerWith(text); answer != nil {
		return answer, nil
	}
	return nil, errcode.Invalid("model", "the model local only makes titles and empty lists, and cannot give the tool call or JSON that you require; use another model")
}

// shape is as much of a JSON Schema as a title or a list of tags needs.
type shape struct {
	Type       any              `json:"type"`
	Properties map[string]shape `json:"properties"`
}

// fill makes a value in which every text is the title, and all else is empty.
func (s shape) fill(title string) any {
	kind := s.Type
	if kinds, several := kind.([]any); several && len(kinds) > 0 {
		kind = kinds[0]
	}
	switch kind {
	case "string":
		return title
	case "array":
		return []any{}
	case "boolean":
		return false
	case "number", "integer":
		return 0
	case "null":
		return nil
	}
	fields := map[string]any{}
	for name, field := range s.Properties {
		fields[name] = field.fill(title)
	}
	return fields
}
