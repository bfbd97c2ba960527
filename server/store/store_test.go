package store_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/store/storetest"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// fixture has one channel, with the first user in it.
type fixture struct {
	*store.Store
	t                  testing.TB
	admin              api.Member
	workspace, channel string
}

func setUp(t testing.TB) fixture {
	s := storetest.New(t)
	user := must(s.FirstUser(t.Context()))
	f := fixture{s, t, api.Member{Kind: api.MemberPerson, ID: user.ID, Name: user.Name}, must(s.WorkspaceOf(t.Context(), user.ID, "DEFAULT")).ID, store.NewID("c")}
	check(s.Update(t.Context(), f.workspace, func(tx *store.Tx) error {
		return tx.SaveConversation(api.Conversation{CreatorID: user.ID, ID: f.channel, Name: "team", Kind: api.Channel, Members: []api.Member{f.admin}})
	}))
	return f
}

func (f fixture) add(tx *store.Tx, text string) (api.Message, error) {
	message := api.Message{Conversation: f.channel, Author: f.admin, Text: text}
	if err := tx.AddMessage(&message, store.Receipt{}); err != nil {
		return message, err
	}
	return message, tx.Publish(message.ID, store.Audience{Conversation: f.channel}, api.Event{Type: api.EventMessage, Message: &message})
}

func (f fixture) say(text string) (message api.Message) {
	check(f.Update(f.t.Context(), f.workspace, func(tx *store.Tx) (err error) {
		message, err = f.add(tx, text)
		return err
	}))
	return message
}

func TestUsersTokensAndSettings(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	ann := must(f.AddUser(ctx, "Ann", f.workspace))
	if got := must(f.User(ctx, "ANN")); got != ann {
		t.Errorf("found %v, want %v", got, ann)
	}
	for _, hash := range []string{"old", "new"} {
		check(f.Change(ctx, func(tx *store.Tx) error {
			return tx.AddToken(hash, store.Token{ID: hash, User: ann, Kind: store.LocalToken})
		}))
	}
	if _, err := f.View(ctx).Token("old"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the earlier local token gives %v", err)
	}
	if token, err := f.View(ctx).Token("new"); token.User != ann || token.Kind != store.LocalToken || err != nil {
		t.Errorf("the token is %v, %v", token, err)
	}
	check(f.Set(ctx, store.PublicURL, "a"))
	check(f.Set(ctx, store.PublicURL, "b"))
	if got := must(f.Get(ctx, store.PublicURL)); got != "b" {
		t.Errorf("the setting is %q", got)
	}
}

func TestInvitesAndMachines(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	for _, hash := range []string{"one", "two"} {
		check(f.AddInvite(ctx, hash, f.workspace, f.admin.ID, time.Now().Add(time.Hour)))
	}
	laptop := must(f.Enrol(ctx, "one", "laptop", "key"))
	if _, err := f.Enrol(ctx, "one", "other", "key2"); !errors.Is(err, store.ErrInviteUsed) {
		t.Errorf("a used invite gives %v", err)
	}
	if _, err := f.Enrol(ctx, "two", "LAPTOP", "key2"); !errors.Is(err, store.ErrNameTaken) {
		t.Errorf("a taken name gives %v", err)
	}
	must(f.Enrol(ctx, "two", "desk", "key2"))
	check(f.PutMachine(ctx, f.workspace, f.admin.ID, "Laptop", "key3"))
	check(f.SetOnline(ctx, map[string]bool{laptop.ID: true}))
	found := []store.Machine{must(f.MachineByKey(ctx, "key3")), must(f.Machine(ctx, f.workspace, "LapTop")), must(f.MachinesOf(ctx, f.admin.ID, f.workspace))[1]}
	if found = append(found, must(f.OnlineMachines(ctx))...); !slices.Equal(found, slices.Repeat([]store.Machine{laptop}, 4)) {
		t.Errorf("found %v, want %v each time", found, laptop)
	}
}

