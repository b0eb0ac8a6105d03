// Package agents keeps web agents: named conversations with fixed choices, which
// take one task at a time.
package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

const (
	maxAgentName  = 100
	maxRequestKey = 256
)

// Options are the user's settings for agents.
type Options struct {
	Enabled, ReadOnly bool
	MaxAgents         int
}

// Browser closes an agent's tab.
type Browser interface {
	// Free closes the conversation's tab, unless a turn or the user is using it.
	Free(conversationID string)
}

// Submitter starts turns.
type Submitter interface {
	Submit(turn.Request) (turn.Turn, error)
}

// Turns reads turns and waits for them.
type Turns interface {
	Get(operationID string) (turn.Turn, error)
	Latest(turn.Query) (turn.Turn, error)
	List(turn.Query) ([]turn.Turn, error)
	Wait(ctx context.Context, operationIDs []string, all bool) ([]turn.Turn, error)
}

// Service creates agents and gives them tasks.
type Service struct {
	options Options
	journal Journal
	browser Browser
	engine  Submitter
	turns   Turns
	health  func() view.Health

	// agentsMu serializes changes to agents. Readers do not take it.
	agentsMu sync.Mutex
}

// New returns a Service.
func New(options Options, journal Journal, browser Browser, engine Submitter, turns Turns, health func() view.Health) *Service {
	return &Service{options: options, journal: journal, browser: browser, engine: engine, turns: turns, health: health}
}

// Agent is a conversation with fixed settings. Its tasks are the turns whose
// Session is its id. Its JSON form is the stored format.
type Agent struct {
	ID      string       `json:"id"`
	Name    string       `json:"name"`
	Role    string       `json:"role,omitempty"`
	Options turn.Options `json:"options"`
	Created time.Time    `json:"created"`
	Closed  bool         `json:"closed,omitempty"`
	// Applied identifies the keyed closes and reopens so far, so that a late repeat undoes nothing.
	Applied []string `json:"applied,omitempty"`
	// ConversationID is set by the journal, in the same write as its latest task's.
	ConversationID string `json:"-"`
}

// Journal stores agents.
type Journal interface {
	SaveAgent(Agent) error
	// Agents returns those that match, the active first, and then the newest.
	Agents(Query) ([]Agent, error)
}

// Query selects agents by every field that is set.
type Query struct {
	ID     string
	Active bool
	Limit  int
}

// Spec asks for an agent, in the form that every transport takes.
type Spec struct {
	Name       string `json:"name" jsonschema:"A short label, such as reviewer"`
	Role       string `json:"role,omitempty" jsonschema:"Instructions typed above its first message only"`
	Model      string `json:"model,omitempty" jsonschema:"An id from list_models. auto leaves the picker alone"`
	Effort     string `json:"reasoning_effort,omitempty" jsonschema:"instant, low, medium, high, xhigh or pro"`
	Project    string `json:"project_id,omitempty" jsonschema:"The project for its conversation, by id or name"`
	RequestKey string `json:"requestKey,omitempty" jsonschema:"Your own key. Repeating the call with it returns the same agent"`
}

// Create stores an agent. Nothing is opened or sent until its first task.
func (s *Service) Create(spec Spec) (view.Agent, error) {
	if s.options.ReadOnly {
		return view.Agent{}, errcode.PermissionDenied.Errorf("an agent could not send, because W2A_READ_ONLY is set")
	}
	agent := Agent{
		ID: view.AgentPrefix + keyedID(spec.RequestKey), Name: spec.Name, Role: spec.Role, Created: time.Now(),
		Options: turn.Options{Model: spec.Model, Effort: spec.Effort, Project: spec.Project},
	}
	if err := cmp.Or(s.checkAgentCall(spec.RequestKey), agent.validate()); err != nil {
		return view.Agent{}, err
	}
	s.agentsMu.Lock()
	defer s.agentsMu.Unlock()
	earlier, err := s.agent(agent.ID)
	switch {
	case err == nil && earlier.spec() != agent.spec():
		return view.Agent{}, errcode.KeyConflict.Errorf("requestKey %q already created the agent %s, with other settings", spec.RequestKey, agent.ID)
	case err == nil:
		return s.viewAgent(earlier, 1)
	case !errcode.NotFound.Is(err):
		return view.Agent{}, err
	}
	if err := s.checkRoomForAgent(); err != nil {
		return view.Agent{}, err
	}
	if err := s.journal.SaveAgent(agent); err != nil {
		return view.Agent{}, err
	}
	return s.viewAgent(agent, 1)
}

// keyedID is the same for the same key in the same scope, and new each time with no key.
func keyedID(requestKey string, scope ...string) string {
	return turn.Digest(append(scope, cmp.Or(requestKey, uuid.NewString()))...)[:16]
}

func (a *Agent) spec() Spec {
	return Spec{Name: a.Name, Role: a.Role, Model: a.Options.Model, Effort: a.Options.Effort, Project: a.Options.Project}
}

func (a *Agent) validate() error {
	switch {
	case strings.TrimSpace(a.Name) == "" || utf8.RuneCountInString(a.Name) > maxAgentName || strings.ContainsFunc(a.Name, unicode.IsControl):
		return errcode.Invalid("name", "name must be one line of 1 to %d characters", maxAgentName)
	case turn.CheckTypable(a.Role) != nil:
		return errcode.Invalid("role", "role must be UTF-8 with no NUL character")
	}
	return a.Options.Validate()
}

