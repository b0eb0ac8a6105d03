package bridge

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

const (
	agentPrefix   = "agent-"
	maxAgentName  = 100
	maxRequestKey = 256
)

// Refusals of web agents.
var (
	CodeAgentBusy   = define("agent_busy", ClassConflict, "Wait for that task with web_agent_wait, or cancel it.")
	CodeAgentClosed = define("agent_closed", ClassConflict, "Reopen it with web_agent_reopen.")
	CodeAgentLimit  = define("agent_limit", ClassConflict, "Close an agent that is done, or raise max_agents.")
)

// Agent is a conversation with standing choices. Its tasks are the turns whose
// Session is its id. Its JSON form is the stored format.
type Agent struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Role    string    `json:"role,omitempty"`
	Options Options   `json:"options"`
	Created time.Time `json:"created"`
	Closed  bool      `json:"closed,omitempty"`
	// Applied identifies the keyed closes and reopens so far, so that a late repeat undoes nothing.
	Applied []string `json:"applied,omitempty"`
	// ConversationID is set by the journal, in the same write as its latest task's.
	ConversationID string `json:"-"`
}

// AgentJournal stores agents.
type AgentJournal interface {
	SaveAgent(Agent) error
	// Agents returns those that match, the active first, and then the newest.
	Agents(AgentQuery) ([]Agent, error)
}

// AgentQuery selects agents by every field that is set.
type AgentQuery struct {
	ID     string
	Active bool
	Limit  int
}

// AgentSpec asks for an agent, in the form that every transport takes.
type AgentSpec struct {
	Name       string `json:"name" jsonschema:"A short label, such as reviewer"`
	Role       string `json:"role,omitempty" jsonschema:"Instructions typed above its first message only"`
	Model      string `json:"model,omitempty" jsonschema:"An id from list_models. auto leaves the picker alone"`
	Effort     string `json:"reasoning_effort,omitempty" jsonschema:"instant, low, medium, high, xhigh or pro"`
	Project    string `json:"project_id,omitempty" jsonschema:"The project for its conversation, by id or name"`
	RequestKey string `json:"requestKey,omitempty" jsonschema:"Your own key. Repeating the call with it returns the same agent"`
}

// CreateAgent stores an agent. Nothing is opened or sent until its first task.
func (b *Bridge) CreateAgent(spec AgentSpec) (AgentView, error) {
	if b.config.ReadOnly {
		return AgentView{}, CodePermissionDenied.Errorf("an agent could not send, because W2A_READ_ONLY is set")
	}
	agent := Agent{
		ID: agentPrefix + keyedID(spec.RequestKey), Name: spec.Name, Role: spec.Role, Created: time.Now(),
		Options: Options{Model: spec.Model, Effort: spec.Effort, Project: spec.Project},
	}
	if err := cmp.Or(b.checkAgentCall(spec.RequestKey), agent.validate()); err != nil {
		return AgentView{}, err
	}
	b.staffing.Lock()
	defer b.staffing.Unlock()
	earlier, err := b.agent(agent.ID)
	switch {
	case err == nil && earlier.spec() != agent.spec():
		return AgentView{}, CodeKeyConflict.Errorf("requestKey %q created the agent %s, with other choices", spec.RequestKey, agent.ID)
	case err == nil:
		return b.viewAgent(earlier, 1)
	case !CodeNotFound.Is(err):
		return AgentView{}, err
	}
	if err := b.checkRoomForAgent(); err != nil {
		return AgentView{}, err
	}
	if err := b.journal.SaveAgent(agent); err != nil {
		return AgentView{}, err
	}
	return b.viewAgent(agent, 1)
}

// keyedID is the same for the same key in the same scope, and new each time with no key.
func keyedID(requestKey string, scope ...string) string {
	return digest(append(scope, cmp.Or(requestKey, uuid.NewString()))...)[:16]
}

func (a *Agent) spec() AgentSpec {
	return AgentSpec{Name: a.Name, Role: a.Role, Model: a.Options.Model, Effort: a.Options.Effort, Project: a.Options.Project}
}

func (a *Agent) validate() error {
	switch {
	case strings.TrimSpace(a.Name) == "" || utf8.RuneCountInString(a.Name) > maxAgentName || strings.ContainsFunc(a.Name, unicode.IsControl):
		return Invalid("name", "name must be one line of 1 to %d characters", maxAgentName)
	case checkTypable(a.Role) != nil:
		return Invalid("role", "role must be UTF-8 with no NUL character")
	}
	return a.Options.validate()
}

func (b *Bridge) checkAgentCall(requestKey string) error {
	switch {
	case !b.config.EnableAgents:
		return CodePermissionDenied.Errorf("web agents are off; W2A_ENABLE_AGENTS=1 turns them on")
	case len(requestKey) > maxRequestKey:
		return Invalid("requestKey", "requestKey may have up to %d bytes", maxRequestKey)
	}
	return nil
}

