//go:build unix

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

func scriptedSite(t *testing.T) *site {
	s := newSite(t)
	s.laptop.Config.Flags = []string{"--carrier", "websocket"} // whose end the server sees at once
	s.check(s.laptop.AddRuntimes(map[string][]string{"scripted": acptest.Command(s.acp)}))
	s.start()
	s.run(0, "agent", "create", "fixer", "--runtime", "scripted", "--folder", "app")
	return s
}

func TestWaitingMissesNoOutputWhileTheServerIsDown(t *testing.T) {
	s := scriptedSite(t)
	gate := filepath.Join(s.dir, "gate")
	waiting := s.begin("send", "fixer", "[[say begun ]][[wait "+gate+"]][[stream 500]][[run make]]", "--wait")
	waiting.prints("begun")
	s.server.Kill()
	waiting.prints("reconnecting")
	s.check(os.WriteFile(gate, nil, 0o600))
	s.check(s.server.Start(s.ctx))
	request := waiting.prints(`no terminal.*\n  agentteam approve (\w+)`)

	// The request outlives another restart, and is answered after it.
	s.server.Kill()
	s.check(s.server.Start(s.ctx))
	s.run(0, "approve", request)
	var stream strings.Builder
	for i := range 500 {
		fmt.Fprint(&stream, i, " ")
	}
	output := waiting.exits(0)
	if output.has("^"+stream.String()+"$", "^ran make$"); strings.Count(output.text, "begun") != 1 {
		t.Error("output was repeated")
	}
}

func TestMessagesWaitForAnOfflineMachine(t *testing.T) {
	s := scriptedSite(t)
	s.run(0, "send", "fixer", "early", "--wait")
	s.check(s.laptop.Stop())
	s.check(s.laptop.Await(s.ctx, func(m api.Machine) bool { return !m.Online }))
	s.run(0, "watch", "fixer").has("out of reach", "^echo: early$")

	s.run(0, "send", "fixer", "first").has("laptop is offline")
	regretted := s.begin("send", "fixer", "second", "--wait")
	s.run(0, "withdraw", regretted.prints(`agentteam withdraw (\w+)\n`)).has("^Withdrawn")
	regretted.exits(2)
	last := s.begin("send", "fixer", "third", "--wait")
	last.prints("offline")
	s.run(0, "history", "fixer").has(`first\n\[fixer: waiting\]`)

	s.start()
	last.exits(0).has("^echo: third$")
	s.run(0, "history", "fixer").has(`(?s)echo: first.*echo: third`)
	if prompts := acptest.Prompts(t, s.acp); len(prompts) != 3 {
		t.Errorf("the runtime got %+v", prompts)
	}
}
