package sim

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// The values of async_status.
const (
	asyncFinished = 4
	asyncPending  = 5
	asyncResearch = 7
)

// generation turns a Reply into a turn's events and its saved conversation.
type generation struct {
	site   *state
	turn   *turn
	chat   *chat
	prompt Prompt
	reply  Reply

	deltas encoder
	slots  int
	// leaf is the message that the next one follows.
	leaf string
}

func pause(ctx context.Context, callback func(context.Context)) {
	if callback != nil {
		callback(ctx)
	}
}

func (g *generation) run(ctx context.Context, asked *message) {
	defer g.site.update(func() { g.turn.done, g.site.prompts[g.turn.prompt].Finished = true, true })
	pause(ctx, g.reply.BeforeHeaders)
	if g.reply.Refusal != nil && !g.reply.RunsAnyway {
		close(g.turn.ready)
		return
	}
	g.open(asked)
	close(g.turn.ready)
	g.think()

	var job func()
	switch {
	case g.reply.Blocked:
		g.notify("moderation", object{"message_id": asked.ID, "moderation_response": object{"flagged": true, "blocked": true}})
	case g.reply.Permission:
		g.askPermission()
	case g.reply.Image != nil:
		job = g.beginImage()
	default:
		g.answer(ctx)
		if g.reply.Report != "" {
			job = g.beginResearch()
		}
	}
	g.markCut()
	pause(ctx, g.reply.BeforeEnd)
	g.complete(job == nil)
	if job != nil {
		pause(ctx, g.reply.BeforeResult)
		g.site.update(func() {
			if g.chat.asyncStatus = asyncFinished; ctx.Err() == nil {
				job()
			}
		})
	}
}

func (g *generation) servedModel() string {
	if model := cmp.Or(g.reply.Model, g.prompt.Model); model != "" && model != "auto" {
		return model
	}
	return defaultModel
}

func (g *generation) addMetadata(m *message) {
	m.Metadata["turn_exchange_id"] = g.turn.exchange
	if m.Author.Role == roleUser {
		return
	}
	m.Metadata["model_slug"], m.Metadata["resolved_model_slug"] = g.servedModel(), g.servedModel()
	m.Metadata["default_model_slug"] = g.prompt.Model
	if g.prompt.Effort != "" {
		m.Metadata["thinking_effort"] = g.prompt.Effort
	}
	if g.reply.Capped {
		m.Metadata["model_adjustments"] = []string{"auto:smaller_model:reached_message_cap"}
	}
}

// open saves the prompt among the hidden messages that surround it.
func (g *generation) open(asked *message) {
	g.site.update(func() {
		g.site.chats[g.chat.id] = g.chat
		if g.leaf = g.prompt.ParentID; g.chat.nodes[g.leaf] == nil {
			g.leaf = g.chat.current
		}
		for _, f := range g.reply.Files {
			g.chat.sandbox[sandboxDir+f.Name] = g.site.addFile(f).ID
		}
	})
	if !g.reply.Legacy {
		g.emit(func() string { return bannerEvent })
		g.emit(g.turn.tokenEvent)
	}
	if g.prompt.New {
		g.add(hiddenMessage(roleSystem, textContent("")))
		g.add(profileMessage())
	}
	if asked.Metadata == nil {
		asked.Metadata = object{}
	}
	g.add(asked)
	if !g.reply.Legacy {
		g.notify("input_message", object{"input_message": asked})
	}
	rebase := hiddenMessage(roleSystem, textContent(""))
	rebase.EndTurn = true
	g.add(rebase)
	g.add(newMessage(roleAssistant, object{"content_type": "model_editable_context", "model_set_context": Profile}))
}

// think streams the messages that come before the answer and could be mistaken for it.
func (g *generation) think() {
	if len(g.reply.Thoughts) > 0 {
		s := g.add(newMessage(roleAssistant, object{"content_type": "thoughts", "thoughts": []object{}}))
		var thoughts []object
		for _, thought := range g.reply.Thoughts {
			entry := object{"summary": thought.Summary, "content": thought.Content, "chunks": []string{thought.Content}, "finished": true}
			thoughts = append(thoughts, entry)
			g.patch(s, func() []step {
				s.Content["thoughts"] = thoughts
				return []step{{"/message/content/thoughts", "append", []object{entry}}}
			})
		}
		g.recap()
	}
	if g.reply.Preamble != "" {
		m := unfinished("commentary", "")
		m.Metadata["is_thinking_preamble_message"] = true
		g.mark(m, "user_visible_token")
		g.finish(g.add(m), g.reply.Preamble, false, object{"reasoning_status": "is_reasoning"})
	}
	if g.reply.Tool != nil {
		g.callTool(*g.reply.Tool)
	}
	if g.reply.Remember != "" {
		g.callTool(ToolCall{Recipient: "bio", Input: g.reply.Remember, Output: "Model set context updated."})
		g.site.update(func() { g.site.recordChange("memory-create", g.site.addMemory(g.reply.Remember), g.reply.Remember) })
	}
}

func unfinished(channel, text string) *message {
	m := newMessage(roleAssistant, textContent(text))
	m.Status, m.Channel = statusRunning, orNull(channel)
	return m
}

