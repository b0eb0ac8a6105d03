package api

import (
	"slices"

	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/agents"
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/inbox"
	"chatgpt-web2api/internal/metrics"
	"chatgpt-web2api/internal/view"
)

// operation is one route. Both the router and the OpenAPI document are made from it.
type operation struct {
	// route is a method and a path, with {name} for a parameter.
	route   string
	handler gin.HandlerFunc
	summary string
	// query lists parameters as name or name:type.
	query string
	// body and reply are values of the Go types that the handler uses. The schemas come from them.
	body, reply any
	// accepted is the reply with status 202, and events one event of a streamed reply.
	accepted, events any
}

// binary is the reply of a route that serves a file.
const binary = media("application/octet-stream")

// operations lists every route. To add one, add a line to its group and describe it in docs/rest.md.
func (s *server) operations() []operation {
	return slices.Concat(s.answerOperations(), s.imageOperations(), s.fileOperations(), s.queueOperations(), s.batchOperations(), s.syncOperations(), s.daemonOperations())
}

// daemonOperations are the routes for turns, the account and the daemon itself.
func (s *server) daemonOperations() []operation {
	const (
		waits = "wait:number"
		reads = waits + " fresh:boolean"
		paged = reads + " offset:integer limit:integer"
	)
	var (
		turn    view.Turn
		changed account.Changed
		agent   view.Agent
		anyJSON gin.H
	)
	core, r := s.core, s.reply
	var (
		models    = &modelHandlers{models: core.Models}
		turns     = &turnHandlers{reply: r, engine: core.Engine, turns: core.Turns, log: s.log}
		accounts  = &accountHandlers{account: core.Account, memoryWriter: core.MemoryWriter}
		webAgents = &agentHandlers{agents: core.Agents, inbox: s.inbox}
		checks    = &diagHandlers{reply: r, diag: core.Diag, log: s.log, stop: s.stop}
	)
	return []operation{
		{route: "GET /v1/models", handler: r.accountRoute(models.listModels), summary: "List your account's models", query: reads, reply: modelList{}},
		{route: "GET /v1/models/{id}", handler: r.accountRoute(models.getModel), summary: "Describe a model", query: waits, reply: model{}},

		{route: "GET /v1/turns", handler: r.route(turns.listTurns), summary: "List turns, newest first", query: "limit:integer status conversation_id prefix after", reply: list[view.ListedTurn]{}},
		{route: "GET /v1/turns/{operation_id}", handler: r.turnRoute(0, turns.collect), summary: "Read a turn, or wait for it", query: waits, reply: turn},
		{route: "GET /v1/turns/{operation_id}/events", handler: turns.turnEvents, summary: "Stream a turn from its start", events: turnEvent{}},
		{route: "POST /v1/turns/{operation_id}/send", handler: r.turnRoute(0, turns.sendHeld), summary: "Send a held prompt", query: waits, reply: turn},
		{route: "POST /v1/turns/{operation_id}/cancel", handler: r.turnRoute(actionWait, core.Engine.Cancel), summary: "Cancel a queued prompt, or stop its answer", query: waits, reply: turn},
		{route: "POST /v1/turns/{operation_id}/recheck", handler: r.turnRoute(actionWait, core.Engine.Recheck), summary: "Check the site again for a turn whose outcome is unknown", query: waits, reply: turn},
		{route: "POST /v1/turns/{operation_id}/dismiss", handler: r.turnRoute(0, turns.dismiss), summary: "Dismiss a turn whose outcome is unknown, and unblock its conversation", reply: turn},
		{route: "GET /v1/send-status", handler: r.route(checks.sendStatus), summary: "See whether prompts were sent", query: "operation_id refresh:boolean limit:integer", reply: view.SendStatus{}},

		{route: "GET /v1/conversations", handler: listRoute(r, accounts.listConversations), summary: "List conversations", query: paged + " project_id archived:boolean", reply: page[account.ConversationSummary]{}},
		{route: "GET /v1/conversations/search", handler: listRoute(r, accounts.searchConversations), summary: "Search conversations", query: paged + " query project_id role since until", reply: page[account.ConversationSummary]{}},
		{route: "GET /v1/conversations/find", handler: r.accountRoute(accounts.findConversation), summary: "Find one conversation's id", query: reads + " query mirror:boolean", reply: anyJSON},
		{route: "GET /v1/conversations/{id}", handler: r.accountRoute(accounts.getConversation), summary: "Read a conversation", query: paged + " tail:integer cursor max_inline_bytes:integer", reply: account.ConversationPage{}},
		{route: "GET /v1/conversations/{id}/export", handler: r.documentRoute(accounts.exportConversation), summary: "Download a conversation", query: reads + " format as_of", reply: binary},
		{route: "GET /v1/conversations/{id}/files/{file}", handler: r.documentRoute(accounts.conversationFile), summary: "Download a conversation's picture or attachment", query: waits, reply: binary},
		{route: "PATCH /v1/conversations/{id}", handler: bodyRoute(r, accounts.changeConversation), summary: "Rename or archive a conversation", query: waits, body: conversationChange{}, reply: changed},
		{route: "DELETE /v1/conversations/{id}", handler: r.deleteRoute(core.Account.DeleteConversation), summary: "Delete a conversation", query: waits, reply: changed},
		{route: "GET /v1/projects", handler: listRoute(r, plainList(core.Account.Projects)), summary: "List projects", query: paged, reply: page[account.Project]{}},
		{route: "POST /v1/projects", handler: bodyRoute(r, accounts.createProject), summary: "Create a project", query: waits, body: account.ProjectChange{}, reply: account.ProjectDetail{}},
		{route: "GET /v1/projects/{id}", handler: r.accountRoute(accounts.getProject), summary: "Read a project", query: reads, reply: account.ProjectDetail{}},
		{route: "PATCH /v1/projects/{id}", handler: bodyRoute(r, accounts.changeProject), summary: "Change a project", query: waits, body: account.ProjectChange{}, reply: changed},
		{route: "DELETE /v1/projects/{id}", handler: r.deleteRoute(core.Account.DeleteProject), summary: "Delete a project", query: waits, reply: changed},
		{route: "GET /v1/projects/{id}/files", handler: listRoute(r, accounts.listProjectFiles), summary: "List a project's files", query: paged, reply: page[account.ProjectFile]{}},
		{route: "GET /v1/projects/{id}/files/{file}", handler: r.documentRoute(accounts.projectFile), summary: "Download a project's file", query: reads, reply: binary},
		{route: "GET /v1/gpts", handler: listRoute(r, plainList(core.Account.GPTs)), summary: "List custom GPTs", query: paged, reply: page[account.GPT]{}},
		{route: "GET /v1/memories", handler: listRoute(r, plainList(core.Account.Memories)), summary: "List memories", query: paged, reply: page[account.Memory]{}},
		{route: "POST /v1/memories", handler: bodyRoute(r, accounts.createMemory), summary: "Ask ChatGPT to save a memory. This sends one prompt", query: waits, body: memoryBody{}, reply: account.Remembered{}},
		{route: "DELETE /v1/memories/{id}", handler: r.deleteRoute(core.Account.DeleteMemory), summary: "Delete a memory", query: waits, reply: changed},
		{route: "GET /v1/account", handler: valueRoute(r, core.Diag.Account), summary: "Describe the account", reply: view.Account{}},

		{route: "GET /v1/agents", handler: r.route(webAgents.agentsStatus), summary: "List web agents", reply: view.AgentsStatus{}},
		{route: "POST /v1/agents", handler: exactRoute(r, webAgents.createAgent), summary: "Create a web agent", body: agents.Spec{}, reply: agent},
		{route: "GET /v1/agents/{agent_id}", handler: r.route(webAgents.agentsStatus), summary: "Describe a web agent", reply: view.AgentsStatus{}},
		{route: "POST /v1/agents/{agent_id}/tasks", handler: exactRoute(r, webAgents.giveTask), summary: "Give an agent a task: message, files and requestKey", body: anyJSON, reply: view.Task{}},
		{route: "POST /v1/agents/{agent_id}/close", handler: exactRoute(r, webAgents.closeAgent), summary: "Close an agent", body: keyedBody{}, reply: agent},
		{route: "POST /v1/agents/{agent_id}/reopen", handler: exactRoute(r, webAgents.reopenAgent), summary: "Reopen an agent", body: keyedBody{}, reply: agent},
		{route: "GET /v1/wait", handler: r.route(webAgents.waitForTasks), summary: "Wait for any or all of several tasks", query: waits + " operation_ids all:boolean", reply: view.TaskWait{}},
		{route: "POST /v1/inbox/events", handler: r.route(webAgents.pushEvents), summary: "Add events to the inbox: one JSON object, or JSON Lines", body: anyJSON, reply: inbox.Receipt{}},

		{route: "GET /", handler: checks.home, summary: "Read the daemon's health; a browser gets the status page", reply: view.Health{}},
		{route: "GET /health", handler: r.route(checks.health), summary: "Read the daemon's health", reply: view.Health{}},
		{route: "GET /metrics", handler: gin.WrapH(metrics.New(core)), summary: "Read Prometheus metrics", reply: media("text/plain")},
		{route: "GET /openapi.json", handler: r.route(s.openAPI), summary: "Read this OpenAPI document", reply: anyJSON},
		{route: "GET /v1/status", handler: r.route(checks.overview), summary: "Read what the status page shows", reply: view.Overview{}},
		{route: "GET /v1/runtime", handler: valueRoute(r, core.Diag.Runtime), summary: "Describe the running build", reply: view.Runtime{}},
		{route: "GET /v1/breaker", handler: valueRoute(r, core.Diag.Pacing), summary: "Read the pace, the cooldown and the breaker", reply: view.Pacing{}},
		{route: "POST /v1/breaker/clear", handler: r.route(checks.clearBreaker), summary: "Clear the breaker. The body must have confirmed: true", body: anyJSON, reply: view.Pacing{}},
		{route: "POST /v1/doctor", handler: r.route(checks.diagnose), summary: "Check the browser and the site", body: diag.Checkup{}, reply: diag.Diagnosis{}},
		{route: "GET /v1/failed-requests", handler: r.route(checks.failedRequests), summary: "List failed site requests, without private data", query: "function", reply: diag.FailureLog{}},
		{route: "POST /v1/daemon/stop", handler: r.route(checks.stopDaemon), summary: "Stop the daemon", reply: anyJSON},
	}
}
