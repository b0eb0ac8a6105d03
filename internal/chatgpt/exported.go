package chatgpt

// ParseExported decodes a conversation of ChatGPT's data export. Newer exports do not say how a
// message ended, so one without a status counts as complete.
func ParseExported(body []byte) (*Conversation, error) {
	c, err := ParseConversation(body)
	if err != nil {
		return nil, err
	}
	thread := c.thread()
	for i, m := range thread {
		if str(m.doc, "status") != "" {
			continue
		}
		m.doc["status"] = "finished_successfully"
		last := i+1 == len(thread) || thread[i+1].kind == kindPrompt
		if m.doc["end_turn"] == nil && m.role() == "assistant" && (last || m.kind == kindAnswer) {
			m.doc["end_turn"] = true
		}
		m.shape = shapeOf(m.doc)
	}
	return c, nil
}