func toolMessage(name string, content object) *message {
	m := newMessage(roleTool, content)
	m.Author.Name = name
	return m
}

func (g *generation) mark(m *message, marker string) {
	if !g.reply.Legacy {
		g.notify("message_marker", object{"message_id": m.ID, "marker": marker, "event": "first"})
	}
}

func (g *generation) recap() {
	m := newMessage(roleAssistant, object{"content_type": "reasoning_recap", "content": "Thought for 2s"})
	m.EndTurn, m.Metadata["finished_duration_sec"] = g.prompt.Model == "gpt-6-pro", 2
	g.add(m)
}

func (g *generation) callTool(tool ToolCall) {
	finished := object{"is_complete": true, "finish_details": object{"type": "stop"}}
	m := unfinished("", "")
	m.Recipient = cmp.Or(tool.Recipient, "web.run")
	if m.Recipient == "bio" {
		g.finish(g.add(m), tool.Input, false, finished)
	} else {
		m.Content = object{"content_type": "code", "language": "unknown", "text": tool.Input}
		m.Status, m.EndTurn, m.Metadata = statusFinished, false, finished
		g.add(m)
	}
	g.add(toolMessage(m.Recipient, textContent(tool.Output)))
}

func (g *generation) askPermission() {
	m := toolMessage("api_tool.call_tool", textContent(""))
	m.Metadata["jit_plugin_data"] = object{"from_server": object{"type": "oauth_required", "body": object{"domain": "example.com"}}}
	g.add(m)
}

// beginImage adds a placeholder, and returns a function that replaces it with the image.
func (g *generation) beginImage() func() {
	m := newMessage(roleAssistant, object{"content_type": "thoughts", "thoughts": []object{}})
	m.Status, m.Metadata["async_source"] = statusRunning, "image-job-"+g.turn.exchange
	g.add(m)
	g.setAsync(asyncPending)
	return func() {
		f := g.site.addFile(*g.reply.Image)
		m.Author, m.Status, m.Channel = author{Role: roleTool, Name: "image_gen"}, statusFinished, "final"
		m.Content = object{"content_type": "multimodal_text", "parts": []any{object{
			"content_type": "image_asset_pointer", "asset_pointer": "sediment://" + f.ID,
			"size_bytes": len(f.Data), "width": imageSide, "height": imageSide,
		}}}
	}
}

// beginResearch marks the chat as researching, and returns a function that saves the report.
func (g *generation) beginResearch() func() {
	g.setAsync(asyncResearch)
	return func() {
		report := newMessage(roleAssistant, textContent(g.reply.Report))
		report.Metadata["content_references"] = references(g.reply.Report, g.reply.Sources)
		m := toolMessage("api_tool.widget_state", textContent(""))
		m.Metadata["chatgpt_sdk"] = object{"widget_state": encode(object{"status": "completed", "report_message": report})}
		g.addMetadata(m)
		g.chat.attach(g.leaf, m)
	}
}

func (g *generation) setAsync(status int) {
	g.site.update(func() { g.chat.asyncStatus = status })
}

// markCut makes a cut connection end at the current event, unless an earlier one is already set.
func (g *generation) markCut() {
	g.site.mu.Lock()
	defer g.site.mu.Unlock()
	g.turn.cut = cmp.Or(g.turn.cut, len(g.turn.events))
	g.turn.grew.fire()
}

func (g *generation) complete(finished bool) {
	if g.prompt.New && !g.prompt.Temporary {
		words := strings.Fields(abbreviate(g.prompt.Text, 200))
		title := cmp.Or(g.reply.Title, abbreviate(strings.Join(words[:min(len(words), 5)], " "), 60), "New chat")
		g.site.update(func() { g.chat.title = title })
		g.notify("title_generation", object{"title": title})
	}
	g.site.mu.Lock()
	defer g.site.mu.Unlock()
	// Do all of this under one lock, so that a client that sees the last event also finds the turn finished.
	t := g.turn
	if !g.reply.Legacy {
		for _, event := range []object{
			{"type": "server_ste_metadata", "metadata": object{"model_slug": g.servedModel(), "turn_exchange_id": t.exchange}},
			{"type": "message_stream_complete"},
			g.quotas(),
		} {
			event["conversation_id"] = g.chat.id
			t.events = append(t.events, g.pack(dataEvent(event)))
		}
	}
	t.done, g.site.prompts[t.prompt].Finished, g.chat.updated = true, finished, time.Now()
	t.grew.fire()
	g.site.announce("conversation-turn-complete", object{"conversation_id": g.chat.id})
}

func (g *generation) quotas() object {
	var features, models []object
	for _, q := range g.reply.Quotas {
		resets := q.ResetsAt.UTC().Format(time.RFC3339)
		if q.Model != "" {
			models = append(models, object{"model_slug": q.Model, "using_default_model_slug": defaultModel, "resets_after": resets})
		} else {
			features = append(features, object{"feature_name": q.Feature, "remaining": q.Remaining, "reset_after": resets})
		}
	}
	return object{
		"type": "conversation_detail_metadata", "default_model_slug": defaultModel,
		"limits_progress": features, "model_limits": models, "blocked_features": nil,
	}
}