func (s *Service) checkAgentCall(requestKey string) error {
	switch {
	case !s.options.Enabled:
		return errcode.PermissionDenied.Errorf("web agents are off; to use them, start the daemon with W2A_ENABLE_AGENTS=1")
	case len(requestKey) > maxRequestKey:
		return errcode.Invalid("requestKey", "requestKey may have up to %d bytes", maxRequestKey)
	}
	return nil
}

func (s *Service) checkRoomForAgent() error {
	active, err := s.journal.Agents(Query{Active: true})
	if err == nil && len(active) >= s.options.MaxAgents {
		return errcode.AgentLimit.Errorf("%d agents are active, and the limit is %d; web_agent_status lists them", len(active), s.options.MaxAgents)
	}
	return err
}

func (s *Service) agent(id string) (Agent, error) {
	if id == "" {
		return Agent{}, errcode.Invalid("agentId", "agentId is empty")
	}
	agents, err := s.journal.Agents(Query{ID: id})
	if err != nil {
		return Agent{}, err
	}
	if len(agents) == 0 {
		return Agent{}, errcode.NotFound.Errorf("there is no agent with the agentId %.80q", id)
	}
	return agents[0], nil
}

// Task is one message for an agent.
type Task struct {
	AgentID, Message, RequestKey string
	// Files are ids from files.Store.Add.
	Files  []string
	Bundle *turn.Bundle
}

// Send submits an agent's next turn, or returns the one that the key repeats.
func (s *Service) Send(task Task) (view.Task, error) {
	if err := s.checkAgentCall(task.RequestKey); err != nil {
		return view.Task{}, err
	}
	// Not the request itself, which changes once the agent has a conversation.
	given := []any{task.AgentID, task.Message, append([]string{}, task.Files...)}
	if task.Bundle != nil {
		given = append(given, task.Bundle)
	}
	identity, err := json.Marshal(given)
	if err != nil {
		return view.Task{}, err
	}
	request := turn.Request{
		Message: task.Message, Key: "task-" + keyedID(task.RequestKey, task.AgentID), Identity: string(identity),
		Session: task.AgentID, Confirmed: true, Bundle: task.Bundle,
	}

	s.agentsMu.Lock()
	defer s.agentsMu.Unlock()
	earlier, err := s.turns.Latest(turn.Query{OperationID: request.Key})
	switch {
	case turn.IgnoreNotFound(err) != nil:
		return view.Task{}, err
	case err == nil && !earlier.Damaged && earlier.Digest != turn.Digest(request.Identity):
		conflict := errcode.KeyConflict.Errorf("requestKey %q was used for another message to this agent", task.RequestKey)
		conflict.OperationID = earlier.OperationID
		return view.Task{}, conflict
	case err == nil && (!earlier.KeyIsFree()):
		return view.TaskOf(&earlier), nil
	}
	agent, err := s.idleAgent(task.AgentID)
	if err != nil {
		return view.Task{}, err
	}
	if agent.Closed {
		return view.Task{}, errcode.AgentClosed.Errorf("the agent %s is closed", agent.ID)
	}
	request.ConversationID, request.Options = agent.ConversationID, agent.Options
	request.Options.Files, request.Unattended = task.Files, true
	if agent.ConversationID == "" {
		// None of its messages has started a conversation yet.
		request.System = agent.Role
	} else {
		request.Options.Project = ""
	}
	t, err := s.engine.Submit(request)
	return view.TaskOf(&t), err
}

// idleAgent needs agentsMu. It reads the agent last, since a task
// gives it its conversation before it ends.
func (s *Service) idleAgent(id string) (Agent, error) {
	if _, err := s.agent(id); err != nil {
		return Agent{}, err
	}
	task, err := s.turns.Latest(turn.Query{Session: id, Unresolved: true})
	if err != nil {
		if turn.IgnoreNotFound(err) != nil {
			return Agent{}, err
		}
		return s.agent(id)
	}
	busy := errcode.AgentBusy.Errorf("the agent %s takes one task at a time, and its task %s is %s", id, task.OperationID, task.Status)
	if task.BlocksConversation() {
		busy.Next = errcode.HowToResolve
	}
	return Agent{}, busy
}

// Close frees an idle agent's place and its tab. The chat stays in the account.
func (s *Service) Close(id, requestKey string) (view.Agent, error) {
	var conversationID string
	closed, err := s.changeAgent(id, requestKey, "close", func(agent *Agent) error {
		idle, err := s.idleAgent(id)
		if err == nil && !agent.Closed {
			agent.Closed, conversationID = true, idle.ConversationID
		}
		return err
	})
	if err == nil && conversationID != "" {
		s.browser.Free(conversationID)
	}
	return closed, err
}

// Reopen makes an agent active again. Its next task opens the tab; nothing is sent.
func (s *Service) Reopen(id, requestKey string) (view.Agent, error) {
	return s.changeAgent(id, requestKey, "reopen", func(agent *Agent) error {
		if !agent.Closed {
			return nil
		}
		agent.Closed = false
		return s.checkRoomForAgent()
	})
}

func (s *Service) changeAgent(id, requestKey, action string, change func(*Agent) error) (view.Agent, error) {
	if err := s.checkAgentCall(requestKey); err != nil {
		return view.Agent{}, err
	}
	s.agentsMu.Lock()
	defer s.agentsMu.Unlock()
	agent, err := s.agent(id)
	if err != nil {
		return view.Agent{}, err
	}
	if mark := keyedID(requestKey, action); !slices.Contains(agent.Applied, mark) {
		if err := change(&agent); err != nil {
			return view.Agent{}, err
		}
		if requestKey != "" {
			agent.Applied = append(agent.Applied, mark)
		}
		if err := s.journal.SaveAgent(agent); err != nil {
			return view.Agent{}, err
		}
	}
	return s.viewAgent(agent, 1)
}