func TestAnyBytesBecomeText(t *testing.T) {
	f := setUp(t)
	v := f.View(t.Context())
	if got, want := must(v.Message(f.say("a\x00b\xffc").ID)).Text, "a\uFFFDb\uFFFDc"; got != want {
		t.Errorf("read back %q, want %q", got, want)
	}
	if _, err := v.ConversationOf(f.admin.ID, f.workspace, "team\x00\xff"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a name that is no text gives %v", err)
	}
}

func TestAFailedUpdateLeavesNothing(t *testing.T) {
	f, failure := setUp(t), errors.New("no")
	err := f.Update(t.Context(), f.workspace, func(tx *store.Tx) error {
		must(f.add(tx, "lost"))
		return failure
	})
	if head := must(f.View(t.Context()).Head(f.workspace)); !errors.Is(err, failure) || head != 0 || f.say("kept").Seq != 1 {
		t.Errorf("got %v, and the head is %d", err, head)
	}
}

func TestAReaderMissesNoEventOfConcurrentWriters(t *testing.T) {
	const writers, each = 6, 25
	f := setUp(t)
	var running sync.WaitGroup
	defer running.Wait()
	for range writers {
		running.Go(func() {
			for range each {
				f.say("hello")
			}
		})
	}
	v := f.View(t.Context())
	for seen := int64(0); seen < writers*each; {
		for _, event := range must(v.Events(f.admin.ID, f.admin.ID, f.workspace, "", seen, math.MaxInt64, 10)) {
			if seen++; event.Cursor != seen {
				t.Fatalf("event %d came in place of %d", event.Cursor, seen)
			}
		}
	}
	if last := must(v.Conversation(f.channel)).Last; last != writers*each {
		t.Errorf("the conversation counts %d messages", last)
	}
}

func TestSearchFindsTheSameOnEitherDatabase(t *testing.T) {
	f := setUp(t)
	long := strings.Repeat("x", 9000)
	texts := []string{"The BUILD is broken", "fix parse_config in main.go", "Größe ändern, Cafe\u0301", "请修复数据库连接", "NOT near OR and", "据数", long}
	for _, text := range texts {
		f.say(text)
	}
	v := f.View(t.Context())
	for words, want := range map[string][]int64{
		"broken build": {1}, "build fix": nil, "buil": nil, "parse_config": {2}, "MAIN.GO": {2}, "GRÖßE café": {3},
		"数据库": {4}, "数": {6, 4}, `NOT "near" OR* (and`: {5}, "build\x00\xff": {1}, long: {7},
	} {
		var got []int64
		for _, found := range must(v.Search(f.admin.ID, f.admin.ID, f.workspace, words, math.MaxInt64, 10)) {
			got = append(got, found.Seq)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.30q finds %v, want %v", words, got, want)
		}
	}
	if found := must(v.Search("u_stranger", "u_stranger", f.channel, "build", math.MaxInt64, 10)); len(found) != 0 {
		t.Errorf("a stranger finds %v", found)
	}
	if _, err := v.Search(f.admin.ID, f.admin.ID, f.workspace, `"*`, math.MaxInt64, 10); !errors.Is(err, store.ErrNoWords) {
		t.Errorf("punctuation alone gives %v", err)
	}
}

func FuzzAMessageIsFoundByItsOwnText(f *testing.F) {
	for _, text := range []string{"plain words", `"a" OR b*`, "\x00\xff", "ǅ İ ½ e\u0301", "漢字かな交じり", "{a,b} \\ '"} {
		f.Add(text)
	}
	db := setUp(f)
	f.Fuzz(func(t *testing.T, text string) {
		db.t = t
		message := db.say(text)
		found, err := db.View(t.Context()).Search(db.admin.ID, db.admin.ID, db.channel, text, math.MaxInt64, 1)
		if !errors.Is(err, store.ErrNoWords) && (err != nil || len(found) != 1 || found[0].ID != message.ID) {
			t.Errorf("found %v, %v", found, err)
		}
	})
}
