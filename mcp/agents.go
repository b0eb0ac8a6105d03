package mcp

import (
	"chatgpt-web2api/internal/agents"
	"chatgpt-web2api/internal/paging"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

type agentArguments struct {
	AgentID    string `json:"agentId"`
	RequestKey string `json:"requestKey,omitempty" jsonschema:"A key that you choose. Repeating the call with the same key has no further effect"`
}

type taskArguments struct {
	agentArguments
	Message string `json:"message" jsonschema:"The whole task. The agent sees nothing of your own context"`
	choosingFiles
}

type taskWaitArguments struct {
	OperationIDs   []string `json:"operation_ids" jsonschema:"The tasks to wait for. The wait ends when one of them ends, unless all is true"`
	All            bool     `json:"all,omitempty"`
	TimeoutSeconds float64  `json:"timeout_seconds,omitempty" jsonschema:"How long to wait. The default is 45. Ask for more only if your client allows a call that long"`
}

type taskResultArguments struct {
	OperationID string `json:"operation_id"`
	Offset      int    `json:"offset,omitempty" jsonschema:"next_offset from the previous page"`
}

type agentStatusArguments struct {
	AgentID string `json:"agentId,omitempty" jsonschema:"Only this agent, with its last 10 tasks"`
}

func (s *Server) addAgentTools() {
	if !s.config.EnableAgents {
		return
	}
	add(s, tool[agents.Spec, view.Agent]{
		name: "web_agent_create", title: "Create a web agent", effect: adds, hidden: s.config.ReadOnly,
		description: "Set up a ChatGPT conversation as a sub-agent for analysis or review, only when the user asks for web agents. " +
			"Returns an agentId that works in any session and after a restart. Sends nothing.",
		handle: func(_ *call, in agents.Spec) (view.Agent, error) { return s.core.Agents.Create(in) },
	})
	add(s, tool[taskArguments, sentTask]{
		name: "web_agent_send", title: "Give a web agent a task", effect: adds, hidden: s.config.ReadOnly,
		description: "Send a web agent its next message, and return an operation_id at once. An agent takes one task at a time. " +
			"Continue your own work, then call web_agent_wait. Never resend.",
		handle: (*call).sendTask,
	})
	add(s, tool[agentStatusArguments, view.AgentsStatus]{
		name: "web_agent_status", title: "See the web agents", effect: looks,
		description: "Show the browser's connection, the agents, and their tasks with their places in the queue. It shows no answers.",
		handle: func(_ *call, in agentStatusArguments) (view.AgentsStatus, error) {
			return s.core.Agents.Status(in.AgentID)
		},
	})
	add(s, tool[agentArguments, view.Agent]{
		name: "web_agent_close", title: "Close a web agent", effect: sets,
		description: "Close an idle agent and its tab, so that it no longer counts towards max_agents. The chat stays in the account, and you can still read its results.",
		handle: func(_ *call, in agentArguments) (view.Agent, error) {
			return s.core.Agents.Close(in.AgentID, in.RequestKey)
		},
	})
	add(s, tool[agentArguments, view.Agent]{
		name: "web_agent_reopen", title: "Reopen a web agent", effect: sets, hidden: s.config.ReadOnly,
		description: "Make a closed agent active again, in the same conversation. Nothing is sent again.",
		handle: func(_ *call, in agentArguments) (view.Agent, error) {
			return s.core.Agents.Reopen(in.AgentID, in.RequestKey)
		},
	})
	s.addTaskTools()
}

type sentTask struct {
	view.Task
	Warnings []string `json:"warnings,omitempty"`
}

func (c *call) sendTask(in taskArguments) (sentTask, error) {
	request := turn.Request{Message: in.Message}
	warnings, err := c.addFiles(&request, in.choosingFiles, "")
	if err != nil {
		return sentTask{}, err
	}
	task, err := c.server.core.Agents.Send(agents.Task{
		AgentID: in.AgentID, Message: in.Message, Files: request.Options.Files, Bundle: request.Bundle, RequestKey: in.RequestKey,
	})
	return sentTask{task, warnings}, err
}

func (s *Server) addTaskTools() {
	add(s, tool[taskWaitArguments, view.TaskWait]{
		name: "web_agent_wait", title: "Wait for web agents' tasks", effect: looks,
		description: "Wait until one of the tasks has ended, or all of them. It shows no answers: read each with web_agent_result. For any other turn, use wait_reply. " +
			"If done is false, call again. A task that has ended ends the wait at once, so leave out those that you have read.",
		bounds: map[string][2]float64{"timeout_seconds": {0, agents.LongestTaskWait.Seconds()}},
		handle: func(c *call, in taskWaitArguments) (view.TaskWait, error) {
			ctx, cancel := c.within(in.TimeoutSeconds)
			defer cancel()
			return s.core.Agents.WaitTasks(ctx, in.OperationIDs, in.All)
		},
	})
	add(s, tool[taskResultArguments, view.TaskResult]{
		name: "web_agent_result", title: "Read a task's answer", effect: looks,
		description: "Return a task's answer unchanged, in pages of about 10 KB. While has_more is true, call again with next_offset as offset.",
		bounds:      map[string][2]float64{"offset": listBounds["offset"]},
		handle: func(_ *call, in taskResultArguments) (view.TaskResult, error) {
			return s.core.Agents.TaskResult(in.OperationID, paging.Window{Offset: in.Offset, MaxBytes: pageBytes})
		},
		text: func(out view.TaskResult) []string {
			facts := asJSON(struct {
				view.TaskResult
				Content string `json:"content,omitempty"`
			}{TaskResult: out})
			if out.Content == "" {
				return []string{facts}
			}
			return []string{out.Content, facts}
		},
	})
	add(s, tool[cancelArguments, view.Task]{
		name: "web_agent_cancel", title: "Cancel a task", effect: sets,
		description: "Stop a task; for any other turn, use cancel_turn. The result's cancel field is withdrawn (never sent), stopped, or may_still_be_running. " +
			"If that field is missing, the task had already ended or is still stopping: see status.",
		handle: func(c *call, in cancelArguments) (view.Task, error) {
			ctx, cancel := c.within(0)
			defer cancel()
			ended, err := s.core.Engine.Cancel(ctx, in.OperationID)
			return view.TaskOf(&ended), err
		},
	})
}
