package agent

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api"
)

// Host is a driver's side of a [Process]. Its methods may be called from any goroutine.
type Host struct {
	// Launch has a mode, an existing StateDir, and a model without its provider's name.
	Launch
	// Program has the owner's environment, with the profile's and the launch's variables.
	Program Program
	// Provider is nil if the runtime is to use its own account.
	Provider *Provider
	Shelf    Shelf
	Log      *slog.Logger

	info    Info
	scratch string
	process *Process
	allowed sync.Map // commands that were allowed for the session
}

// Context ends when the process does.
func (h *Host) Context() context.Context { return h.process.life }

// WriteFile keeps data, such as instructions or a secret, out of the arguments. Only
// the owner can read the file, and it goes when the process does.
func (h *Host) WriteFile(name string, data []byte) (path string, err error) {
	path = filepath.Join(h.scratch, name)
	return path, os.WriteFile(path, data, 0o600)
}

// Emit passes on an event, and waits if the reader is behind. Requests go through
// [Host.Ask], and the end of a turn is the return of [Session.Turn].
func (h *Host) Emit(event api.AgentEvent) { h.process.emit(event) }

// Text emits the next piece of the reply.
func (h *Host) Text(text string) { h.emitText(api.AgentText, text) }

// Thinking emits the next piece of reasoning.
func (h *Host) Thinking(text string) { h.emitText(api.AgentThinking, text) }

// Notice emits a sentence about the runtime.
func (h *Host) Notice(text string) { h.emitText(api.AgentNotice, text) }

func (h *Host) emitText(kind api.AgentEventKind, text string) {
	if text != "" {
		h.Emit(api.AgentEvent{Kind: kind, Text: text})
	}
}

// ToolCall emits the start of a tool call.
func (h *Host) ToolCall(call api.ToolCall) {
	h.Emit(api.AgentEvent{Kind: api.AgentToolCall, Tool: &call})
}

// ToolResult emits the end of one.
func (h *Host) ToolResult(id, output string, failed bool) {
	h.Emit(api.AgentEvent{Kind: api.AgentToolResult, Tool: &api.ToolCall{ID: id, Output: output, Failed: failed}})
}

// Usage emits tokens that no earlier event has counted.
func (h *Host) Usage(usage api.TokenUsage) {
	usage.Input, usage.Cached, usage.Output = max(usage.Input, 0), max(usage.Cached, 0), max(usage.Output, 0)
	if usage.Input > 0 || usage.Cached > 0 || usage.Output > 0 {
		h.Emit(api.AgentEvent{Kind: api.AgentUsage, Usage: &usage})
	}
}

// Alive says that the runtime is at work though there is nothing to emit.
func (h *Host) Alive() { h.process.heard() }

// Ask gives request an ID and waits for a person, so a driver calls it off its reading
// goroutine. If ctx or the turn ends first, or there is no turn, the decision is a
// denial. It grants a permission itself in the mode allow_all, and for the very command
// that was allowed for the session. The answers to questions come one for each.
func (h *Host) Ask(ctx context.Context, request api.AgentRequest) api.Decision {
	command := [...]string{request.Tool, request.Command, request.Input}
	if _, allowed := h.allowed.Load(command); request.Kind == api.RequestPermission && (allowed || h.Mode == api.ModeAllowAll) {
		return api.Decision{Verdict: api.AllowOnce}
	}
	request.ID = strings.ToLower(rand.Text()[:16])
	decision := h.process.ask(ctx, request)
	if decision.Verdict == api.AllowSession && request.Command != "" {
		h.allowed.Store(command, true)
	}
	answers := make([][]string, len(request.Questions))
	copy(answers, decision.Answers)
	decision.Answers = answers
	return decision
}

// LoginRequired is the error of a turn whose credentials were refused.
func (h *Host) LoginRequired() *Failure {
	if h.Provider != nil {
		return Failf(api.CodeLoginRequired, "the provider %s refused its key: correct it in the machine's profile, then send the message again", h.Provider.Name)
	}
	return Failf(api.CodeLoginRequired, "%s%s is not logged in, or its login has expired: on the machine, %s, then send the message again", noProvider(h.Model), h.info.Name, h.info.Login)
}

// ResumeFailed is the error of [Driver.Open] for a conversation that the runtime lacks.
func (h *Host) ResumeFailed(cause error) *Failure {
	return Failf(api.CodeResumeFailed, "%s cannot resume the conversation %s in %s: %v", h.info.Name, h.Resume, h.Dir, cause)
}

// WrongAPI is the error of [Driver.Open] for a provider that the runtime cannot speak to.
func (h *Host) WrongAPI(wanted ...string) *Failure {
	return Failf(api.CodeRuntimeConfig, "the provider %s speaks %s, and %s needs %s: choose another model or runtime", h.Provider.Name, h.Provider.API, h.info.Name, strings.Join(wanted, " or "))
}
