package codex

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/jsonrpc"
)

// notification has the parameters of every notification that is read.
type notification struct {
	ThreadID, ItemID, Delta, ToModel, Summary string
	RequestID                                 json.RawMessage
	SummaryIndex                              int
	Item                                      item
	Turn                                      struct{ Error *turnError }
	Error                                     turnError
	WillRetry                                 bool
	TokenUsage                                struct{ Total, Last tokens }
}

// tokens counts cached input as part of the input.
type tokens struct{ InputTokens, CachedInputTokens, OutputTokens int64 }

func (t tokens) usage(model string) api.TokenUsage {
	return api.TokenUsage{Model: model, Input: t.InputTokens - t.CachedInputTokens, Cached: t.CachedInputTokens, Output: t.OutputTokens}
}

func (s *session) onMessage(conn jsonrpc.Conn, m jsonrpc.Message) {
	if m.ID != nil {
		s.onRequest(conn, m)
		return
	}
	var n notification
	_ = json.Unmarshal(m.Params, &n) // A field of another type is left empty.
	// A subagent's tools and tokens count, but its words are not the reply.
	ours := n.ThreadID == s.ID()
	switch m.Method {
	case "item/started":
		if call, ok := n.Item.call(); ok {
			s.items[call.ID] = n.Item
			s.host.ToolCall(call)
		}
	case "item/completed":
		s.onItem(n.Item, ours)
	case "thread/tokenUsage/updated":
		s.count(n)
	case "configWarning":
		// The others would repeat at each start, and change nothing for the agent.
		if strings.Contains(n.Summary, "trust") {
			s.host.Notice(n.Summary)
		}
	case "serverRequest/resolved":
		s.asking.Withdraw(string(n.RequestID))
	default:
		if ours {
			s.onThread(m.Method, n)
		}
	}
}

func (s *session) onThread(method string, n notification) {
	switch method {
	case "item/agentMessage/delta":
		s.streamed[n.ItemID] = true
		s.host.Text(n.Delta)
	case "item/reasoning/summaryTextDelta", "item/reasoning/textDelta":
		s.host.Thinking(n.Delta)
	case "item/reasoning/summaryPartAdded":
		if n.SummaryIndex > 0 {
			s.host.Thinking("\n\n")
		}
	case "model/rerouted":
		s.host.Notice("The provider answers with " + n.ToModel + " instead.")
	case "error":
		if n.Error.unauthorized() {
			s.finish(s.host.LoginRequired())
		} else if n.WillRetry {
			s.host.Notice(strings.TrimSpace("The model did not answer, so codex tries again. " + n.Error.Message + " " + n.Error.AdditionalDetails))
		}
	case "turn/started":
		s.begin()
	case "turn/completed":
		clear(s.streamed)
		s.mu.Lock()
		for _, it := range s.items {
			if it.ProcessID != "" && s.run != nil {
				s.run.commands = append(s.run.commands, it.ProcessID)
			}
		}
		s.mu.Unlock()
		clear(s.items)
		s.finish(s.failure(n.Turn.Error))
	}
}

// count takes the difference of running totals. A resumed thread's total includes earlier
// processes, and is told again before the first turn.
func (s *session) count(n notification) {
	s.mu.Lock()
	model, running := s.model, s.run != nil && s.run.started
	s.mu.Unlock()
	total, used := n.TokenUsage.Total.usage(model), n.TokenUsage.Last.usage(model)
	if earlier, ok := s.counted[n.ThreadID]; ok {
		used = total.Since(earlier)
	}
	if s.counted[n.ThreadID] = total; running {
		s.host.Usage(used)
	}
}

func (s *session) onItem(it item, ours bool) {
	if _, ok := s.items[it.ID]; ok {
		delete(s.items, it.ID)
		s.host.ToolResult(it.ID, it.output(), it.Status == "failed" || it.Status == "declined")
		return
	}
	switch {
	case !ours:
	case it.Type == "agentMessage" && !s.streamed[it.ID]:
		s.host.Text(it.Text)
	case it.Type == "contextCompaction":
		s.host.Notice("The conversation was summarised to make room.")
	case it.Type == "plan":
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.run != nil {
			s.run.plan = it.Text
		}
	}
}

// item is a step of a turn, with the fields of every type that is read.
type item struct {
	Type, ID, Status, Text               string
	Command, ProcessID, AggregatedOutput string
	Server, Tool                         string
	Query, Path, Prompt                  string
	Arguments                            json.RawMessage
	Changes                              []change
	Result                               struct{ Content []struct{ Text string } }
	Error                                struct{ Message string }
}

type change struct {
	Path string
	Kind struct {
		Type     string
		MovePath string `json:"move_path"`
	}
	// Diff is hunks for an update, and otherwise the file's text.
	Diff string
}

func (it item) call() (call api.ToolCall, isTool bool) {
	call = api.ToolCall{ID: it.ID, Input: string(it.Arguments)}
	switch it.Type {
	case "commandExecution":
		call.Name, call.Title, call.Input = "shell", it.Command, encode(object{"command": it.Command})
	case "fileChange":
		call.Name, call.Title, call.Input = "apply_patch", strings.Join(it.paths(), ", "), encode(object{"diff": it.diff()})
	case "mcpToolCall":
		call.Name = "mcp__" + it.Server + "__" + it.Tool
	case "webSearch", "imageView", "imageGeneration", "collabAgentToolCall", "sleep":
		call.Name, call.Title = cmp.Or(it.Tool, it.Type), cmp.Or(it.Query, it.Path, it.Prompt)
	}
	return call, call.Name != ""
}

func (it item) output() string {
	var texts []string
	for _, part := range it.Result.Content {
		texts = append(texts, part.Text)
	}
	return cmp.Or(it.AggregatedOutput, it.Error.Message, strings.Join(texts, "\n"))
}

func (it item) paths() (paths []string) {
	for _, c := range it.Changes {
		if paths = append(paths, c.Path); c.Kind.MovePath != "" {
			paths = append(paths, c.Kind.MovePath)
		}
	}
	return paths
}

func (it item) diff() string {
	var patch strings.Builder
	for _, c := range it.Changes {
		switch c.Kind.Type {
		case "add":
			patch.WriteString(agent.Diff(c.Path, "", c.Diff))
		case "delete":
			patch.WriteString(agent.Diff(c.Path, c.Diff, ""))
		default:
			patch.WriteString("--- " + c.Path + "\n+++ " + cmp.Or(c.Kind.MovePath, c.Path) + "\n" + strings.TrimSuffix(c.Diff, "\n") + "\n")
		}
	}
	return patch.String()
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // People read this.
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
