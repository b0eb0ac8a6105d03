package chatgpt

import "cmp"

// Models is the account's model catalogue.
type Models struct {
	Default  string
	Models   []Model
	Versions []ModelVersion
}

// Model is one model. Titles repeat, so only Slug identifies it.
type Model struct {
	Slug, Title, Description, ReasoningType string
	MaxTokens                               int
	Efforts                                 []string
	WorkMode                                bool
}

// ModelVersion is a model family in the picker, with the positions of its slider.
type ModelVersion struct {
	ID, Title string
	Slugs     []string
	Presets   []Preset
}

// Preset is one position of the picker's slider. Type is "available" when it can be chosen.
type Preset struct {
	ID, Title, Model, Effort, Lane, Type string
}

// ParseModels decodes the model catalogue.
func ParseModels(body []byte) (Models, error) {
	reply, models, err := parseList("models", body, "models", readModel)
	if err != nil {
		return Models{}, err
	}
	catalogue := Models{Default: str(reply, "default_model_slug"), Models: models}
	for _, v := range list(reply, "versions") {
		version := ModelVersion{ID: token(v, "id"), Title: cmp.Or(str(v, "display_text"), title(v)), Slugs: stringList(v, "slugs")}
		for _, p := range list(v, "intelligence_presets") {
			version.Presets = append(version.Presets, Preset{
				ID: token(p, "id"), Title: title(p), Model: str(p, "model_slug"),
				Effort: str(p, "thinking_effort"), Lane: str(p, "lane"), Type: str(p, "preset_type"),
			})
		}
		catalogue.Versions = append(catalogue.Versions, version)
	}
	return catalogue, nil
}

func readModel(v any) (Model, string) {
	m := Model{
		Slug: str(v, "slug"), Title: title(v), Description: str(v, "description"), ReasoningType: str(v, "reasoning_type"),
		MaxTokens: int(integer(v, "max_tokens")), WorkMode: flag(v, "is_work_mode_model"),
	}
	for _, entry := range list(v, "thinking_efforts") {
		if effort := cmp.Or(str(entry), str(entry, "thinking_effort")); effort != "" {
			m.Efforts = append(m.Efforts, effort)
		}
	}
	return m, m.Slug
}
