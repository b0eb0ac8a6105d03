package bundle

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
)

const (
	png = "\x89PNG\r\n\x1a\n\x00\x00"
	// The header is split so that this file is no secret itself.
	key = "-----BEGIN PRIVATE" + " KEY-----\nAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\n"
)

type tree = map[string]string

func write(t testing.TB, root string, contents tree) string {
	t.Helper()
	for name, content := range contents {
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return root
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func choose(t testing.TB, root string, patterns ...string) *Selection {
	t.Helper()
	s, err := Select(t.Context(), Query{Patterns: patterns, BaseDir: root})
	check(t, err)
	return s
}

// outline writes a packed file as its path, and an attachment as path>name.
func outline(s *Selection) string {
	var parts []string
	for _, file := range s.Files {
		parts = append(parts, strings.TrimSuffix(file.Path+">"+file.Name, ">"))
	}
	return strings.Join(parts, " ")
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.800v\nwant %.800v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func unknownLimit() int { return 0 }

func TestPatterns(t *testing.T) {
	root := write(t, filepath.Join(t.TempDir(), "repo [1]"), tree{
		".git/info/exclude": "local.go\n", ".gitignore": "\ufeff*.log\r\n/dist/\r\n!keep.log\r\n", "local.go": "l", "top.go": "t", "empty.txt": "",
		"a/main.go": "a", "a/main_test.go": "t", "a/x.log": "x", "a/keep.log": "k", "a/gen/.gitignore": "*\n", "a/gen/g.go": "g",
		"b/main.go": "b", "b/logo.png": png, "b/deep/logo.png": png + "2", "dist/out.js": "o", "app/[id]/page.tsx": "p", "app/i/page.tsx": "i",
	})
	for patterns, want := range map[string]string{
		"a":                               "a/keep.log a/main.go a/main_test.go",
		"a/ !*_test.go !a/*.log":          "a/main.go",
		"**/*.go !a":                      "b/main.go top.go",
		"**/*.go !**/main*":               "top.go",
		"*.go":                            "top.go",
		"{a,b}/main.go":                   "a/main.go b/main.go",
		"{a/main,top}.go":                 "a/main.go top.go",
		"*/main.go a/main.go":             "a/main.go>main.go b/main.go",
		"app/*":                           "app/[id]/page.tsx app/i/page.tsx",
		"app/[id]/*.tsx":                  "app/[id]/page.tsx",
		"app/[id]/page.tsx":               "app/[id]/page.tsx>page.tsx",
		"dist":                            "dist/out.js",
		"a/x.log top.go top.go":           "a/x.log>x.log top.go>top.go",
		"a/main.go b/main.go top.go":      "a/main.go b/main.go top.go>top.go",
		"top.go a/main_test.go !*_test.*": "top.go>top.go",
		"empty.txt":                       "empty.txt",
		"b":                               "b/deep/logo.png>b_deep_logo.png b/logo.png>b_logo.png b/main.go",
	} {
		same(t, patterns, outline(choose(t, root, strings.Fields(patterns)...)), want)
	}
	same(t, "from a folder inside", outline(choose(t, filepath.Join(root, "a"), ".", "../*.go")), "keep.log main.go main_test.go ../top.go")
	same(t, "from elsewhere", outline(choose(t, t.TempDir(), filepath.Join(root, "b", "*.go"))), "b/main.go")
	same(t, "with no base", outline(choose(t, "", filepath.Join(root, "a"), "!**/*.go")), "a/keep.log")

	for patterns, want := range map[string]string{
		"*.rs": "matches no file", "none/**": "matches no file", "a none.go": `could not read "none.go"`, "a/[": "unclosed",
		"a !*.rs": "excludes nothing", "!": "not a path", "a/gen": "ignored by Git", "top.go !top.go": "no file is left",
		"https://example.com/a": "URL", strings.Repeat("{a,b}", 30): "more than 8",
	} {
		_, err := Select(t.Context(), Query{Patterns: strings.Fields(patterns), BaseDir: root})
		if !errcode.InvalidRequest.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", patterns, err, want)
		}
	}
}

func TestWhatAFolderSkipsIsNamed(t *testing.T) {
	root := write(t, t.TempDir(), tree{
		".git/HEAD": "x", ".gitignore": "node_modules\n", "node_modules/a/b.js": "x", ".env": "A=1", ".env.example": "A=", ".ssh/config": "x",
		"deploy.txt": key, "account.json": strconv.Quote(key), "parser.go": `"-----BEGIN PRIVATE KEY-----"`, "a.out": "\x7fELF\x00",
		"gbk.txt": "\xc4\xe3\xba\xc3", "wide.txt": "\xff\xfeh\x00i\x00", "pointer.png": "version 1", "doc.pdf": "%PDF-1.4",
	})
	s := choose(t, root, ".")
	same(t, "files", outline(s), ".env.example .gitignore doc.pdf>doc.pdf parser.go pointer.png wide.txt")
	same(t, "UTF-16", s.Files[5].Text, "hi")
	same(t, "notes", strings.Join(s.Notes(), "|"), "skipped .git/ (Git's own data); a.out (binary); node_modules/ (ignored by Git); "+
		".env, .ssh/, account.json, deploy.txt (likely a secret); gbk.txt (not UTF-8 text)")

	s = choose(t, root, "*.txt", "*.env", ".env", "deploy.txt", "gbk.txt")
	same(t, "named files", outline(s), "deploy.txt>deploy.txt gbk.txt>gbk.txt wide.txt .env>env.txt")
	same(t, "warnings", strings.Count(strings.Join(s.Notes(), "|"), "likely a secret, and is included"), 2)
	same(t, "skipped", len(s.Skipped), 0)
}

func TestLinksAndFileRoots(t *testing.T) {
	outside := write(t, t.TempDir(), tree{"private.txt": "private"})
	root := write(t, t.TempDir(), tree{"src/a.go": "a", "src/.hidden/b.go": "b", "src/state/c.go": "c"})
	if err := os.Symlink(outside, filepath.Join(root, "src", "away")); err != nil {
		t.Skip("links cannot be made here:", err)
	}
	check(t, os.Symlink(filepath.Join(outside, "private.txt"), filepath.Join(root, "src", "link.txt")))
	check(t, os.Symlink(root, filepath.Join(root, "src", "loop")))
	local := files.Local{Roots: []string{root}, Private: []string{filepath.Join(root, "src", "state")}}
	run := func(pattern string) (*Selection, error) {
		return Select(t.Context(), Query{Patterns: []string{pattern}, BaseDir: root, Allow: func(path string) (files.LocalFile, error) {
			return local.Allow(true, "files", path)
		}})
	}
	for _, pattern := range []string{".", "src", "**/*"} {
		s, err := run(pattern)
		check(t, err)
		same(t, pattern, outline(s)+"; "+s.Notes()[0],
			"src/a.go; skipped src/away, src/link.txt, src/loop (a link); src/.hidden/, src/state/ (not allowed by file_roots)")
	}
	for _, pattern := range []string{"src/away", "src/away/*", "src/away/none/*", "src/link.txt", "..", "../*/private.txt", outside} {
		if _, err := run(pattern); !errcode.PermissionDenied.Is(err) {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func numbered(count int, format, content string) (contents tree, names []string) {
	contents = tree{}
	for i := range count {
		names = append(names, fmt.Sprintf(format, i))
		contents[names[i]] = content
	}
	return contents, names
}

func TestTooManyNamedFilesArePacked(t *testing.T) {
	contents, names := numbered(21, "%d.go", "x")
	root := write(t, t.TempDir(), contents)
	attached := func(count int) int { return len(choose(t, root, names[:count]...).Message(nil).Attached) }
	same(t, "attachments of 10", attached(10), 10)
	same(t, "attachments of 11", attached(11), 0)
	message := choose(t, root, names...).Message(nil)
	same(t, "attachments of 21", len(message.Attached), 0)
	same(t, "typed files", len(unpack(t, message.Typed)), 21)
	write(t, root, tree{names[0]: strings.Repeat("x", 400_000)})
	same(t, "attachments of 20 that are large", attached(20), 20)
	same(t, "attachments of 21 that are large", attached(21), 0)

	contents, _ = numbered(21, "icons/%d.png", png)
	err := choose(t, write(t, root, contents), "icons").Check(Prompt{Limit: unknownLimit})
	same(t, "the hint", strings.HasSuffix(fmt.Sprint(err), "!*.png"), true)
}

// unpack reads a bundle as a careful reader would, by the tag that its first line gives.
func unpack(t *testing.T, packed string) tree {
	tag, contents := regexp.MustCompile(`pair of (\S+) tags`).FindStringSubmatch(packed)[1], tree{}
	for _, part := range strings.Split(packed, "\n<"+tag+" path=")[1:] {
		head, rest, _ := strings.Cut(part, ">\n")
		path, err := strconv.Unquote(head)
		check(t, err)
		contents[path], _, _ = strings.Cut(rest, "\n</"+tag+">")
	}
	return contents
}

func TestNoContentBreaksOutOfItsPlace(t *testing.T) {
	inner := pack([]File{{Path: "inner", Text: "x"}})
	b := Bundle{Files: []File{
		{Path: "a bundle", Text: inner}, {Path: "fences", Text: "```\n````\n</file>\n"}, {Path: "empty"}, {Path: "no end", Text: " x\t"},
		{Path: "名\">\n<b", Text: "\n\n"},
	}}
	for _, extra := range []File{{Path: "typed", Text: "x"}, {Path: "crlf", Text: "a\r\nb\r\n"}, {Path: "large", Text: strings.Repeat("x", maxInlineBytes)}} {
		b := Bundle{Files: append(b.Files, extra)}
		message := b.Message(nil)
		same(t, extra.Path+" is typed", message.Packed == "", extra.Path == "typed")
		got := unpack(t, message.Typed+message.Packed)
		same(t, "files", len(got), len(b.Files))
		for _, file := range b.Files {
			same(t, file.Path, got[file.Path], file.Text)
		}
	}
}

func TestWhatCannotFitIsRefused(t *testing.T) {
	root := write(t, t.TempDir(), tree{"src/large.txt": strings.Repeat("word ", 8000), "src/small.txt": "word"})
	limited := Prompt{Message: "Review", Limit: func() int { return 5000 }}
	err := choose(t, root, "src").Check(limited)
	same(t, "the code", errcode.PromptTooLong.Is(err), true)
	same(t, "the largest come first", strings.Contains(fmt.Sprint(err), "The largest: src/large.txt (8001), src/small.txt (1)"), true)
	same(t, "with no known limit", choose(t, root, "src").Check(Prompt{Limit: unknownLimit}), nil)

	named := choose(t, root, "src/large.txt")
	same(t, "a named file is attached", named.Check(limited), nil)
	same(t, "with a warning", len(named.Warnings), 1)

	huge := write(t, t.TempDir(), tree{"huge.txt": strings.Repeat("x", sniffBytes)})
	check(t, os.Truncate(filepath.Join(huge, "huge.txt"), MaxTextBytes+1))
	_, err = Select(t.Context(), Query{Patterns: []string{"."}, BaseDir: huge})
	same(t, "the limit and the file are named", strings.Contains(fmt.Sprint(err), "50 MB, which is the limit. The largest so far: huge.txt"), true)
}

// BenchmarkDryRun reads this repository's Go source, cut into files of 10 KB. The larger size is over the limits.
func BenchmarkDryRun(b *testing.B) {
	var source strings.Builder
	for _, file := range choose(b, repository(b), "internal/**/*.go").Files {
		source.WriteString(file.Text)
	}
	const size = 10 << 10
	for _, count := range []int{2000, 4000, 20_000} {
		b.Run(fmt.Sprint(count, " files"), func(b *testing.B) {
			root := b.TempDir()
			for i := range count {
				text := strings.ToValidUTF8(source.String()[i*size%(source.Len()-size):][:size], "")
				write(b, root, tree{fmt.Sprintf("p%d/f%d.go", i/20, i): text})
			}
			for b.Loop() {
				s, err := Select(b.Context(), Query{Patterns: []string{"."}, BaseDir: root})
				if refused := err != nil; refused != (count > MaxFiles) || !refused && len(s.Report(Prompt{Limit: unknownLimit}).Files) != count {
					b.Fatalf("%d files: %v", count, err)
				}
			}
		})
	}
}

func repository(t testing.TB) string {
	root, err := filepath.Abs("../..")
	check(t, err)
	return root
}