func (b *Bridge) checkRoomForAgent() error {
	active, err := b.journal.Agents(AgentQuery{Active: true})
	if err == nil && len(active) >= b.config.MaxAgents {
		return CodeAgentLimit.Errorf("%d agents are active, and the limit is %d; web_agent_status lists them", len(active), b.config.MaxAgents)
	}
	return err
}

func (b *Bridge) agent(id string) (Agent, error) {
	if id == "" {
		return Agent{}, Invalid("agentId", "agentId is empty")
	}
	agents, err := b.journal.Agents(AgentQuery{ID: id})
	if err != nil {
		return Agent{}, err
	}
	if len(agents) == 0 {
		return Agent{}, CodeNotFound.Errorf("there is no agent with the agentId %.80q", id)
	}
	return agents[0], nil
}

// AgentTask is one message for an agent.
type AgentTask struct {
	AgentID, Message, RequestKey string
	// Files are ids that AddFile gave.
	Files []string
}

// SendToAgent submits an agent's next turn, or returns the one that the key repeats.
func (b *Bridge) SendToAgent(task AgentTask) (TaskView, error) {
	if err := b.checkAgentCall(task.RequestKey); err != nil {
		return TaskView{}, err
	}
	// Not the request itself, which changes once the agent has a conversation.
	identity, err := json.Marshal([]any{task.AgentID, task.Message, append([]string{}, task.Files...)})
	if err != nil {
		return TaskView{}, err
	}
	request := Request{
		Message: task.Message, Key: "task-" + keyedID(task.RequestKey, task.AgentID), Identity: string(identity),
		Session: task.AgentID, Confirmed: true,
	}

	b.staffing.Lock()
	defer b.staffing.Unlock()
	earlier, err := b.latest(TurnQuery{OperationID: request.Key})
	switch {
	case ignoreNoTurn(err) != nil:
		return TaskView{}, err
	case err == nil && earlier.Digest != digest(request.Identity):
		conflict := CodeKeyConflict.Errorf("requestKey %q was used for another message to this agent", task.RequestKey)
		conflict.OperationID = earlier.OperationID
		return TaskView{}, conflict
	case err == nil && (earlier.Status != Failed || earlier.Sent != SentNo):
		return earlier.Task(), nil
	}
	agent, err := b.idleAgent(task.AgentID)
	if err != nil {
		return TaskView{}, err
	}
	if agent.Closed {
		return TaskView{}, CodeAgentClosed.Errorf("the agent %s is closed", agent.ID)
	}
	request.ConversationID, request.Options = agent.ConversationID, agent.Options
	request.Options.Files = task.Files
	if agent.ConversationID == "" {
		// No message of its has begun a conversation yet, whatever was tried.
		request.System = agent.Role
	} else {
		request.Options.Project = ""
	}
	turn, err := b.Submit(request)
	return turn.Task(), err
}

// idleAgent needs the staffing lock. It reads the agent last, since a task
// gives it its conversation before it ends.
func (b *Bridge) idleAgent(id string) (Agent, error) {
	if _, err := b.agent(id); err != nil {
		return Agent{}, err
	}
	task, err := b.latest(TurnQuery{Session: id, Unsettled: true})
	if err != nil {
		if ignoreNoTurn(err) != nil {
			return Agent{}, err
		}
		return b.agent(id)
	}
	busy := CodeAgentBusy.Errorf("the agent %s takes one task at a time, and its task %s is %s", id, task.OperationID, task.Status)
	if task.Holds() {
		busy.Next = howToSettle
	}
	return Agent{}, busy
}

// CloseAgent frees an idle agent's place and its tab. The chat stays in the account.
func (b *Bridge) CloseAgent(id, requestKey string) (AgentView, error) {
	return b.changeAgent(id, requestKey, "close", func(agent *Agent) error {
		idle, err := b.idleAgent(id)
		if err == nil && !agent.Closed {
			agent.Closed = true
			b.browser.Free(idle.ConversationID)
		}
		return err
	})
}

// ReopenAgent makes an agent active again. Its next task opens the tab; nothing is sent.
func (b *Bridge) ReopenAgent(id, requestKey string) (AgentView, error) {
	return b.changeAgent(id, requestKey, "reopen", func(agent *Agent) error {
		if !agent.Closed {
			return nil
		}
		agent.Closed = false
		return b.checkRoomForAgent()
	})
}

func (b *Bridge) changeAgent(id, requestKey, action string, change func(*Agent) error) (AgentView, error) {
	if err := b.checkAgentCall(requestKey); err != nil {
		return AgentView{}, err
	}
	b.staffing.Lock()
	defer b.staffing.Unlock()
	agent, err := b.agent(id)
	if err != nil {
		return AgentView{}, err
	}
	if mark := keyedID(requestKey, action); !slices.Contains(agent.Applied, mark) {
		if err := change(&agent); err != nil {
			return AgentView{}, err
		}
		if requestKey != "" {
			agent.Applied = append(agent.Applied, mark)
		}
		if err := b.journal.SaveAgent(agent); err != nil {
			return AgentView{}, err
		}
	}
	return b.viewAgent(agent, 1)
}
