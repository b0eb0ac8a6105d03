package config

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	formats := map[string]string{
		"config.json": "// mine\n{\n \"Port\": 81, /* REST */\n \"api_keys\": [\"a//b\",],\n \"default_project_id\": \"研究 é\",\n}\n",
		"config.yaml": "# mine\n---\nport: 81 # REST\napi_keys:\n  - a//b\ndefault_project_id: 研究 é\n",
		"config.yml":  "port: '81'\napi_keys: a//b\ndefault_project_id: 研究 é",
		"config.toml": "# mine\nport = 81\napi_keys = ['a//b']\ndefault_project_id = '研究 é'\n",
	}
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	for name, content := range formats {
		file := filepath.Join(newHome(t), stateDirName, name)
		for _, enc := range encodings {
			for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
				saved, err := enc.NewEncoder().String(strings.ReplaceAll(content, "\n", lineEnd))
				if err != nil {
					t.Fatal(err)
				}
				write(t, file, saved)
				c, warnings, err := Load(nil)
				if err != nil || len(warnings) > 0 || c.File != file || c.Port != 81 ||
					!slices.Equal(c.APIKeys, []string{"a//b"}) || c.DefaultProjectID != "研究 é" {
					t.Errorf("%s in %v with %q: %+v, %q, %v", name, enc, lineEnd, c, warnings, err)
				}
			}
		}
	}
}

func TestABrokenFileNamesTheCause(t *testing.T) {
	for _, tc := range [][3]string{
		{"c.json", "{\n\"chrome_path\": \"C:\\Program Files\"}", `line 2: in JSON a backslash is written \\`},
		{"c.json", `{"log_file": "C:\temp\new"}`, "log_file (from"},
		{"c.json", `{“port”: 1}`, "straight double quotes"},
		{"c.json", "{\"port\": 1\n\"host\": \"x\"}", "line 2: not valid JSON"},
		{"c.json", `{"port": 1`, "unexpected end"},
		{"c.json", "{\"port\": 1,\n\"port\": 2}", `line 2: "port" is given twice`},
		{"c.json", `{"port": 1, "PORT": 2}`, `"port" is given twice`},
		{"c.json", `[]`, "one JSON object"},
		{"c.json", "{\n\"default_model\": \"caf\xe9\"}", "line 2 is not UTF-8"},
		{"c.json", "{\x00}\x00", "save the file as UTF-8"}, // UTF-16 with no byte order mark
		{"c.yaml", "```yaml\nport: 1\n```", "line 1 has a Markdown code fence"},
		{"c.yaml", "port: 1\n---\nport: 2", "two YAML documents"},
		{"c.yaml", "port: 1\nport: 2", "already defined"},
		{"c.yaml", "api_keys: [0123]", "put it in quotes"},
		{"c.yaml", "api_keys: [“abc”]", "curly quote"},
		{"c.yaml", "port:\n  value: 1", "port (from"},
		{"c.toml", "\nport =\u00a01", "line 2 has a non-breaking or other special space"},
	} {
		file := write(t, filepath.Join(newHome(t), tc[0]), tc[1])
		_, _, err := load(t, "-c", file)
		wantError(t, err, file, tc[2])
	}
}

func TestAMissingOrEmptyFileIsReported(t *testing.T) {
	file := filepath.Join(newHome(t), "c.json")
	_, _, err := load(t, "-c", file)
	wantError(t, err, file)

	_, warnings, err := load(t, "-c", write(t, file, ""))
	if err != nil || !slices.Equal(warnings, []string{file + " is empty"}) {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestErrorsDoNotRepeatAKey(t *testing.T) {
	for _, content := range []string{`{"api_keys": "4711 x"}`, `{"api_keys": [4711]}`, `{"api_keys": {"k": "4711"}}`} {
		file := write(t, filepath.Join(newHome(t), "c.json"), content)
		if _, _, err := load(t, "-c", file); err == nil || strings.Contains(strings.ReplaceAll(err.Error(), file, ""), "4711") {
			t.Errorf("%s: error %v", content, err)
		}
	}
}
