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

// Saved finds our prompt in a saved conversation and reads its answer. It does not change c.
func (d *Decoder) Saved(c *Conversation) {
	if c == nil || !c.Has(d.promptID) || (d.conversationID != "" && c.ID != "" && !sameID(c.ID, d.conversationID)) {
		return
	}
	d.learnConversation(c.ID)
	d.notePrompt(c.nodes[d.promptID].message)
	d.title = cmp.Or(c.Title, d.title)
	if d.outcome.ended() {
		return
	}
	b, o := d.chooseBranch(c)
	d.superseded = b.followed
	// The status belongs to the conversation's last prompt.
	d.jobPending = !b.followed && c.asyncStatus == asyncPending
	d.researchStarted = d.researchStarted || !b.followed && c.asyncStatus == asyncResearch
	before := d.progress()
	d.merge(b.messages, o.ended())
	if d.progress() != before {
		d.activity++
	}
	d.end(o)
}

// chooseBranch prefers the branch that was streamed to us, then the first that ended well.
func (d *Decoder) chooseBranch(c *Conversation) (best branch, result outcome) {
	bestScore := -1
	for _, b := range c.branchesFrom(d.promptID) {
		o := outcomeOf(b.messages, d.research, b.followed || c.asyncStatus == asyncFinished || d.endedBy != nil)
		score := 0
		if o.finish != "" {
			score = 1
		}
		for _, m := range b.messages {
			if d.byID[m.id] != nil && !d.savedOnly[m.id] {
				score += 2
			}
		}
		if score > bestScore {
			best, result, bestScore = b, o, score
		}
	}
	return best, result
}

// merge adds saved messages to the recorded ones, in the saved order. If the saved branch has
// ended (conclusive), it replaces them. If it is unfinished and is a different answer, it is
// ignored.
func (d *Decoder) merge(saved []*message, conclusive bool) {
	isSaved := map[string]bool{}
	for _, m := range saved {
		isSaved[m.id] = true
	}
	unsaved := slices.DeleteFunc(slices.Clone(d.messages), func(m *message) bool { return isSaved[m.id] || m.id == d.promptID })
	if conclusive {
		unsaved = nil
	} else if slices.ContainsFunc(unsaved, func(m *message) bool { return m.kind == kindAnswer }) {
		return
	}
	ordered := make([]*message, 0, len(saved)+len(unsaved))
	for _, m := range saved {
		if d.byID[m.id] == nil {
			d.savedOnly[m.id] = true
		}
		own := *m
		d.put(&own, conclusive)
		ordered = append(ordered, d.byID[m.id])
	}
	d.messages, d.answersStale = append(ordered, unsaved...), true
}

func (d *Decoder) progress() int {
	n := len(d.messages)
	for _, m := range d.messages {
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
