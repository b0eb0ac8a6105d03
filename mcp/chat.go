package mcp

import (
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// waiting are the arguments of every tool that sends.
type waiting struct {
	OperationID    string  `json:"operation_id,omitempty" jsonschema:"A key that you choose for this prompt. Repeating the call with the same key never sends twice"`
	Wait           *bool   `json:"wait,omitempty" jsonschema:"false returns at once, with no answer; get the answer later with wait_reply"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty" jsonschema:"How long to wait. The default is 45. The turn continues after a timeout"`
	Confirm        bool    `json:"confirm,omitempty" jsonschema:"Set this only after a result with status confirmation_required, and only if the user agrees"`
}

var waitBounds = map[string][2]float64{"timeout_seconds": {0, 7200}}

type chatArguments struct {
	Message         string `json:"message" jsonschema:"The prompt, sent exactly as given"`
	ConversationID  string `json:"conversation_id,omitempty" jsonschema:"Continue this conversation. Without it, this session's last conversation is continued"`
	NewConversation bool   `json:"new_conversation,omitempty" jsonschema:"Start a new conversation instead of continuing this session's last"`
	ProjectID       string `json:"project_id,omitempty" jsonschema:"The project for a new conversation, by id or name"`
	SystemPrompt    string `json:"system_prompt,omitempty" jsonschema:"Instructions to type above the first message. Changing them starts a new conversation"`
	Model           string `json:"model,omitempty" jsonschema:"An id from list_models. auto, the default, uses the model that the user chose on the site"`
	Effort          string `json:"reasoning_effort,omitempty" jsonschema:"instant, low, medium, high, xhigh or pro"`
	RequireModel    bool   `json:"require_model,omitempty" jsonschema:"Fail if the site answers with another model"`
	IfLastMessageID string `json:"if_last_message_id,omitempty" jsonschema:"Send only if this is still the conversation's last message"`

	Mode         string   `json:"mode,omitempty" jsonschema:"chat, the default, or work; for a new conversation"`
	Temporary    bool     `json:"temporary,omitempty" jsonschema:"A chat that the site does not save. You can continue it only while its tab is open"`
	WebSearch    bool     `json:"web_search,omitempty"`
	DeepResearch bool     `json:"deep_research,omitempty" jsonschema:"The answer is the report, which takes minutes"`
	Image        bool     `json:"image,omitempty" jsonschema:"Make a picture"`
	Apps         []string `json:"apps,omitempty" jsonschema:"Connected apps to use, by name"`
	Hold         bool     `json:"hold,omitempty" jsonschema:"Type the prompt but do not send it, so that the user can check it. Then call send_held or cancel_turn"`
	DryRun       bool     `json:"dry_run,omitempty" jsonschema:"Send nothing. List the files with their tokens, and say whether they fit. out_file gets the exact prompt"`
	choosingFiles
	placing
	waiting
}

type heldArguments struct {
	OperationID    string  `json:"operation_id"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty" jsonschema:"How long to wait. The default is 45"`
}

// statusHeld is the status of a prompt that is waiting for approval.
const statusHeld turn.Status = "held"

func (s *Server) addChatTools() {
	add(s, tool[chatArguments, chatResult]{
		name: "chat_completion", title: "Send a message to ChatGPT", effect: adds, hidden: s.config.ReadOnly, optional: true,
		bounds: map[string][2]float64{"timeout_seconds": waitBounds["timeout_seconds"], "max_inline_bytes": inlineBounds},
		description: "Send one message to ChatGPT on the web and return its answer. " +
			"If status is running, do not resend: call wait_reply with the operation_id.",
		handle: (*call).chat, text: chatResult.text,
	})
	add(s, tool[heldArguments, chatResult]{
		name: "send_held", title: "Send a held prompt", effect: sets, hidden: s.config.ReadOnly, bounds: waitBounds, optional: true,
		description: "Send a prompt that was typed with hold: true, and return its answer. Repeating this never sends twice. To drop the prompt, call cancel_turn.",
		handle: func(c *call, in heldArguments) (chatResult, error) {
			if err := s.core.Engine.SendHeld(in.OperationID); err != nil {
				return chatResult{}, err
			}
			t, err := c.await(in.OperationID, in.TimeoutSeconds)
			return s.chatResultOf(viewOf(&t), &t), err
		},
		text: chatResult.text,
	})
	s.addFileTools()
}

func (c *call) chat(in chatArguments) (chatResult, error) {
	if in.NewConversation && in.ConversationID != "" {
		return chatResult{}, errcode.Invalid("new_conversation", "give new_conversation or conversation_id, not both")
	}
	request := turn.Request{
		Message: in.Message, System: in.SystemPrompt, ConversationID: in.ConversationID,
		ContinueSession: in.ConversationID == "" && !in.NewConversation,
		Options: turn.Options{
			Project: in.ProjectID, IfLastMessageID: in.IfLastMessageID,
			Model: in.Model, Effort: in.Effort, RequireModel: in.RequireModel,
			Mode: in.Mode, Temporary: in.Temporary, WebSearch: in.WebSearch, DeepResearch: in.DeepResearch, Image: in.Image, Apps: in.Apps,
			Hold: in.Hold,
		},
	}
	if in.DryRun {
		return c.dryRun(request, &in)
	}
	if err := c.checkOutFile(in.OutFile, in.OperationID); err != nil {
		return chatResult{}, err
	}
	warnings, err := c.addFiles(&request, in.choosingFiles, in.OutFile)
	if err != nil {
		return chatResult{}, err
	}
	result, err := c.send(request, in.waiting)
	if err != nil {
		return result, err
	}
	result.Warnings = append(warnings, result.Warnings...)
	c.place(&result.shownTurn, in.placing)
	result.alignReceipt()
	return result, nil
}

// awaitHold returns a turn once its prompt is in the composer.
func (c *call) awaitHold(operationID string, timeoutSeconds float64) (turn.Turn, error) {
	subscription, err := c.server.core.Turns.Subscribe(operationID)
	if err != nil {
		return turn.Turn{}, err
	}
	ctx, cancel := c.within(timeoutSeconds)
	defer cancel()
	t, err := subscription.WaitHeld(ctx)
	if err != nil || !t.Status.Ended() {
		return t, err
	}
	return c.await(operationID, timeoutSeconds)
}

func (c *call) send(request turn.Request, how waiting) (chatResult, error) {
	request.Key, request.Session, request.Confirmed = how.OperationID, c.session, how.Confirm
	request.Unattended = how.Wait != nil && !*how.Wait
	t, err := c.server.core.Engine.Submit(request)
	if err != nil {
		return unsubmitted(err)
	}
	if request.Unattended {
		shown := viewOf(&t)
		shown.Content, shown.PartialContent, shown.Title, shown.Thinking, shown.Sources = "", "", "", "", nil
		if t.Status == turn.Completed {
			shown.NextStep = "Get the answer with wait_reply."
		}
		return c.server.chatResultOf(shown, &t), nil
	}
	await := c.await
	if request.Options.Hold {
		await = c.awaitHold
	}
	t, err = await(t.OperationID, how.TimeoutSeconds)
	return c.server.chatResultOf(viewOf(&t), &t), err
}
