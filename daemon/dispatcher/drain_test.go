package dispatcher

import (
	"context"
	"testing"

	"github.com/agentteam/agentteam/api"
)

func TestDrainLetsATurnEndAndBeginsNoOther(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", api.ModeAsk)
	first, second := r.send("a", "[[run true]]"), r.send("a", "[[say later]]")
	request := r.request(first)

	spent, cancel := context.WithCancel(t.Context())
	cancel()
	if r.machine.Drain(spent); r.machine.Turns() != 1 {
		t.Errorf("%d turns run once the time is up", r.machine.Turns())
	}
	r.decide("a", first, request, api.AllowOnce)
	r.machine.Drain(t.Context())
	if s := r.story(first); s.Status != api.TurnCompleted {
		t.Errorf("the turn under way came to %+v", s)
	}
	r.shut()
	r.boot()
	if s := r.story(second); s.started+s.ends > 0 {
		t.Errorf("the one that waited came to %+v", s)
	}
	r.connect()
	r.want(second, api.TurnCompleted, "later")
}
