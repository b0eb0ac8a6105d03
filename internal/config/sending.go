package config

import (
	"fmt"
	"strings"
)

// efforts are the values of default_effort.
var efforts = []string{"none", "minimal", "instant", "low", "medium", "high", "xhigh", "pro"}

// aliases takes a list of NAME=MODEL. It is not a map, because model names have
// dots, which viper reads as nested keys.
func aliases(raw any) (map[string]string, error) {
	pairs, err := list(splitCommas, text)(raw)
	if err != nil || len(pairs) == 0 {
		return nil, err
	}
	table := map[string]string{}
	for _, pair := range pairs {
		name, model, _ := strings.Cut(pair, "=")
		if name, model = word(name), word(model); name == "" || model == "" || name == "auto" {
			return nil, fmt.Errorf("%q is not NAME=MODEL, with a name other than auto", pair)
		}
		table[name] = model
	}
	return table, nil
}
