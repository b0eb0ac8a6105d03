package chatgpt

import (
	"slices"
	"strings"
)

// output turns a changing list of answer messages into text that only grows.
type output struct {
	rendered  *rendering
	renderers []*renderer // one for each answer begun; all but the last are done
	taken     strings.Builder
	agreed    int // how many bytes of rendered are known to match taken
	diverged  bool
	final     bool
}

func newOutput() *output {
	return &output{rendered: &rendering{resolved: map[string]replacement{}}}
}

func (o *output) restart() {
	o.rendered = &rendering{resolved: o.rendered.resolved}
	o.renderers, o.agreed, o.diverged = nil, 0, false
}

// follow restarts the output if the answers that it has begun are no longer first in the list.
func (o *output) follow(answers []*message) {
	begun := answers[:min(len(answers), len(o.renderers))]
	if !slices.EqualFunc(o.renderers, begun, func(r *renderer, m *message) bool { return r.message == m }) {
		o.restart()
	}
}

func (o *output) grow(answers []*message) {
	if n := len(o.renderers); n > 0 && !o.renderers[n-1].current() {
		o.restart()
	}
	for i := max(len(o.renderers)-1, 0); i < len(answers); i++ {
		if i == len(o.renderers) {
			o.renderers = append(o.renderers, &renderer{message: answers[i]})
		}
		if !o.renderers[i].grow(o.rendered) {
			break
		}
	}
	o.compare()
}

// finish renders the answer once more, from the start and with nothing held back.
func (o *output) finish(answers, all []*message) {
	emitted := map[string]string{}
	for _, r := range o.renderers {
		emitted[r.message.id] = r.read[:r.pos]
	}
	o.restart()
	hits := &searchHits{messages: slices.Concat(all, answers)}
	for _, m := range answers {
		passed := emitted[m.id]
		if !strings.HasPrefix(m.rawText(), passed) {
			passed = ""
		}
		o.rendered.writeFinal(m, len(passed), hits)
	}
	o.rendered.writeExtras(all, hits)
	o.rendered.listEndSources(answers)
	o.final = true
	o.compare()
}

func (o *output) compare() {
	text, taken := o.rendered.text.String(), o.taken.String()
	common := min(len(text), len(taken))
	o.diverged = o.diverged || text[o.agreed:common] != taken[o.agreed:common] || (o.final && len(text) < len(taken))
	o.agreed = common
}

func (o *output) take() string {
	text := o.rendered.text.String()
	if o.diverged || len(text) <= o.taken.Len() {
		return ""
	}
	piece := text[o.taken.Len():]
	o.taken.WriteString(piece)
	o.agreed = len(text)
	return piece
}

// text returns the answer so far. While a replay catches up, it returns what was already
// taken, which is longer.
func (o *output) text() string {
	if !o.diverged && o.rendered.text.Len() < o.taken.Len() {
		return o.taken.String()
	}
	return o.rendered.text.String()
}
