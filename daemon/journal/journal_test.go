package journal

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB) *Journal {
	j, err := Open(filepath.Join(t.TempDir(), "a b#?", "journal.db"), slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { must(t, j.Close()) })
	return j
}

func add(b *Book, agent Key, cursor int, conversation string, event api.AgentEvent) {
	b.Append(agent, api.Output{Cursor: int64(cursor), Conversation: conversation, Turn: fmt.Sprint(cursor / 5), Time: time.Unix(int64(cursor), 0), Event: event}, event)
}

func TestReadingMakesNoFile(t *testing.T) {
	j := open(t)
	page, err := j.Of("server").History(1, endpoint.TrajectoryInput{})
	if _, missing := os.Stat(j.path); err != nil || missing == nil || len(page.Events) > 0 {
		t.Errorf("%v, %v, and the file's error is %v", page, err, missing)
	}
}

func TestDamagedFileIsNamedAndLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	must(t, os.WriteFile(path, []byte(strings.Repeat("junk", 1000)), 0o600))
	_, err := Open(path, slog.New(slog.DiscardHandler))
	if left, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || len(left) != 4000 {
		t.Errorf("%v, and %d bytes are left", err, len(left))
	}
}

func TestFullDiskTakesBackAllOfAChange(t *testing.T) {
	b := open(t).Of("server")
	var agent Key
	must(t, b.Update(func(tx *Tx) {
		agent = tx.PutAgent(Agent{ID: "a"})
		tx.exec("PRAGMA max_page_count = 40")
	}))
	taken := false
	deliver := func(tx *Tx) {
		taken = tx.Take(agent, 1)
		tx.Enqueue(agent, "", command.Delivery{Message: api.Message{Text: strings.Repeat("x", api.MaxMessage)}})
	}
	if b.Update(deliver) == nil {
		t.Fatal("the message fitted")
	}
	must(t, b.Update(func(tx *Tx) { tx.exec("PRAGMA max_page_count = 4000") }))
	if must(t, b.Update(deliver)); !taken {
		t.Error("a message that was not stored counts as a repeat")
	}
}

func TestStagedChangeIsDurableOnlyAfterAnUpdate(t *testing.T) {
	j := open(t)
	b := j.Of("server")
	durable := b.Stage(func(tx *Tx) { tx.PutAgent(Agent{ID: "a"}) })
	settled := func() bool {
		select {
		case <-durable:
			return true
		default:
			return false
		}
	}
	add(b, 1, 1, "", api.AgentEvent{})
	if j.Flush(); settled() {
		t.Error("a write without a sync counted as one")
	}
	before, _ := os.ReadFile(j.path + "-wal")
	must(t, b.Update(func(*Tx) {}))
	if after, _ := os.ReadFile(j.path + "-wal"); !settled() || len(after) == len(before) {
		t.Errorf("settled is %v, and the log went from %d to %d bytes", settled(), len(before), len(after))
	}
}

func TestOutboxesAreApartAndNeverReuseANumber(t *testing.T) {
	j := open(t)
	one, other := j.Of("one"), j.Of("other")
	unsent := func(b *Book) []command.Record {
		must(t, b.Update(func(tx *Tx) { tx.Report(command.Record{}) }))
		records, _, err := b.Unsent(0, 10)
		must(t, err)
		return records
	}
	first := unsent(one)[0].Position
	unsent(other)
	must(t, other.Stored(first))
	must(t, one.Stored(first))
	if ones, others := unsent(one), unsent(other); len(ones) != 1 || ones[0].Position != (command.Position{Outbox: first.Outbox, Seq: 2}) || len(others) != 2 {
		t.Errorf("one has %+v, and the other %+v", ones, others)
	}
}

