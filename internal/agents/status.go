package agents

import (
	"context"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

const (
	closedAgentsListed = 10
	tasksListed        = 10
	maxTasksWaitedFor  = 100

	// LongestTaskWait bounds one wait for tasks.
	LongestTaskWait = time.Hour
)

func (s *Service) viewAgent(agent Agent, tasks int) (view.Agent, error) {
	shown := view.Agent{
		AgentID: agent.ID, Name: agent.Name, State: "idle", ConversationID: agent.ConversationID, Created: agent.Created,
		Model: agent.Options.Model, Effort: agent.Options.Effort, Project: agent.Options.Project, Tasks: []view.Task{},
	}
	turns, err := s.turns.List(turn.Query{Session: agent.ID, Limit: tasks})
	for _, t := range turns {
		shown.Tasks = append(shown.Tasks, view.TaskOf(&t))
		if !t.Status.Ended() || t.BlocksConversation() {
			shown.State = "busy"
		}
	}
	if agent.Closed {
		shown.State = "closed"
	}
	return shown, err
}

// Status reports on one agent and its latest tasks, or with no id on the
// active agents and the newest closed ones, each with its last task.
func (s *Service) Status(id string) (view.AgentsStatus, error) {
	if err := s.checkAgentCall(""); err != nil {
		return view.AgentsStatus{}, err
	}
	agents, tasks, err := s.agentsToShow(id)
	if err != nil {
		return view.AgentsStatus{}, err
	}
	health := s.health()
	status := view.AgentsStatus{
		Ready: health.Ready, Problems: health.Problems, Queued: health.Queued, NextSendInSeconds: health.Pacing.NextSendInSeconds,
		MaxAgents: s.options.MaxAgents, Agents: make([]view.Agent, len(agents)),
	}
	for i, agent := range agents {
		if status.Agents[i], err = s.viewAgent(agent, tasks); err != nil {
			return view.AgentsStatus{}, err
		}
	}
	return status, nil
}

func (s *Service) agentsToShow(id string) (agents []Agent, tasksOfEach int, err error) {
	if id != "" {
		agent, err := s.agent(id)
		return []Agent{agent}, tasksListed, err
	}
	active, err := s.journal.Agents(Query{Active: true})
	if err == nil {
		agents, err = s.journal.Agents(Query{Limit: len(active) + closedAgentsListed})
	}
	return agents, 1, err
}

// WaitTasks waits for turns, for a caller that collects the answers separately.
func (s *Service) WaitTasks(ctx context.Context, operationIDs []string, all bool) (view.TaskWait, error) {
	if len(operationIDs) == 0 || len(operationIDs) > maxTasksWaitedFor {
		return view.TaskWait{}, errcode.Invalid("operation_ids", "give 1 to %d operation_ids", maxTasksWaitedFor)
	}
	turns, err := s.turns.Wait(ctx, operationIDs, all)
	var wait view.TaskWait
	ended := 0
	for _, t := range turns {
		wait.Tasks = append(wait.Tasks, view.TaskOf(&t))
		if t.Status.Ended() {
			ended++
		}
	}
	wait.Done = ended == len(operationIDs) || ended > 0 && !all
	return wait, err
}
