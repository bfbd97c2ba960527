//go:build unix

package agents

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

var seed = flag.Uint64("seed", 1, "chooses the messages, the faults and their moments")

const (
	messages = 1000
	// inFlight bounds the messages whose turns have not ended, so that faults meet
	// messages at every stage, and not only a long queue on the machine.
	inFlight   = 12
	faultEvery = 40
	// doomed is a message whose turn is sure to be running at a kill.
	doomed = messages / 2
)

var agentNames = []string{"one", "two", "three"}

func TestAThousandMessagesThroughFaults(t *testing.T) {
	s := newSite(t)
	s.check(s.laptop.AddRuntimes(map[string][]string{"scripted": acptest.Command(s.acp)}))
	s.start()
	for _, name := range agentNames {
		must(s.api.CreateAgent(s.ctx, api.NewAgent{Name: name, Machine: "laptop", Runtime: "scripted"}))
	}

	ctx, cancel := context.WithCancel(s.ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer cancel()
	room, sent := make(chan struct{}, inFlight), make(chan int, messages)
	listening, ended := make(chan struct{}), make(chan struct{})
	tasks.Go(func() {
		defer close(ended)
		s.followTurns(ctx, listening, room)
	})
	<-listening
	var want map[string][]int
	tasks.Go(func() {
		defer close(sent)
		want = s.sendAll(ctx, room, sent)
	})
	kills := s.injectFaults(sent)
	if <-ended; s.ctx.Err() != nil {
		for _, name := range agentNames {
			page, _ := s.api.Turns(t.Context(), name, "", inFlight)
			t.Logf("%+v", slices.DeleteFunc(page.Turns, func(turn api.Turn) bool { return turn.Status.Ended() }))
		}
		t.Fatal("some turns never ended")
	}

	prompted := map[int]int{} // by message: its place among all prompts
	for i, prompt := range acptest.Prompts(t, s.acp) {
		n := numberOf(prompt.Text)
		if _, again := prompted[n]; again {
			t.Errorf("message %d started two turns", n)
		}
		prompted[n] = i
	}
	for _, name := range agentNames {
		cut := s.checkConversation(name, want[name], prompted)
		if t.Logf("%s: %d messages, %d cut", name, len(want[name]), len(cut)); len(cut) > kills {
			t.Errorf("%d kills cut %d turns of %s", kills, len(cut), name)
		}
		// The commands page through all of it.
		listed := func(args ...string) string {
			return string(must(s.command(append(args, name, "-n", "5000")...).Output()))
		}
		history, found, turns := listed("history"), listed("history", "--search", "say"), listed("turns")
		for what, n := range map[string]int{"history": strings.Count(history, "[[say"), "search": strings.Count(found, "[[say"), "turns": strings.Count(turns, "turn_")} {
			if n != len(want[name]) {
				t.Errorf("%s of %s shows %d messages", what, name, n)
			}
		}
		if slices.Contains(want[name], doomed) && !slices.Contains(cut, doomed) {
			t.Error("the turn that was running at a kill is not reported as cut")
		}
	}
}

var numbered = regexp.MustCompile(`\[\[say done (\d+)\]\]\s*\z`)

// numberOf reads the end of a prompt, since a recap at its start may quote other messages.
func numberOf(text string) int { return must(strconv.Atoi(numbered.FindStringSubmatch(text)[1])) }

// sendAll returns the numbers of each agent's messages. It sends some twice, as a
// client does that has lost an answer.
func (s *site) sendAll(ctx context.Context, room chan<- struct{}, sent chan<- int) map[string][]int {
	random, order := rand.New(rand.NewPCG(*seed, 1)), map[string][]int{}
	for n := range messages {
		agent := agentNames[random.IntN(len(agentNames))]
		steps := []string{"[[run it]]", "[[sleep 10ms]]", "", "", "", "", "", ""}[random.IntN(8)]
		if n == doomed {
			steps = "[[hang]]"
		}
		select {
		case room <- struct{}{}:
		case <-ctx.Done():
			return order
		}
		for range 1 + random.IntN(10)/9 {
			s.insist(ctx, func(ctx context.Context) error {
				_, err := s.api.Send(ctx, agent, api.NewMessage{Text: fmt.Sprintf("%s[[say done %d]]", steps, n)}, strconv.Itoa(n))
				return err
			})
		}
		order[agent] = append(order[agent], n)
		sent <- n
	}
	return order
}

// insist repeats a call until it works. A request that a kill has closed needs no answer.
func (s *site) insist(ctx context.Context, call func(context.Context) error) {
	err := rig.Await(ctx, func(ctx context.Context) error {
		err := call(ctx)
		if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == api.CodeTooLate {
			return nil
		}
		return err
	})
	if err != nil {
		s.t.Error(err)
	}
}

// followTurns grants requests and makes room for messages, until one event stream,
// resumed by its cursor, has shown each turn end once.
func (s *site) followTurns(ctx context.Context, listening chan<- struct{}, room <-chan struct{}) {
	ready := sync.OnceFunc(func() { close(listening) })
	defer ready()
	ended := map[string]bool{}
	for event := range s.api.Events(ctx, "", client.FromNow) {
		switch ready(); {
		case event.Approval != nil && event.Approval.Status == api.ApprovalOpen:
			s.insist(ctx, func(ctx context.Context) error {
				_, err := s.api.Decide(ctx, event.Approval.ID, api.Decision{Verdict: api.AllowOnce})
				return err
			})
		case event.Turn == nil:
		case ended[event.Turn.Message]:
			s.t.Errorf("after its end, a message had this turn: %+v", event.Turn)
		case event.Turn.Status.Ended():
			<-room
			s.stalled.Reset(patience)
			if ended[event.Turn.Message] = true; len(ended) == messages {
				return
			}
		}
	}
}

// injectFaults deals the faults out in rounds, so that every seed has as many of each.
func (s *site) injectFaults(sent <-chan int) (kills int) {
	killDaemon := func() {
		kills++
		s.laptop.Kill()
		s.laptop.Config.Flags = []string{"--carrier", []string{"quic", "websocket", "http2"}[kills%3]}
		s.check(s.laptop.Start())
	}
	faults := []func(){
		s.relay.Cut,
		killDaemon,
		func() { s.server.Kill(); s.check(s.server.Start(s.ctx)) },
		func() { _ = s.server.Stop(); s.check(s.server.Start(s.ctx)) },
		func() { s.relay.Cut(); killDaemon() },
	}
	random := rand.New(rand.NewPCG(*seed, 2))
	var round []int
	next := random.IntN(faultEvery)
	for n := range sent {
		if n == doomed {
			s.awaitDoomed()
			killDaemon()
		}
		if n < next {
			continue
		}
		if len(round) == 0 {
			round = random.Perm(len(faults))
		}
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		s.t.Logf("fault %d at message %d", round[0], n)
		faults[round[0]]()
		round, next = round[1:], n+faultEvery/2+random.IntN(faultEvery)
	}
	return kills
}

// awaitDoomed waits until that message's turn runs, or an earlier kill has already cut it.
func (s *site) awaitDoomed() {
	s.check(rig.Await(s.ctx, func(ctx context.Context) error {
		found, err := s.api.SearchMessages(ctx, "hang", "", "", 1)
		if err != nil || len(found.Messages) == 0 {
			return errors.Join(err, errors.New("no message hangs"))
		}
		message, err := s.api.Message(ctx, found.Messages[0].ID)
		if err == nil && message.Turns[0].Started.IsZero() && !message.Turns[0].Status.Ended() {
			return errors.New("its turn has not started")
		}
		return err
	}))
}

// checkConversation holds what the server stored against what was sent and what the
// runtime saw. It returns the messages whose turns were cut.
func (s *site) checkConversation(agent string, want []int, prompted map[int]int) (cut []int) {
	var asked []api.Message
	said := map[api.MemberKind]map[string]string{api.MemberAgent: {}, api.MemberServer: {}} // by turn
	for page, after := (api.History{More: true}), int64(0); page.More; {
		page = must(s.api.History(s.ctx, agent, client.Page{Forward: true, After: after}))
		for _, message := range page.Messages {
			if after = message.Seq; message.Author.Kind == api.MemberPerson {
				asked = append(asked, message)
			} else {
				said[message.Author.Kind][message.Turn] += message.Text
			}
		}
	}
	var got, places []int
	var lastEnd time.Time
	for _, message := range asked {
		n := numberOf(message.Text)
		place, ran := prompted[n]
		if got = append(got, n); ran {
			places = append(places, place)
		}
		if len(message.Turns) != 1 {
			s.t.Fatalf("message %d has %d turns", n, len(message.Turns))
		}
		turn := message.Turns[0]
		reply := said[api.MemberAgent][turn.ID]
		switch {
		case turn.Ended.Before(lastEnd):
			s.t.Errorf("the turn of message %d ended before an earlier one", n)
		case turn.Status == api.TurnCut && said[api.MemberServer][turn.ID] != "" && turn.Detail != "":
			cut = append(cut, n)
		case turn.Status != api.TurnCompleted || !ran || !strings.HasSuffix(reply, fmt.Sprint("done ", n)) || strings.Count(reply, "done") != 1 || strings.Contains(reply, "denied"):
			s.t.Errorf("message %d (seen by the runtime: %v) has the reply %q and the turn %+v", n, ran, reply, turn)
		}
		lastEnd = turn.Ended
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("%s was sent %v, but the server has %v", agent, want, got)
	}
	if !slices.IsSorted(places) {
		s.t.Errorf("%s got its messages out of order: %v", agent, places)
	}
	return cut
}
