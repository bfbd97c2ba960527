package faults

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
)

var asked = script("one")

func soundHistory() (*history, *register, *chat) {
	r := &register{
		changes: []change{
			{span: span{10, 11}, outcome: acknowledged}, {span: span{20, 21}, outcome: acknowledged}, {span: span{30, 31}, outcome: refused},
			{span: span{40, 41}, outcome: unknown}, {span: span{50, 51}, outcome: acknowledged, deletes: true},
		},
		reads: []read{{span{1, 2}, absent}, {span{20, 22}, 0}, {span{20, 22}, 1}, {span{42, 43}, 1}, {span{52, 53}, absent}, {span{60, 61}, 3}},
		kept:  map[copyOf]int{},
	}
	for _, version := range []int{0, 1, 3} {
		keep(r, version, 1, 1)
	}
	c := &chat{sent: map[string]string{asked: "m1", script("unanswered"): ""}, prompts: map[string]int{asked: 1}, stored: []api.Message{
		{ID: "m1", Seq: 1, Author: api.Member{Kind: api.MemberPerson}, Text: asked, Turns: []api.Turn{{ID: "t", Status: api.TurnCompleted}}},
		{ID: "m2", Seq: 2, Author: api.Member{Kind: api.MemberAgent}, Text: "one", Turn: "t"},
	}}
	events := []api.Event{{Cursor: 1, Message: &c.stored[0]}, {Cursor: 2, Message: &c.stored[1]}}
	return &history{registers: []*register{r}, chats: []*chat{c}, events: events}, r, c
}

func keep(r *register, version, left, right int) {
	r.kept[copyOf{version, parts[0]}], r.kept[copyOf{version, parts[1]}] = left, right
}

func TestTheCheckerFindsEachKindOfDamage(t *testing.T) {
	h, r, c := soundHistory()
	if found := h.findings(); len(found) > 0 {
		t.Fatalf("a sound history has %q", found)
	}
	reads := func(got read) func() { return func() { r.reads = append(r.reads, got) } }
	for _, damage := range []struct {
		finding string
		do      func()
	}{
		{"write lost", func() { keep(r, 0, 0, 0) }},
		{"write ran twice", func() { keep(r, 3, 2, 2) }},
		{"write torn", func() { keep(r, 3, 1, 0) }},
		{"refused write ran", func() { keep(r, 2, 1, 1) }},
		{"wrong bytes", reads(read{span{22, 23}, garbled})},
		{"wrong version", reads(read{span{22, 23}, 0})},      // stale
		{"wrong version", reads(read{span{22, 23}, 3})},      // not yet written
		{"wrong version", reads(read{span{32, 33}, 2})},      // refused
		{"wrong version", reads(read{span{22, 23}, absent})}, // not yet deleted
		{"wrong version", reads(read{span{52, 53}, 1})},      // deleted
		{"message lost", func() { c.stored = nil }},
		{"message stored twice", func() { c.stored = append(c.stored, c.stored[0]) }},
		{"gap", func() { c.stored[1].Seq++ }},
		{"0 turns", func() { c.stored[0].Turns = nil }},
		{"turn ran twice", func() { c.prompts[asked]++ }},
		{"turn completed without running", func() { c.prompts[asked]-- }},
		{"turn never ended", func() { c.stored[0].Turns[0].Status = api.TurnRunning }},
		{"wrong reply", func() { c.stored = c.stored[:1] }},
		{"wrong reply", func() { c.stored = append(c.stored, c.stored[1]) }},
		{"event lost", func() { h.events = h.events[1:] }},
		{"event out of order", func() { h.events = append(h.events, h.events[1]) }},
	} {
		h, r, c = soundHistory()
		damage.do()
		if found := h.findings(); !slices.ContainsFunc(found, func(f string) bool { return strings.HasPrefix(f, damage.finding) }) {
			t.Errorf("it found %q, want %q", found, damage.finding)
		}
	}
}

func TestOnlyExactContentIsRecognized(t *testing.T) {
	right := content("r", "left", 7)
	start, flipped := right[:len(right)-1], slices.Clone(right)
	flipped[len(flipped)-1]++
	for i, c := range []struct {
		data    []byte
		whole   bool
		version int
	}{{right, true, 7}, {start, false, 7}, {start, true, garbled}, {flipped, false, garbled}, {slices.Concat(right, right), true, garbled}, {nil, true, garbled}} {
		if _, _, version := identify(c.data, c.whole); version != c.version {
			t.Errorf("case %d is version %d, want %d", i, version, c.version)
		}
	}
}
