package api

import (
	"github.com/gin-gonic/gin"

	"chatgpt-web2api/api/internal/openai"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/inbox"
)

// operations describes every route. A new route is a line here and in docs/rest.md; a test asks for both.
func operations() []operation {
	const (
		waits  = "wait:number"
		reads  = waits + " fresh:boolean"
		paged  = reads + " offset:integer limit:integer"
		binary = media("application/octet-stream")
	)
	var (
		turn     bridge.View
		changed  bridge.Changed
		agent    bridge.AgentView
		response openai.Response
		anyJSON  gin.H
	)
	chat := func(route string) operation {
		return operation{
			route: route, summary: "Ask, as OpenAI's Chat Completions",
			body: openai.ChatRequest{}, reply: openai.Completion{}, events: openai.Completion{}, accepted: bridge.Receipt{},
		}
	}
	return []operation{
		chat("POST /v1/chat/completions"),
		chat("POST /chat/completions"),
		{route: "POST /v1/responses", summary: "Ask, as OpenAI's Responses", body: openai.ResponseRequest{}, reply: response, events: anyJSON},
		{route: "GET /v1/responses/{response_id}", summary: "Read a response, or resume its stream", query: "stream:boolean starting_after:integer", reply: response, events: anyJSON},
		{route: "POST /v1/responses/{response_id}/cancel", summary: "Cancel a response", reply: response},
		{route: "GET /v1/models", summary: "List the account's models", query: reads, reply: modelList{}},
		{route: "GET /v1/models/{id}", summary: "Describe a model", query: waits, reply: model{}},

		{route: "POST /v1/files", summary: "Keep a file, given as the part named file", body: media("multipart/form-data"), reply: file{}},
		{route: "GET /v1/files", summary: "List kept files", query: "limit:integer after", reply: list[file]{}},
		{route: "GET /v1/files/{id}", summary: "Describe a file", reply: file{}},
		{route: "GET /v1/files/{id}/content", summary: "Download a file", reply: binary},
		{route: "DELETE /v1/files/{id}", summary: "Delete a file", reply: anyJSON},

		{route: "GET /v1/turns", summary: "List turns, newest first", query: "limit:integer status conversation_id after", reply: list[bridge.View]{}},
		{route: "GET /v1/turns/{operation_id}", summary: "Read a turn, or wait for it", query: waits, reply: turn},
		{route: "GET /v1/turns/{operation_id}/events", summary: "Stream a turn from its start", events: turnEvent{}},
		{route: "POST /v1/turns/{operation_id}/send", summary: "Send a held prompt", query: waits, reply: turn},
		{route: "POST /v1/turns/{operation_id}/cancel", summary: "Withdraw or stop a turn", query: waits, reply: turn},
		{route: "POST /v1/turns/{operation_id}/recheck", summary: "Ask the site again about a turn of unknown outcome", query: waits, reply: turn},
		{route: "POST /v1/turns/{operation_id}/dismiss", summary: "Give up on a turn of unknown outcome", reply: turn},
		{route: "GET /v1/send-status", summary: "Read send receipts", query: "operation_id refresh:boolean limit:integer", reply: bridge.SendStatus{}},

		{route: "GET /v1/conversations", summary: "List conversations", query: paged + " project_id archived:boolean", reply: page[bridge.ConversationSummary]{}},
		{route: "GET /v1/conversations/search", summary: "Search conversations", query: paged + " query project_id", reply: page[bridge.ConversationSummary]{}},
		{route: "GET /v1/conversations/find", summary: "Find one conversation's id", query: reads + " query", reply: anyJSON},
		{route: "GET /v1/conversations/{id}", summary: "Read a conversation", query: paged + " tail:integer cursor max_inline_bytes:integer", reply: bridge.ConversationPage{}},
		{route: "GET /v1/conversations/{id}/export", summary: "Download a conversation", query: reads + " format", reply: binary},
		{route: "PATCH /v1/conversations/{id}", summary: "Rename or archive a conversation", query: waits, body: conversationChange{}, reply: changed},
		{route: "DELETE /v1/conversations/{id}", summary: "Delete a conversation", query: waits, reply: changed},
		{route: "GET /v1/projects", summary: "List projects", query: paged, reply: page[bridge.Project]{}},
		{route: "POST /v1/projects", summary: "Create a project", query: waits, body: bridge.ProjectChange{}, reply: bridge.ProjectDetail{}},
		{route: "GET /v1/projects/{id}", summary: "Read a project", query: reads, reply: bridge.ProjectDetail{}},
		{route: "PATCH /v1/projects/{id}", summary: "Change a project", query: waits, body: bridge.ProjectChange{}, reply: changed},
		{route: "DELETE /v1/projects/{id}", summary: "Delete a project", query: waits, reply: changed},
		{route: "GET /v1/projects/{id}/files", summary: "List a project's files", query: paged, reply: page[bridge.ProjectFile]{}},
		{route: "GET /v1/projects/{id}/files/{file}", summary: "Download a project's file", query: reads, reply: binary},
		{route: "GET /v1/gpts", summary: "List custom GPTs", query: paged, reply: page[bridge.GPT]{}},
		{route: "GET /v1/memories", summary: "List memories", query: paged, reply: page[bridge.Memory]{}},
		{route: "POST /v1/memories", summary: "Have something remembered, which is a send", query: waits, body: memoryBody{}, reply: bridge.Remembered{}},
		{route: "DELETE /v1/memories/{id}", summary: "Delete a memory", query: waits, reply: changed},
		{route: "GET /v1/account", summary: "Describe the account", reply: bridge.Account{}},

		{route: "GET /v1/agents", summary: "List web agents", reply: bridge.AgentsStatus{}},
		{route: "POST /v1/agents", summary: "Create a web agent", body: bridge.AgentSpec{}, reply: agent},
		{route: "GET /v1/agents/{agent_id}", summary: "Describe a web agent", reply: bridge.AgentsStatus{}},
		{route: "POST /v1/agents/{agent_id}/tasks", summary: "Give an agent a task: message, files and requestKey", body: anyJSON, reply: bridge.TaskView{}},
		{route: "POST /v1/agents/{agent_id}/close", summary: "Close an agent", body: keyedBody{}, reply: agent},
		{route: "POST /v1/agents/{agent_id}/reopen", summary: "Reopen an agent", body: keyedBody{}, reply: agent},
		{route: "GET /v1/wait", summary: "Wait for any or all of several tasks", query: waits + " operation_ids all:boolean", reply: bridge.TaskWait{}},
		{route: "POST /v1/inbox/events", summary: "Leave events: one object, or JSON Lines", body: anyJSON, reply: inbox.Receipt{}},

		{route: "GET /", summary: "Read the daemon's health; a browser gets the status page", reply: bridge.Health{}},
		{route: "GET /health", summary: "Read the daemon's health", reply: bridge.Health{}},
		{route: "GET /metrics", summary: "Read Prometheus metrics", reply: media("text/plain")},
		{route: "GET /openapi.json", summary: "Read this description", reply: anyJSON},
		{route: "GET /v1/status", summary: "Read what the status page shows", reply: bridge.Overview{}},
		{route: "GET /v1/runtime", summary: "Describe the running build", reply: bridge.Runtime{}},
		{route: "GET /v1/breaker", summary: "Read the pace, the cooldown and the breaker", reply: bridge.Pacing{}},
		{route: "POST /v1/breaker/clear", summary: "Clear the breaker, given confirmed: true", body: anyJSON, reply: bridge.Pacing{}},
		{route: "POST /v1/doctor", summary: "Check the browser and the site", body: bridge.Checkup{}, reply: bridge.Diagnosis{}},
		{route: "GET /v1/failed-requests", summary: "List failed site requests, redacted", query: "function", reply: bridge.FailureLog{}},
		{route: "POST /v1/daemon/stop", summary: "Stop the daemon", reply: anyJSON},
	}
}
