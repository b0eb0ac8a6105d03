package chatgpt

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxTableBytes limits the table made from one chart.
const maxTableBytes = 1 << 20

var (
	formulaWidget = regexp.MustCompile(`(?s)^\s*\{\s*"(math_\w*)"\s*:\s*\{\s*"content"\s*:\s*("(?:[^"\\]|\\.)*")`)
	widgetNames   = map[string]string{"image_group": "images", "i": "images", "navlist": "links", "genui": "widget", "entity": "name", "": "widget"}
)

// widget replaces a marker whose reference has neither ready Markdown nor sources.
func widget(fields []string, reference any, hits *searchHits) replacement {
	var spec any
	label := ""
	if len(fields) > 1 && json.Unmarshal([]byte(fields[1]), &spec) != nil && !referenceID.MatchString(fields[1]) && strings.IndexAny(fields[1], "{[") != 0 {
		label = fields[1]
	}
	found := hits.find(referenceID.FindAllString(strings.Join(fields[1:], " "), -1))
	switch {
	case label != "" && len(found) > 0 && (fields[0] == "url" || fields[0] == "video"):
		return replacement{text: link(label, found[0].URL), sources: found[:1]}
	case fields[0] == "url" && label != "":
		return replacement{text: label + " " + placeholder("link", "").text, omitted: "link"}
	case fields[0] == "navlist" && len(found) > 0:
		return replacement{text: strings.TrimSpace(label + " " + cited(found).text), sources: found}
	case strings.HasSuffix(fields[0], "entity") && str(reference, "name") != "":
		return replacement{text: str(reference, "name")}
	case fields[0] == "genui":
		return generatedWidget(obj(spec), obj(reference, "data"))
	}
	details := slices.Concat([]string{label, str(spec, "query")}, stringList(spec, "query"))
	for _, selection := range list(spec, "selections") {
		if pair := list(selection); len(pair) > 1 {
			details = append(details, str(pair[1]))
		}
	}
	details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
	return placeholder(cmp.Or(widgetNames[fields[0]], fields[0]), strings.Join(details, ", "))
}

// generatedWidget reads a widget from its marker's JSON, which is {name: arguments}, or else from its reference's data.
func generatedWidget(spec, data object) replacement {
	name, content := str(data, "widget_type"), data["content"]
	for _, key := range slices.Sorted(maps.Keys(spec)) {
		if name = key; get(spec, key, "content") != nil {
			content = get(spec, key, "content")
			break
		}
	}
	if strings.HasPrefix(name, "math_") && str(content) != "" {
		return replacement{text: formula(name, str(content))}
	}
	if table := chartTable(content); table != "" {
		return replacement{text: table}
	}
	return placeholder("widget", name)
}

// formulaIn returns the formula in a genui marker's JSON, or "".
func formulaIn(source string) string {
	match := formulaWidget.FindStringSubmatch(source)
	if match == nil {
		return ""
	}
	var latex string
	// Models sometimes leave backslashes single, and JSON then reads \frac as a form feed and "rac".
	if json.Unmarshal([]byte(match[2]), &latex) != nil || (strings.ContainsAny(latex, "\b\f\r\t") && !strings.Contains(latex, `\`)) {
		latex = match[2][1 : len(match[2])-1]
	}
	if latex == "" {
		return ""
	}
	return formula(match[1], latex)
}

// formula uses the delimiters that the model uses in its own text.
func formula(widgetName, latex string) string {
	if strings.Contains(widgetName, "inline") {
		return `\(` + latex + `\)`
	}
	return `\[` + latex + `\]`
}

// chartTable returns a chart's data as a table, or "" if it cannot.
func chartTable(chart any) string {
	rows := list(chart, "data")
	if len(rows) == 0 || len(obj(rows[0])) == 0 {
		return ""
	}
	keys, series := chartColumns(chart, obj(rows[0]))
	var table strings.Builder
	for _, caption := range []string{str(chart, "meta", "title"), str(chart, "meta", "description")} {
		if caption != "" {
			table.WriteString(caption + "\n\n")
		}
	}
	for _, key := range keys {
		table.WriteString(tableCell(cmp.Or(str(series[key], "label"), key)))
	}
	table.WriteString("|\n" + strings.Repeat("| --- ", len(keys)) + "|")
	for _, row := range rows {
		table.WriteString("\n")
		for _, key := range keys {
			value := token(row, key)
			if value != "" {
				value = str(series[key], "valuePrefix") + value + str(series[key], "valueSuffix")
			}
			if table.WriteString(tableCell(value)); table.Len() > maxTableBytes {
				return ""
			}
		}
		table.WriteString("|")
	}
	if footer := str(chart, "meta", "footer"); footer != "" {
		table.WriteString("\n\n" + footer)
	}
	return table.String()
}

// chartColumns lists the axis, then the series, then whatever else the first row has.
func chartColumns(chart any, first object) (keys []string, series map[string]any) {
	series, listed := map[string]any{}, map[string]bool{"": true}
	candidates := []string{str(chart, "xKey"), str(chart, "nameKey")}
	for _, one := range list(chart, "series") {
		candidates, series[str(one, "dataKey")] = append(candidates, str(one, "dataKey")), one
	}
	for _, key := range append(candidates, slices.Sorted(maps.Keys(first))...) {
		if !listed[key] {
			keys, listed[key] = append(keys, key), true
		}
	}
	return keys, series
}

func tableCell(text string) string {
	return "| " + strings.ReplaceAll(singleLine(text), "|", `\|`) + " "
}

// writingHeader returns the lines that the site shows above a writing block's body.
func writingHeader(opening string) string {
	given := attributes(strings.Replace(opening, writingFence+"{", " ", 1))
	var header strings.Builder
	for _, field := range [][2]string{
		{"title", "Title"}, {"recipient", "To"}, {"recipients", "To"}, {"to", "To"}, {"cc", "Cc"}, {"bcc", "Bcc"}, {"subject", "Subject"},
	} {
		if value, _ := (&script{}).attribute(given[field[0]]); str(value) != "" {
			header.WriteString(field[1] + ": " + singleLine(str(value)) + "\n")
		}
	}
	if header.Len() > 0 {
		header.WriteString("\n")
	}
	return header.String()
}
