//go:build unix

package team

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

func text(values ...any) string { return string(must(json.Marshal(values))) }

// watch follows a person's stream from its start. What it returns gives the events up to
// the next that has some text in it.
func (s *site) watch(who person) (until func(mark string) string) {
	events := make(chan string, 1000)
	go func() {
		for event := range who.Events(s.ctx, "", 0) {
			events <- text(event)
		}
	}()
	until = func(mark string) (seen string) {
		s.Helper()
		s.eventually("an event has "+mark, func() bool {
			for len(events) > 0 && !strings.Contains(seen, mark) {
				seen += <-events
			}
			return strings.Contains(seen, mark)
		})
		return seen
	}
	until("ready")
	return until
}

func TestAGuestTalksToAnAgentAndSeesOnlyTheirOwn(t *testing.T) {
	s := start(t, "a.txt", "plain\n")
	s.hire("fixer")
	must(s.host.ChangeAgent(s.ctx, "fixer", api.AgentChange{Instructions: new("hush")}))
	approver := s.member("approver")
	must(s.host.OpenAgent(s.ctx, "fixer", api.Everyone, api.AccessTalk))
	must(s.host.OpenAgent(s.ctx, "fixer", "approver", api.AccessApprove))
	s.wantCode("BAD_REQUEST", errOf(s.host.OpenAgent(s.ctx, "fixer", api.Everyone, api.AccessApprove)))
	guest := s.member("guest") // who joins after the grant
	until, approvers := s.watch(guest), s.watch(approver)

	owners := s.say(s.host, "fixer", "hush")
	s.await(s.host, owners.Turns[0].ID, api.TurnCompleted)
	own := s.say(guest, "fixer", "/model other\n[[think reasons]] [[write a.txt edited]]")
	request := s.request(own.Turns[0].ID)
	approvers(request)
	must(approver.Decide(s.ctx, request, api.Decision{Verdict: api.AllowSession}))
	turn := s.await(guest, own.Turns[0].ID, api.TurnCompleted)
	if prompts := acptest.Prompts(t, s.laptop.home); prompts[0].Session == prompts[1].Session || !strings.Contains(prompts[1].Text, "Message from guest:\n> /model other\n> ") {
		t.Errorf("the runtime got %+v", prompts)
	}

	live, trajectory := until(`"changed":1`), must(guest.Trajectory(s.ctx, "fixer", client.TrajectoryPage{}))
	seen := live + text(trajectory, must(guest.Agents(s.ctx)), must(guest.Turns(s.ctx, "fixer", "", 0)), must(guest.SearchMessages(s.ctx, "hush", "", "", 0)))
	seen = strings.ReplaceAll(seen, "[[think reasons]] [[write a.txt edited]]", "")
	for _, secret := range []string{"hush", "reasons", "edited", owners.Conversation, `"path"`, request} {
		if strings.Contains(seen, secret) {
			t.Errorf("the guest saw %s in %s", secret, seen)
		}
	}
	if turn.Changed != 1 || !strings.Contains(text(trajectory), "wrote a.txt") || !strings.Contains(live, `"tool_call"`) {
		t.Errorf("the guest has %+v, %s and %s", turn, text(trajectory), live)
	}
	s.wantCode(api.CodeNotFound, errOf(guest.Trajectory(s.ctx, "fixer", client.TrajectoryPage{Turn: owners.Turns[0].ID})),
		errOf(s.host.Message(s.ctx, own.ID)), errOf(approver.Message(s.ctx, own.ID)), errOf(approver.Turn(s.ctx, turn.ID)))

	running := s.say(guest, "fixer", "[[hang]]").Turns[0].ID
	s.await(guest, running, api.TurnRunning)
	must(s.host.CloseAgent(s.ctx, "fixer", api.Everyone))
	s.await(guest, running, api.TurnInterrupted)
	until(`"removed":true`)
	s.wantCode(api.CodeForbidden, errOf(guest.Send(s.ctx, "fixer", api.NewMessage{Text: "more"}, "")))
	must(guest.Message(s.ctx, own.ID))
}

func TestAChainHasTheRightsOfWhoeverBeganIt(t *testing.T) {
	s := start(t, "a.txt", "plain\n")
	fixer, guest := s.hire("fixer"), s.member("guest")
	s.hire("deployer")
	must(s.host.OpenAgent(s.ctx, "fixer", "guest", api.AccessTalk))
	must(s.host.CreateChannel(s.ctx, api.NewChannel{Name: "team", Members: []string{"fixer", "deployer", "guest"}}))
	until, owners := s.watch(guest), s.watch(s.host)

	s.say(guest, "team", "@fixer [[say @]][[say deployer]]")
	until("@deployer was not asked")
	s.say(s.host, "team", "@fixer [[say @]][[say deployer]]")
	s.eventually("the owner's chain reaches the other agent", func() bool { return len(must(s.host.Turns(s.ctx, "deployer", "", 0)).Turns) == 1 })

	ownersTurn := s.say(s.host, "fixer", "hush [[hang]]").Turns[0].ID
	guestsTurn := s.say(guest, "fixer", "[[hang]]").Turns[0].ID
	inChannel := s.say(s.host, "team", "@fixer [[hang]]").Turns[0].ID
	s.await(s.host, inChannel, api.TurnRunning)
	agent := s.as(s.tokenOf(fixer, s.laptop))
	for turn, sees := range map[string]bool{ownersTurn: true, guestsTurn: false, "": false} {
		for _, route := range []string{"/messages?q=hush", "/conversations", "/conversations/" + fixer.Conversation + "/messages"} {
			status, body := s.call(agent, http.MethodGet, workspace+route, "", api.TurnHeader, turn)
			if (status == http.StatusOK && strings.Contains(body, fixer.Conversation)) != sees {
				t.Errorf("in the turn %q, %s gave %d %s", turn, route, status, body)
			}
		}
	}
	s.call(agent, http.MethodPost, workspace+"/conversations/team/messages", `{"text":"@deployer go"}`, api.TurnHeader, guestsTurn)
	until("@deployer was not asked")

	// A guest's instruction would end the owner's turn, which is ahead of it.
	stop := s.say(guest, "team", "@fixer /stop").Turns[0].ID
	s.await(guest, stop, api.TurnQueued)
	must(s.host.InterruptTurn(s.ctx, inChannel))
	until("echo: @fixer /stop")

	must(s.host.RemoveMember(s.ctx, "team", "guest"))
	until(`"left":true`)
	s.laptop.stop()
	owners(`"online":false`)
}

func TestAServerCannotNameAFileToResume(t *testing.T) {
	s := start(t, "a.txt", "plain\n")
	_, err := s.host.CreateAgent(s.ctx, api.NewAgent{Name: "fixer", Machine: "laptop", Runtime: "scripted", Resume: s.app.Join("a.txt")})
	if err == nil || !strings.Contains(err.Error(), "not a path") {
		t.Errorf("got %v", err)
	}
}
