package browser

import "slices"

// Free implements bridge.Browser.
func (b *Browser) Free(conversationID string) {
	if conversationID == "" {
		return
	}
	b.mu.Lock()
	t := b.findTab(func(t *tab) bool { return t.conversationID == conversationID && !t.busy && !t.parked })
	b.tabs = slices.DeleteFunc(b.tabs, func(other *tab) bool { return other == t })
	b.mu.Unlock()
	if t != nil {
		b.evict(t)
	}
}
