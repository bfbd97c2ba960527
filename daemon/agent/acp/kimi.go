package acp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// Kimi drives Kimi Code.
type Kimi struct{}

// Info implements [agent.Driver].
func (Kimi) Info() agent.Info {
	return agent.Info{
		Name:       "kimi",
		Program:    "kimi",
		MinVersion: "2.11.0",
		Install:    `run "npm install -g @moonshot-ai/kimi-code"`,
		Login:      `run "kimi login"`,
	}
}

// Login implements [agent.Driver]. Logging in to Kimi adds a provider.
func (Kimi) Login(ctx context.Context, program agent.Program) api.LoginState {
	output, err := program.Output(ctx, "provider", "list", "--json")
	var config struct{ Providers map[string]struct{} }
	switch {
	case program.Env.Get("KIMI_MODEL_API_KEY") != "":
		return api.LoggedIn
	case err != nil || json.Unmarshal(output, &config) != nil:
		return api.LoginUnknown
	case len(config.Providers) == 0:
		return api.LoggedOut
	}
	return api.LoggedIn
}

// kimiEnvModel is Kimi's name for the model that its environment describes.
const kimiEnvModel = "__kimi_env_model__"

// Open implements [agent.Driver].
func (Kimi) Open(ctx context.Context, host *agent.Host) (agent.Session, error) {
	env, model := host.Program.Env, host.Model
	if p := host.Provider; p != nil {
		kind, ok := map[string]string{agent.OpenAIChat: "openai", agent.AnthropicMessages: "anthropic"}[p.API]
		if !ok {
			return nil, host.WrongAPI(agent.OpenAIChat, agent.AnthropicMessages)
		}
		env = env.With("KIMI_MODEL_NAME="+model, "KIMI_MODEL_PROVIDER_TYPE="+kind, "KIMI_MODEL_BASE_URL="+p.URL, "KIMI_MODEL_API_KEY="+p.Key)
		model = kimiEnvModel
	}
	s := &kimiSession{
		session:  newSession(host),
		envModel: env.Get("KIMI_MODEL_NAME"),
		counted:  map[string]int64{},
	}
	s.kimiHome = cmp.Or(env.Get("KIMI_CODE_HOME"), filepath.Join(env.Home(), ".kimi-code"))
	if err := s.open(ctx, agent.Command{Args: []string{"acp"}, Env: env}, model); err != nil {
		return nil, err
	}
	s.countUsage() // Earlier turns' usage comes outside a turn, and is dropped.
	return s, nil
}

// completeKimiRequest fills in what Kimi leaves out of a permission request. Its title
// is the tool's name, and the arguments are only in the content that was streamed.
func (s *session) completeKimiRequest(u *toolUpdate) {
	u.Name = u.Title
	if t := s.tools[u.ToolCallID]; t != nil && t.RawInput == nil && json.Valid([]byte(t.Content.text())) {
		u.RawInput = []byte(t.Content.text())
	}
	if len(u.Content) == 0 {
		return
	}
	switch u.Name {
	case "Write", "Edit":
		u.Kind = sdk.ToolKindEdit
	case "ExitPlanMode":
		u.Kind, u.Content = sdk.ToolKindSwitchMode, u.Content[:1]
	case "Bash":
		u.Kind = sdk.ToolKindExecute
		if u.RawInput == nil { // A subagent's calls are not streamed.
			u.RawInput, _ = json.Marshal(object{"command": u.Content[:1].text()})
		}
	}
}

// kimiSession takes usage from Kimi's logs of the session, one for each subagent. Over
// the protocol Kimi tells only how full its context is.
type kimiSession struct {
	*session
	envModel string
	counted  map[string]int64 // how far each log has been read
	logged   bool             // the end of this turn is in the main log
}

func (s *kimiSession) Turn(ctx context.Context, prompt string) error {
	s.countUsage()
	s.logged = false
	err := s.session.Turn(ctx, prompt)
	// The log lags behind the answer. A slash command or a prompt that was not taken
	// never gets there.
	limit, cancel := context.WithTimeout(s.host.Context(), 2*time.Second)
	defer cancel()
	for s.countUsage(); !s.logged && limit.Err() == nil; s.countUsage() {
		time.Sleep(5 * time.Millisecond)
	}
	return err
}

func (s *kimiSession) countUsage() {
	logs, _ := fs.Glob(os.DirFS(s.kimiHome), "sessions/*/"+s.id+"/agents/*/wire.jsonl")
	for _, log := range logs {
		if err := s.countLog(filepath.Join(s.kimiHome, log)); err != nil {
			s.host.Log.Warn("usage could not be read", "error", err)
		}
	}
}

func (s *kimiSession) countLog(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(s.counted[path], io.SeekStart); err != nil {
		return err
	}
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadBytes('\n')
		if err == io.EOF { // Half a line is left for the next turn.
			return nil
		} else if err != nil {
			return err
		}
		s.counted[path] += int64(len(line))
		var record struct {
			Type, AgentID, Model string
			Usage                struct{ InputOther, InputCacheCreation, InputCacheRead, Output int64 }
		}
		_ = json.Unmarshal(line, &record)
		s.logged = s.logged || record.Type == "turn.ended" && record.AgentID == "main"
		if record.Type != "usage.record" {
			continue
		}
		if record.Model == kimiEnvModel {
			record.Model = s.envModel
		}
		used := record.Usage
		s.host.Usage(api.TokenUsage{Model: record.Model, Input: used.InputOther + used.InputCacheCreation, Cached: used.InputCacheRead, Output: used.Output})
	}
}
