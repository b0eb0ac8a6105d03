package chatgpt

import (
	"cmp"
	"slices"
)

// maxBranches bounds how many regenerations of one prompt are compared.
const maxBranches = 64

// branch is one answer to a prompt: its messages, up to the next prompt.
type branch struct {
	messages []*message
	followed bool // a later prompt descends from it
}

// Saved takes a saved conversation, and follows our message to its answer. It does not change c.
func (t *Turn) Saved(c *Conversation) {
	if c == nil || !c.Has(t.promptID) || (t.conversationID != "" && c.ID != "" && !sameID(c.ID, t.conversationID)) {
		return
	}
	t.learnConversation(c.ID)
	t.notePrompt(c.nodes[t.promptID].message)
	t.title = cmp.Or(c.Title, t.title)
	if t.outcome.ended() {
		return
	}
	b, o := t.chooseBranch(c)
	t.superseded = b.followed
	before := t.progress()
	t.merge(b.messages, o.ended())
	if t.progress() != before {
		t.activity++
	}
	t.end(o)
}

// chooseBranch prefers the branch that was streamed to us, then the first that ended well.
func (t *Turn) chooseBranch(c *Conversation) (best branch, result outcome) {
	bestScore := -1
	for _, b := range c.branchesFrom(t.promptID) {
		o := conclude(b.messages, t.research, b.followed || c.jobDone || t.endedBy != nil)
		score := 0
		if o.finish != "" {
			score = 1
		}
		for _, m := range b.messages {
			if t.byID[m.id] != nil && !t.savedOnly[m.id] {
				score += 2
			}
		}
		if score > bestScore {
			best, result, bestScore = b, o, score
		}
	}
	return best, result
}

// merge joins saved messages to those held, in the saved order. A conclusive
// branch replaces them; one that is another answer, and unfinished, is left alone.
func (t *Turn) merge(saved []*message, conclusive bool) {
	isSaved := map[string]bool{}
	for _, m := range saved {
		isSaved[m.id] = true
	}
	unsaved := slices.DeleteFunc(slices.Clone(t.messages), func(m *message) bool { return isSaved[m.id] || m.id == t.promptID })
	if conclusive {
		unsaved = nil
	} else if slices.ContainsFunc(unsaved, func(m *message) bool { return m.kind == kindAnswer }) {
		return
	}
	ordered := make([]*message, 0, len(saved)+len(unsaved))
	for _, m := range saved {
		if t.byID[m.id] == nil {
			t.savedOnly[m.id] = true
		}
		own := *m
		t.put(&own, conclusive)
		ordered = append(ordered, t.byID[m.id])
	}
	t.messages, t.reshaped = append(ordered, unsaved...), true
}

func (t *Turn) progress() int {
	n := len(t.messages)
	for _, m := range t.messages {
		n += m.progress() + len(str(m.meta("chatgpt_sdk", "widget_state")))
	}
	return n
}

// branchesFrom lists the answers to a prompt, the oldest first.
func (c *Conversation) branchesFrom(promptID string) []branch {
	type step struct {
		id    string
		depth int
	}
	var branches []branch
	var path []*message
	visited := map[string]bool{promptID: true}
	for stack := []step{{id: promptID}}; len(stack) > 0 && len(branches) < maxBranches; {
		at := stack[len(stack)-1]
		stack, path = stack[:len(stack)-1], path[:at.depth]
		n := c.nodes[at.id]
		if n.message != nil && at.id != promptID {
			path = append(path, n.message)
		}
		waiting, followed := len(stack), false
		for _, id := range slices.Backward(n.children) {
			if m := c.nodes[id].message; m != nil && m.kind == kindPrompt {
				followed = true
			} else if !visited[id] {
				visited[id] = true
				stack = append(stack, step{id, len(path)})
			}
		}
		if len(stack) == waiting {
			branches = append(branches, branch{slices.Clone(path), followed})
		}
	}
	return branches
}
