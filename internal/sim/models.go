package sim

import "slices"

const defaultModel = "gpt-6"

// choice is what the picker is set to.
type choice struct{ Model, Effort string }

// family is a row of the picker, and its tiers are the slider's positions.
type family struct {
	ID, Title string
	// Row is the label in layout C, and OldRow in layout B.
	Row, OldRow, Note string
	Tiers             []tier
}

type tier struct{ Name, Lane, Model, Effort string }

func families(faults *Faults) []family {
	all := []family{
		{ID: "latest", Title: "GPT-6", Row: "6", OldRow: "Latest", Tiers: []tier{
			{"Instant", "instant", defaultModel, ""},
			{"Medium", "thinking", "gpt-6-thinking", "standard"},
			{"High", "thinking", "gpt-6-thinking", "extended"},
			{"Extra High", "thinking", "gpt-6-thinking", "max"},
			{"Pro", "pro", "gpt-6-pro", "standard"},
		}},
		{ID: "5.6", Title: "GPT-5.6 Sol", Row: "GPT-5.6 Sol", OldRow: "GPT-5.6 Sol", Note: "Leaving on December 23", Tiers: []tier{
			{"Instant", "instant", "gpt-5-6", ""},
			{"Medium", "thinking", "gpt-5-6-thinking", "standard"},
			{"High", "thinking", "gpt-5-6-thinking", "extended"},
			{"Pro", "pro", "gpt-5-6-pro", "standard"},
		}},
	}
	if faults.SixEfforts {
		all[0].Tiers = slices.Insert(all[0].Tiers, 1, tier{"Low", "thinking", "gpt-6-thinking", "min"})
	}
	return all
}

// pickerRows are the families as the page lists them, which the catalogue need not match.
func pickerRows(faults *Faults) []family {
	rows := families(faults)
	if !faults.TwoRows {
		return rows
	}
	pro, last := rows[0], len(rows[0].Tiers)-1
	pro.Row, pro.OldRow, pro.Tiers = "6 Pro", "GPT-6 Pro", pro.Tiers[last:]
	rows[0].Tiers = rows[0].Tiers[:last]
	return slices.Insert(rows, 1, pro)
}

// Choice returns the slug and effort that the account's picker opens with. A new
// account has gpt-6 with no effort. The others are gpt-6-thinking (standard,
// extended, max), gpt-6-pro, gpt-5-6, gpt-5-6-thinking (standard, extended) and
// gpt-5-6-pro; Pro's effort is standard.
func (s *Site) Choice() (model, effort string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.choice.Model, s.choice.Effort
}

// SetChoice acts as the user choosing a model on another device. Open pages keep their choice.
func (s *Site) SetChoice(model, effort string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.choice = choice{model, effort}
}

func (b *backend) storeChoice(c call) result {
	b.choice = choice{c.query("model_slug"), c.query("thinking_effort")}
	b.recordChange("choice", b.choice.Model, b.choice.Effort)
	return success(object{"success": true})
}

func modelList(faults *Faults) object {
	var models, categories, versions []object
	for _, f := range families(faults) {
		var slugs []string
		var presets []object
		efforts := map[string][]object{}
		for i, t := range f.Tiers {
			presets = append(presets, object{
				"id": i, "title": t.Name, "model_slug": t.Model, "lane": t.Lane,
				"thinking_effort": orNull(t.Effort), "preset_type": "available",
			})
			if efforts[t.Model] == nil {
				efforts[t.Model], slugs = []object{}, append(slugs, t.Model)
				models = append(models, object{
					"slug": t.Model, "title": f.Title, "description": "A simulated model", "max_tokens": 137000,
					"reasoning_type":               map[string]string{"instant": "none", "thinking": "reasoning", "pro": "pro"}[t.Lane],
					"configurable_thinking_effort": t.Lane == "thinking", "is_work_mode_model": false, "enabled_tools": []string{"search"},
				})
				categories = append(categories, object{
					"category": t.Model, "default_model": t.Model, "model_lane": t.Lane, "supported_models": []string{t.Model},
				})
			}
			if t.Effort != "" {
				efforts[t.Model] = append(efforts[t.Model], object{"thinking_effort": t.Effort, "short_label": t.Name})
			}
			models[len(models)-1]["thinking_efforts"] = efforts[t.Model]
		}
		versions = append(versions, object{"id": f.ID, "slugs": slugs, "intelligence_presets": presets})
	}
	models = append(models, object{"slug": "gpt-6-wm", "title": "GPT-6", "is_work_mode_model": true, "thinking_efforts": []object{}})
	return object{
		"default_model_slug": defaultModel, "model_picker_version": 2,
		"models": models, "categories": categories, "versions": versions,
	}
}
