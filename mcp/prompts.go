package mcp

import (
	"context"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/paging"
)

// The protocol allows no more completions than this.
const maxCompletions = 100

func (s *Server) addPrompts() {
	server.WithCompletions()(s.tools)
	server.WithPromptCompletionProvider(projectCompleter{s.core})(s.tools)
	server.WithResourceCompletionProvider(projectCompleter{s.core})(s.tools)
	server.WithPromptCapabilities(false)(s.tools)
	if s.config.ReadOnly {
		return
	}
	s.tools.AddPrompt(protocol.NewPrompt("ask-chatgpt", protocol.WithPromptDescription("Ask ChatGPT a question in a new conversation"),
		protocol.WithArgument("question", protocol.RequiredArgument(), protocol.ArgumentDescription("What to ask")),
		protocol.WithArgument("project", protocol.ArgumentDescription("The project to ask in, by name or id")),
	), func(_ context.Context, request protocol.GetPromptRequest) (*protocol.GetPromptResult, error) {
		arguments := map[string]any{"new_conversation": true}
		if project := request.Params.Arguments["project"]; project != "" {
			arguments["project_id"] = project
		}
		return relayPrompt(request, "question", arguments)
	})
	s.tools.AddPrompt(protocol.NewPrompt("continue-chat", protocol.WithPromptDescription("Continue this session's last ChatGPT conversation"),
		protocol.WithArgument("message", protocol.RequiredArgument(), protocol.ArgumentDescription("What to say next")),
	), func(_ context.Context, request protocol.GetPromptRequest) (*protocol.GetPromptResult, error) {
		return relayPrompt(request, "message", map[string]any{})
	})
}

// relayPrompt passes the user's text as JSON, so that a model does not take it for instructions.
func relayPrompt(request protocol.GetPromptRequest, param string, arguments map[string]any) (*protocol.GetPromptResult, error) {
	message := request.Params.Arguments[param]
	if strings.TrimSpace(message) == "" {
		return nil, explained(errcode.Invalid(param, "%s is empty", param))
	}
	arguments["message"] = message
	text := "Call chat_completion once with these arguments, and show me the answer. If status is running, call wait_reply; do not resend.\n\n" + asJSON(arguments)
	return protocol.NewGetPromptResult("", []protocol.PromptMessage{protocol.NewPromptMessage(protocol.RoleUser, protocol.NewTextContent(text))}), nil
}

// projectCompleter offers the projects whose name or id holds what has been typed.
type projectCompleter struct{ core *bridge.Bridge }

func (p projectCompleter) CompletePromptArgument(ctx context.Context, _ string, argument protocol.CompleteArgument, _ protocol.CompleteContext) (*protocol.Completion, error) {
	return p.complete(ctx, argument, "project", func(project account.Project) string { return project.Name })
}

func (p projectCompleter) CompleteResourceArgument(ctx context.Context, _ string, argument protocol.CompleteArgument, _ protocol.CompleteContext) (*protocol.Completion, error) {
	return p.complete(ctx, argument, "project_id", func(project account.Project) string { return project.ID })
}

func (p projectCompleter) complete(ctx context.Context, argument protocol.CompleteArgument, param string, value func(account.Project) string) (*protocol.Completion, error) {
	completion := &protocol.Completion{Values: []string{}}
	if argument.Name != param {
		return completion, nil
	}
	ctx, cancel := context.WithTimeout(ctx, defaultWait)
	defer cancel()
	projects, err := p.core.Account.Projects(ctx, paging.Window{})
	if err != nil {
		return nil, explained(err)
	}
	typed := strings.ToLower(argument.Value)
	for _, project := range projects.Items {
		if strings.Contains(strings.ToLower(project.Name), typed) || strings.HasPrefix(value(project), typed) {
			completion.Values = append(completion.Values, value(project))
		}
	}
	completion.HasMore = projects.HasMore || len(completion.Values) > maxCompletions
	completion.Values = completion.Values[:min(len(completion.Values), maxCompletions)]
	return completion, nil
}