func TestPagingEitherWayGivesEachEventOnce(t *testing.T) {
	b := open(t).Of("server")
	var all []api.Output
	for cursor := 1; cursor < 150; cursor += 1 + cursor%3/2 {
		conversation := fmt.Sprint(cursor / 10 % 2)
		add(b, 1, cursor, conversation, api.AgentEvent{Text: strings.Repeat("x", cursor*400)})
		add(b, 2, cursor, conversation, api.AgentEvent{})
		all = append(all, api.Output{Cursor: int64(cursor), Conversation: conversation, Turn: fmt.Sprint(cursor / 5)})
	}
	rapid.Check(t, func(t *rapid.T) {
		in := endpoint.TrajectoryInput{
			Conversation: rapid.SampledFrom([]string{"", "0", "none"}).Draw(t, "conversation"), Turn: rapid.SampledFrom([]string{"", "", "4", "6"}).Draw(t, "turn"),
			Forward: rapid.Bool().Draw(t, "forward"), Limit: rapid.SampledFrom([]int{-1, 0, 3, 50, 1e6}).Draw(t, "limit"),
		}
		var want, got []int64
		for _, o := range all {
			if slices.Contains([]string{"", o.Conversation}, in.Conversation) && slices.Contains([]string{"", o.Turn}, in.Turn) {
				want = append(want, o.Cursor)
			}
		}
		for more := true; more; {
			page, err := b.History(1, in)
			must(t, err)
			passed := page.Older
			if more = page.Newer; !in.Forward {
				more, passed = page.Older, page.Newer
				slices.Reverse(page.Events)
			}
			if encoded, _ := remote.Encode(page); len(encoded) > remote.MaxFrame-1024 || passed != (got != nil) {
				t.Fatalf("a page has %d bytes, and says %v of what was passed", len(encoded), passed)
			}
			for _, o := range page.Events {
				got, in.Cursor = append(got, o.Cursor), o.Cursor
			}
		}
		if !in.Forward {
			slices.Reverse(got)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestUsageAddsUpByDayAndOutlivesItsAgent(t *testing.T) {
	j := open(t)
	b := j.Of("server")
	var agent Key
	must(t, b.Update(func(tx *Tx) { agent = tx.PutAgent(Agent{ID: "id", Name: "a"}) }))
	for _, second := range []int{1, 2, 86400} {
		add(b, agent, second, "", api.AgentEvent{Usage: &api.TokenUsage{Model: "m", Input: 1, Cached: 2, Output: 3}})
	}
	j.Flush()
	must(t, b.Update(func(tx *Tx) { tx.Erase(agent) }))
	for in, want := range map[endpoint.UsageInput]string{
		{}:                    "[{1970-01-01 id a {m 2 4 6}} {1970-01-02 id a {m 1 2 3}}]",
		{Since: "1970-01-02"}: "[{1970-01-02 id a {m 1 2 3}}]",
		{Agent: "other"}:      "[]",
	} {
		if got, err := b.Usage(in); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%+v: %v, %v", in, got, err)
		}
	}
	if got, _ := j.Of("other").Usage(endpoint.UsageInput{}); got != nil {
		t.Errorf("another server sees %v", got)
	}
}

// BenchmarkPage shows whether a page's time depends on the trajectory's length.
func BenchmarkPage(b *testing.B) {
	for _, length := range []int{1000, 100_000, 1_000_000} {
		book := open(b).Of("server")
		for cursor := range length {
			add(book, 1, cursor+1, fmt.Sprint(cursor < 200), api.AgentEvent{Kind: api.AgentText, Text: "a few words"})
		}
		for name, in := range map[string]endpoint.TrajectoryInput{
			"newest": {}, "middle": {Cursor: int64(length / 2), Forward: true}, "old conversation": {Conversation: "true"},
		} {
			b.Run(fmt.Sprint(length, "/", name), func(b *testing.B) {
				for b.Loop() {
					if page, err := book.History(1, in); len(page.Events) != endpoint.DefaultTrajectoryPage {
						b.Fatal(len(page.Events), err)
					}
				}
			})
		}
	}
}
