package skill

import (
	"io/fs"
	"strings"
	"testing"

	"chatgpt-web2api/internal/tokens"
)

// An agent pays for all of SKILL.md each time that it uses the skill.
func TestTheSkillFitsItsTokenBudget(t *testing.T) {
	const budget = 1800
	count := tokens.Count(string(Text))
	if t.Logf("SKILL.md has %d tokens", count); count >= budget {
		t.Errorf("it must have fewer than %d; move something to references/", budget)
	}
}

func TestTheSkillLinksToEveryReference(t *testing.T) {
	references, err := fs.Glob(Files, "references/*")
	if err != nil || len(references) == 0 {
		t.Fatalf("references: %q, %v", references, err)
	}
	for _, path := range references {
		if !strings.Contains(string(Text), "]("+path+")") {
			t.Errorf("SKILL.md has no link to %s", path)
		}
	}
}
