package chatgpt

import (
	"cmp"
	"fmt"
)

// chain puts the items of one topic in order, each after the parent that it names.
type chain struct {
	body      *Body
	seen      map[string]bool
	orphans   map[string]item // items that wait for their parent, by the parent's id
	announced bool            // the hand-off came on the socket itself
	done      bool

	// early holds the items of a chain that began without a banner. They may have arrived before
	// the socket's catch-up items. If so, they are read again after those.
	early     []item
	heldBytes int
}

func (c *chain) mayHold(i item) bool {
	c.heldBytes += i.size()
	return c.heldBytes <= maxHeldBytes
}

// accept takes an item of the turn's own topic.
func (d *Decoder) accept(i item) {
	c := &d.socket.chain
	d.activity++
	switch {
	case i.kind == "control":
		c.announced = true
	case i.kind == "done":
		c.done = true
	case c.seen[i.id]:
	case i.encoded == "" && (c.body == nil || i.id == "" || i.parent == ""):
		d.readChain(i) // a heartbeat
	case c.body == nil:
		d.openTopic(i)
	case c.seen[i.parent], i.parent == "" && !i.hasBanner():
		d.readChain(i)
	case i.hasBanner() && c.early != nil:
		for _, early := range c.early {
			c.orphans[early.parent] = early
		}
		clear(c.seen)
		d.openTopic(i)
	case i.hasBanner():
		clear(c.orphans) // the stream starts again, so the waiting items are not needed
		d.readChain(i)
	case c.mayHold(i) || len(c.orphans) == 0:
		c.orphans[i.parent] = i
	}
	switch {
	case len(c.orphans) > 0:
		d.problem = fmt.Errorf("%w: an item on the socket follows one that never came", ErrGap)
	case c.done && c.body != nil:
		d.routeEnded(c.body.stream, true)
	case c.done:
		d.routeEnded(cmp.Or(d.leader, newStream()), true)
	}
}

// openTopic reads a topic's first item. The topic either replays the turn or continues the send's body.
func (d *Decoder) openTopic(i item) {
	c := &d.socket.chain
	c.body, c.early = &Body{decoder: d, stream: newStream()}, nil
	if !i.hasBanner() {
		c.early = []item{}
		if from := d.leader; from != nil && (from.handedOff || c.announced) {
			c.body.stream.deltas, c.body.stream.broken = from.deltas, from.broken
		}
	}
	d.readChain(i)
}

// readChain reads an item and then those that were waiting for it.
func (d *Decoder) readChain(i item) {
	c := &d.socket.chain
	for waiting := true; waiting; {
		id := i.id
		if id != "" {
			c.seen[id] = true
			if c.early != nil && i.parent != "" && c.mayHold(i) {
				c.early = append(c.early, i)
			}
		}
		if b := c.body; b != nil {
			b.splitter.feed([]byte(i.encoded), b.receive)
			if b.splitter.endsOnWholeEvent() {
				b.splitter.flush(b.receive)
			}
		}
		i, waiting = c.orphans[id]
		delete(c.orphans, id)
	}
}
