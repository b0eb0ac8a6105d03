package bundle

import (
	"cmp"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/git-pkgs/gitignore"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/plaintext"
)

const maxIgnoreFileBytes = 1 << 20

// ignoreRules are the .gitignore files from a top folder down to those that have been entered.
type ignoreRules struct {
	top     string
	matcher *gitignore.Matcher
}

// rulesAbove reads the rules that a folder inherits. It inherits none if they ignore the folder itself, since the caller named it.
func rulesAbove(folder, base string) (*ignoreRules, error) {
	if _, inside := relative(base, folder); !inside {
		base = folder
	}
	rules := &ignoreRules{top: cmp.Or(repositoryOf(folder), base), matcher: gitignore.New("")}
	if err := rules.read(filepath.Join(rules.top, ".git", "info", "exclude"), ""); err != nil {
		return nil, err
	}
	below, _ := relative(rules.top, folder)
	if below == "." {
		return rules, nil
	}
	at := rules.top
	for name := range strings.SplitSeq(below, "/") {
		if err := rules.enter(at); err != nil {
			return nil, err
		}
		at = filepath.Join(at, name)
	}
	if rules.ignores(folder, true) {
		return &ignoreRules{top: folder, matcher: gitignore.New("")}, nil
	}
	return rules, nil
}

func (r *ignoreRules) enter(folder string) error {
	below, _ := relative(r.top, folder)
	return r.read(filepath.Join(folder, ".gitignore"), strings.TrimPrefix(path.Clean("/"+below), "/"))
}

// read fails if the rules cannot be had, because they may be all that keeps a file private. Like Git, it follows no link.
func (r *ignoreRules) read(name, scope string) error {
	info, err := os.Lstat(name)
	if present := err == nil && info.Mode().IsRegular(); !present {
		return nil
	}
	if info.Size() > maxIgnoreFileBytes {
		return errcode.Invalid("files", "%s is over the limit of %d MB for ignore rules", name, maxIgnoreFileBytes>>20)
	}
	file, err := os.Open(name)
	if err != nil {
		return errcode.Invalid("files", "the ignore rules could not be read: %v", err)
	}
	defer file.Close()
	rules, err := io.ReadAll(plaintext.NewReader(file))
	if err != nil {
		return errcode.Invalid("files", "the ignore rules could not be read: %v", err)
	}
	r.matcher.AddPatterns(rules, scope)
	return nil
}

func (r *ignoreRules) ignores(absolute string, isFolder bool) bool {
	below, _ := relative(r.top, absolute)
	return r.matcher.MatchPath(below, isFolder)
}
