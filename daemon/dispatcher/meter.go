package dispatcher

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/tools"
)

// bytesPerToken is a rule of thumb for English and JSON. We have no model's tokenizer.
const bytesPerToken = 4

var contextParts = []api.ContextPart{api.ContextInstructions, api.ContextTools, api.ContextSkills, api.ContextFraming, api.ContextResults}

// meter follows one process, to tell what it used and how much of that we caused.
// Runtimes report tokens but not requests, so those are inferred from events.
type meter struct {
	launch api.Launch
	// size is what each part has in the model's input now, and sent that summed over requests.
	size, sent map[api.ContextPart]int64
	// due is set while the model has input that it has not answered.
	due  bool
	ours map[string]bool // the calls of our tools that are running
}

func (t *turn) newMeter(launch agent.Launch) *meter {
	t.team.mu.Lock()
	settings := t.settings
	t.team.mu.Unlock()
	m := &meter{sent: map[api.ContextPart]int64{}, ours: map[string]bool{}, launch: api.Launch{
		ID: "l_" + strings.ToLower(rand.Text()[:10]), Agent: api.Ref{ID: settings.ID, Name: settings.Name}, Conversation: t.conversation.id,
		Runtime: launch.Runtime, Mode: launch.Mode, Started: time.Now().UTC(), Resumed: launch.Resume != "",
	}}
	m.size = map[api.ContextPart]int64{
		api.ContextInstructions: int64(len(launch.Instructions) - len(strings.TrimSpace(settings.Instructions))),
		api.ContextTools:        int64(tools.Size(caller{t.conversation}.Tools())),
	}
	for _, skill := range launch.Skills {
		m.size[api.ContextSkills] += int64(len(skill.Name) + len(skill.Description))
	}
	return m
}

// sentTurn takes the text that a runtime was given for a message.
func (m *meter) sentTurn(text string, message api.Message) {
	m.launch.Turns++
	m.size[api.ContextFraming] += int64(len(text) - len(message.Text))
	m.due = true
}

func (m *meter) observe(event api.AgentEvent) {
	switch event.Kind {
	case api.AgentText, api.AgentThinking:
		m.answered()
	case api.AgentToolCall:
		m.answered()
		m.launch.ToolCalls++
		// Each runtime puts a server's name before its tools' in a way of its own.
		if strings.Contains(event.Tool.Name, tools.ServerName) {
			m.ours[event.Tool.ID] = true
		}
	case api.AgentToolResult:
		if m.due = true; m.ours[event.Tool.ID] {
			m.size[api.ContextResults] += int64(len(event.Tool.Output))
			delete(m.ours, event.Tool.ID)
		}
	case api.AgentUsage:
		m.add(*event.Usage)
	}
}

func (m *meter) answered() {
	if m.due {
		m.due = false
		m.launch.Requests++
		for part, size := range m.size {
			m.sent[part] += size
		}
	}
}

func (m *meter) add(used api.TokenUsage) {
	i := slices.IndexFunc(m.launch.Usage, func(u api.TokenUsage) bool { return u.Model == used.Model })
	if i < 0 {
		m.launch.Usage = append(m.launch.Usage, used)
	} else {
		m.launch.Usage[i] = m.launch.Usage[i].Plus(used)
	}
}

// reading shares no memory with the meter.
func (m *meter) reading() api.Launch {
	launch := m.launch
	launch.Usage = append([]api.TokenUsage{}, launch.Usage...)
	for _, part := range contextParts {
		launch.Context = append(launch.Context, api.ContextCost{Part: part, Bytes: m.size[part], Tokens: m.sent[part] / bytesPerToken})
	}
	return launch
}

// measure has the journal follow the meter closely enough that a kill loses no tokens
// of the launch which the agent's totals have.
func (t *turn) measure(event api.AgentEvent) {
	if t.meter.observe(event); event.Kind == api.AgentUsage || event.Kind == api.AgentTurnEnd {
		t.team.book.PutLaunch(t.key, t.meter.reading())
	}
}
