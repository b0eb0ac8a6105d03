package bridge

import (
	"context"
	"strings"
	"time"
)

const (
	closedAgentsListed = 10
	tasksListed        = 10
	maxTasksWaitedFor  = 100

	// LongestTaskWait bounds one wait for tasks.
	LongestTaskWait = time.Hour
)

// TaskView says how far a turn is, and nothing of what its answer says.
type TaskView struct {
	OperationID    string        `json:"operation_id"`
	AgentID        string        `json:"agentId,omitempty"`
	Status         Status        `json:"status" jsonschema:"queued, sending, running, recovering, completed, failed, cancelled or unknown"`
	Sent           Sent          `json:"sent" jsonschema:"Whether the prompt reached the site: no, yes or unknown"`
	ConversationID string        `json:"conversation_id,omitempty"`
	WaitingFor     Wait          `json:"waiting_for,omitempty"`
	BlockedBy      *Error        `json:"blocked_by,omitempty"`
	QueuePosition  int           `json:"queue_position,omitempty"`
	ExpectedStart  time.Time     `json:"expected_start,omitzero"`
	Cancel         CancelOutcome `json:"cancel,omitempty" jsonschema:"withdrawn, stopped or may_still_be_running"`
	Error          *Error        `json:"error,omitempty"`
}

// Task shows the turn as an agent's task.
func (t *Turn) Task() TaskView {
	view := TaskView{
		OperationID: t.OperationID, Status: t.Status, Sent: t.Sent, ConversationID: t.ConversationID,
		WaitingFor: t.Progress.WaitingFor, BlockedBy: t.Progress.Obstacle,
		QueuePosition: t.Progress.Position, ExpectedStart: t.Progress.ExpectedStart, Cancel: t.Cancel, Error: t.Error,
	}
	if strings.HasPrefix(t.Session, agentPrefix) {
		view.AgentID = t.Session
	}
	return view
}

// AgentView is an agent as every transport shows it.
type AgentView struct {
	AgentID        string     `json:"agentId"`
	Name           string     `json:"name"`
	State          string     `json:"state" jsonschema:"idle, busy or closed"`
	ConversationID string     `json:"conversation_id,omitempty" jsonschema:"Set once its first message is sent"`
	Model          string     `json:"model,omitempty"`
	Effort         string     `json:"reasoning_effort,omitempty"`
	Project        string     `json:"project_id,omitempty"`
	Created        time.Time  `json:"created"`
	Tasks          []TaskView `json:"tasks" jsonschema:"Its latest tasks, newest first"`
}

func (b *Bridge) viewAgent(agent Agent, tasks int) (AgentView, error) {
	view := AgentView{
		AgentID: agent.ID, Name: agent.Name, State: "idle", ConversationID: agent.ConversationID, Created: agent.Created,
		Model: agent.Options.Model, Effort: agent.Options.Effort, Project: agent.Options.Project, Tasks: []TaskView{},
	}
	turns, err := b.Turns(TurnQuery{Session: agent.ID, Limit: tasks})
	for _, turn := range turns {
		view.Tasks = append(view.Tasks, turn.Task())
		if !turn.Status.Ended() || turn.Holds() {
			view.State = "busy"
		}
	}
	if agent.Closed {
		view.State = "closed"
	}
	return view, err
}

// AgentsStatus is the connection, the account's queue and the agents.
type AgentsStatus struct {
	Ready             bool        `json:"ready" jsonschema:"Whether the browser is attached and signed in"`
	Problems          []Problem   `json:"problems"`
	Queued            int         `json:"queued" jsonschema:"Turns of any caller that wait to be sent"`
	NextSendInSeconds float64     `json:"next_send_in_seconds"`
	MaxAgents         int         `json:"max_agents"`
	Agents            []AgentView `json:"agents"`
}

// AgentsStatus reports on one agent and its latest tasks, or with no id on the
// active agents and the newest closed ones, each with its last task.
func (b *Bridge) AgentsStatus(id string) (AgentsStatus, error) {
	if err := b.checkAgentCall(""); err != nil {
		return AgentsStatus{}, err
	}
	agents, tasks, err := b.agentsToShow(id)
	if err != nil {
		return AgentsStatus{}, err
	}
	health := b.Health()
	status := AgentsStatus{
		Ready: health.Ready, Problems: health.Problems, Queued: health.Queued, NextSendInSeconds: health.Pacing.NextSendInSeconds,
		MaxAgents: b.config.MaxAgents, Agents: make([]AgentView, len(agents)),
	}
	for i, agent := range agents {
		if status.Agents[i], err = b.viewAgent(agent, tasks); err != nil {
			return AgentsStatus{}, err
		}
	}
	return status, nil
}

func (b *Bridge) agentsToShow(id string) (agents []Agent, tasksOfEach int, err error) {
	if id != "" {
		agent, err := b.agent(id)
		return []Agent{agent}, tasksListed, err
	}
	active, err := b.journal.Agents(AgentQuery{Active: true})
	if err == nil {
		agents, err = b.journal.Agents(AgentQuery{Limit: len(active) + closedAgentsListed})
	}
	return agents, 1, err
}

// TaskWait is how a wait for tasks ended.
type TaskWait struct {
	Done  bool       `json:"done" jsonschema:"true when the tasks that were waited for have ended, well or not; false when the time ran out"`
	Tasks []TaskView `json:"tasks" jsonschema:"In the order asked"`
}

// WaitTasks is WaitTurns for a caller that collects the answers separately.
func (b *Bridge) WaitTasks(ctx context.Context, operationIDs []string, all bool) (TaskWait, error) {
	if len(operationIDs) == 0 || len(operationIDs) > maxTasksWaitedFor {
		return TaskWait{}, Invalid("operation_ids", "give 1 to %d operation_ids", maxTasksWaitedFor)
	}
	turns, err := b.WaitTurns(ctx, operationIDs, all)
	var wait TaskWait
	ended := 0
	for _, turn := range turns {
		wait.Tasks = append(wait.Tasks, turn.Task())
		if turn.Status.Ended() {
			ended++
		}
	}
	wait.Done = ended == len(operationIDs) || ended > 0 && !all
	return wait, err
}
