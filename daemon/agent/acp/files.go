package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/jsonrpc"
)

// serveFile reads and writes for Kimi. In a git repository Kimi edits without asking,
// in each of its modes. But it lets a client do its writing, and that is where we ask.
func (s *session) serveFile(method string, params json.RawMessage) (any, error) {
	var p struct{ Path, Content string }
	if err := json.Unmarshal(params, &p); err != nil {
		return nil, err
	}
	old, err := readText(p.Path)
	if method == sdk.ClientMethodFsReadTextFile {
		return object{"content": old}, err
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	if !s.isKimiNote(p.Path) {
		request := api.AgentRequest{Tool: "Write", Title: p.Path, Diff: agent.Diff(p.Path, old, p.Content)}
		if decision := s.gate.Edit(s.host.Context(), request, p.Path); !decision.Allowed() {
			return nil, errors.New(agent.DeniedText(decision))
		}
	}
	// The person may have taken hours, and Kimi has read the file before that.
	if now, _ := readText(p.Path); now != old {
		return nil, fmt.Errorf("%s has changed in the meantime: read it again", p.Path)
	}
	if err := os.MkdirAll(filepath.Dir(p.Path), 0o777); err != nil {
		return nil, err
	}
	return object{}, os.WriteFile(p.Path, []byte(p.Content), 0o666)
}

// kimiNotes are the files, below Kimi's home, that it keeps for a session and that are
// only ever read: plans, and output that was too long for the model.
var kimiNotes = regexp.MustCompile(`^sessions/[^/]+/[^/]+/agents/[^/]+/[^/]+/.+\.(md|txt|log)$`)

func (s *session) isKimiNote(path string) bool {
	rel, err := filepath.Rel(s.kimiHome, path)
	return err == nil && !strings.Contains(path, "..") && kimiNotes.MatchString(filepath.ToSlash(rel))
}

// readText refuses what JSON would garble, so that no edit writes it back spoiled.
func readText(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > agent.MaxLine:
		return "", fmt.Errorf("%s is not a regular file of at most %d MiB: use a command for it", path, agent.MaxLine>>20)
	}
	text, err := os.ReadFile(path)
	if err == nil && !utf8.Valid(text) {
		return "", fmt.Errorf("%s is not UTF-8 text: use a command for it", path)
	}
	return string(text), err
}

func refusal(err error) jsonrpc.Error {
	const codeNotFound, codeOther = -32002, -32603
	if errors.Is(err, os.ErrNotExist) {
		return jsonrpc.Error{Code: codeNotFound, Message: err.Error()}
	}
	return jsonrpc.Error{Code: codeOther, Message: err.Error()}
}
