package api

import (
	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/anthropic"
	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/view"
)

func (s *server) answerHandlers() *answerHandlers {
	return &answerHandlers{
		reply: s.reply, engine: s.core.Engine, turns: s.core.Turns, history: s.core.History, files: s.core.Files, models: s.core.Models,
		heartbeat: s.config.Heartbeat, localHousekeeping: s.config.LocalHousekeeping, repairOutput: s.config.RepairOutput,
	}
}

// answerOperations are the routes that send a prompt and return its answer as text.
func (s *server) answerOperations() []operation {
	var (
		response openai.Response
		anyJSON  gin.H
	)
	r, answers := s.reply, s.answerHandlers()
	chat := func(route string) operation {
		return operation{
			route: route, handler: r.answerRoute(answers.chatCompletions), summary: "Send a prompt with OpenAI's Chat Completions API",
			body: openai.ChatRequest{}, reply: openai.Completion{}, events: openai.Completion{}, accepted: view.Receipt{},
		}
	}
	return []operation{
		chat("POST /v1/chat/completions"),
		chat("POST /chat/completions"),
		{route: "POST /v1/responses", handler: r.answerRoute(answers.createResponse), summary: "Send a prompt with OpenAI's Responses API", body: openai.ResponseRequest{}, reply: response, events: anyJSON},
		{route: "GET /v1/responses/{response_id}", handler: r.answerRoute(answers.getResponse), summary: "Read a response, or resume its stream", query: "stream:boolean starting_after:integer", reply: response, events: anyJSON},
		{route: "POST /v1/responses/{response_id}/cancel", handler: r.answerRoute(answers.cancelResponse), summary: "Cancel a response", reply: response},
		{route: "POST /v1/messages", handler: r.answerRoute(answers.createMessage), summary: "Send a prompt with Anthropic's Messages API", body: anthropic.Request{}, reply: anthropic.Reply{}, events: anyJSON, accepted: view.Receipt{}},
		{route: "POST /v1/messages/count_tokens", handler: r.route(countTokens), summary: "Estimate a request's tokens, without a send", body: anthropic.Request{}, reply: anthropic.TokenCount{}},
	}
}
