package memory

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/internal/notes/notestest"
)

func TestTools(t *testing.T) {
	r := newRig(t, "old.md", "one\r\ntwo\r\n")
	r.call("search", `{"query":"two"}`, "no such tool")
	r.connect(api.MemoryWrite)
	if launch := r.keeper.Equip("server", "a", r.person, agent.Launch{}); len(launch.Skills) != 1 || !strings.Contains(launch.Instructions, "team (read and write") {
		t.Errorf("the launch is %+v", launch)
	}
	r.call("search", `{"query":"two"}`, "[team] old.md:2\n  two")
	r.call("write", `{"path":"old.md","text":"blind"}`, "read it first")
	r.call("write", `{"path":"old.md","text":"three\n","append":true}`, "Saved old.md.")
	r.call("write", `{"path":"old.md","replace":"one\ntwo","text":"1"}`, "Saved old.md.")
	r.call("write", `{"path":"../out.md","text":"x"}`, "dot")
	r.call("write", `{"path":"OLD.md","text":"x"}`, "error: ")
	r.call("write", `{"path":"a/new.md","text":"x"}`, "Saved a/new.md.")
	r.call("read", `{"path":"old.md","line":2}`, "three")
	r.call("read", `{"path":"a"}`, "a/new.md (1 bytes)")
	r.agree(map[string]string{"old.md": "1\r\nthree\r\n", "a/new.md": "x"})
	r.call("write", `{"path":"a/new.md","delete":true}`, "Deleted")
	r.agree(map[string]string{"old.md": "1\r\nthree\r\n"})

	r.person = "reader"
	r.call("search", `{"query":"three"}`, "old.md:2")
	r.call("write", `{"path":"b.md","text":"x"}`, "error: you have no Memory")
	r.person = "stranger"
	r.call("read", `{"path":"old.md"}`, "error: you have no Memory")
	if launch := r.keeper.Equip("server", "a", r.person, agent.Launch{}); launch.Instructions != "" {
		t.Errorf("a stranger's turn is told %q", launch.Instructions)
	}
}

func TestBothSidesOfAnOfflineSpellAreKept(t *testing.T) {
	r := newRig(t, "clash.md", "old", "lines.md", "a\nb\nc\nd\n", "ours.md", "old", "theirs.md", "old", "gone.md", "old")
	r.connect(api.MemoryWrite)
	r.disconnect()
	r.call("write", `{"path":"offline.md","text":"kiwi"}`, "Others do not have it yet")
	r.call("search", `{"query":"kiwi"}`, "offline.md:1")
	r.set.Close()
	r.write("clash.md", "mine", "lines.md", "A\nb\nc\nd\n", "ours.md", "mine", "new.md", "mine", "dir/x.md", "mine", "Case.md", "mine")
	r.must(os.Remove(r.path("theirs.md")))
	r.must(os.Remove(r.path("gone.md")))
	notestest.Put(t, r.server, "clash.md", "yours", "lines.md", "a\nb\nc\nD\n", "ours.md", "", "theirs.md", "yours", "new.md", "yours", "dir", "yours", "case.md", "yours")
	r.keeper.deletionPause = 0
	r.start()
	r.connect(api.MemoryWrite)
	r.agree(map[string]string{
		"clash.md": "yours", "clash.conflict.md": "mine", "lines.md": "A\nb\nc\nD\n", "ours.md": "mine", "theirs.md": "yours", "offline.md": "kiwi",
		"new.md": "yours", "new.conflict.md": "mine", "dir": "yours", "x.conflict.md": "mine", "case.md": "yours", "Case.conflict.md": "mine",
	})
}

func TestAPushThatLosesARaceMergesAndTriesAgain(t *testing.T) {
	r := newRig(t, "a.md", "old")
	r.connect(api.MemoryWrite)
	notestest.Put(t, r.server, "b.md", "yours")
	r.call("write", `{"path":"b.md","text":"mine"}`, "someone changed it")
	r.agree(map[string]string{"a.md": "old", "b.md": "yours", "b.conflict.md": "mine"})
}

func TestWhatIsNoNoteStaysOnTheMachine(t *testing.T) {
	r := newRig(t, "a.md", "old")
	r.connect(api.MemoryWrite)
	outside := t.TempDir()
	r.must(os.WriteFile(filepath.Join(outside, "key"), []byte("secret"), 0o600))
	if err := os.Symlink(outside, r.path("out")); err != nil {
		t.Skip(err)
	}
	r.must(os.Symlink(filepath.Join(outside, "key"), r.path("link.md")))
	r.write("huge.md", strings.Repeat("x", api.MaxNote+1), "blob.bin", "\x00\x01", ".env", "secret")
	r.sync()
	r.call("read", `{"path":"link.md"}`, "not a plain file")
	r.call("read", `{"path":"out/key"}`, "error: there is no note")
	r.call("read", `{"path":"blob.bin"}`, "not text")
	r.call("read", `{}`, "over 8 MiB")
	r.call("write", `{"path":"out/key","text":"x","append":true}`, "error: ")
	r.call("search", `{"query":"secret"}`, "No note matches")

	notestest.Put(t, r.server, "out/key", "theirs")
	r.connect(api.MemoryWrite)
	r.agree(map[string]string{"a.md": "old", "blob.bin": "\x00\x01", "out/key": "theirs"})
	if key, _ := os.ReadFile(filepath.Join(outside, "key")); string(key) != "secret" {
		t.Errorf("the file outside is now %q", key)
	}
}

func TestLosingAccessLosesNoNote(t *testing.T) {
	r := newRig(t, "a.md", "old", "sent.md", "old")
	r.connect(api.MemoryWrite)
	r.disconnect()
	r.call("write", `{"path":"first.md","text":"unsent"}`, "Saved")
	r.connect(api.MemoryRead)
	r.call("write", `{"path":"x.md","text":"x"}`, "no such tool")
	r.write("a.md", "scribble")
	r.sync()
	r.agree(map[string]string{"a.md": "old", "sent.md": "old"})

	r.set.Close()
	r.write("second.md", "unsent")
	r.start()
	r.connect("")
	r.call("search", `{"query":"old"}`, "no such tool")
	left, _ := filepath.Glob(r.path("../*/*"))
	if len(left) != 3 {
		t.Errorf("the clone still has %q", left)
	}
	if told := r.keeper.Notices("server", "a"); len(told) != 1 || !strings.Contains(told[0], "(3, such as a.md)") || r.keeper.Notices("server", "b") != nil {
		t.Errorf("the owner is told %q", told)
	}
	r.connect(api.MemoryWrite)
	r.sync()
	if told := r.keeper.Notices("server", "a"); told != nil {
		t.Errorf("the owner is still told %q", told)
	}
	r.agree(map[string]string{"a.md": "old", "a.conflict.md": "scribble", "sent.md": "old", "first.md": "unsent", "second.md": "unsent"})
}

func TestADamagedCloneDeletesNothing(t *testing.T) {
	r := newRig(t, "a.md", "old", "b/c.md", "old")
	want := map[string]string{"a.md": "old", "b/c.md": "old"}
	r.connect(api.MemoryWrite)
	for _, lost := range []string{notesName, gitName, gitName + "/objects"} {
		r.set.Close()
		r.must(os.RemoveAll(r.path("../" + lost)))
		r.start()
		r.connect(api.MemoryWrite)
		r.agree(want)
	}
	// A crash in the middle of a commit and of a checkout.
	r.set.Close()
	notestest.Put(t, r.server, "a.md", "new", "b/c.md", "new")
	r.write("a.md", "new", partialPrefix+"x", "ne", "../git/refs/heads/main.lock", "")
	r.start()
	r.connect(api.MemoryWrite)
	r.agree(map[string]string{"a.md": "new", "b/c.md": "new"})
}

func TestASlowRemovalOfTheCloneDeletesNothing(t *testing.T) {
	want := map[string]string{"a.md": "old", "b/c.md": "old", "d.md": "old"}
	r := newRig(t, "a.md", "old", "b/c.md", "old", "d.md", "old")
	r.connect(api.MemoryWrite)
	for _, name := range []string{"a.md", "b", "d.md", "."} {
		r.must(os.RemoveAll(r.path(name)))
		r.sync()
	}
	r.agree(want)

	r.must(os.Rename(r.path("d.md"), r.path("e.md")))
	r.sync()
	want = map[string]string{"a.md": "old", "b/c.md": "old", "e.md": "old"}
	r.agree(want)
}

func TestAnEmptiedCloneIsFilledAgain(t *testing.T) {
	r := newRig(t, "a.md", "one", "b/c.md", "two")
	r.connect(api.MemoryWrite)
	r.set.Close()
	r.must(errors.Join(os.Remove(r.path("a.md")), os.RemoveAll(r.path("b"))))
	r.keeper.deletionPause = 0
	r.start()
	r.connect(api.MemoryWrite)
	r.agree(map[string]string{"a.md": "one", "b/c.md": "two"})
}

func TestOneConversationDoesNotOverwriteAnother(t *testing.T) {
	r := newRig(t, "a.md", "one\ntwo\n")
	r.connect(api.MemoryWrite)
	r.call("read", `{"path":"a.md","line":2}`, "two")
	r.call("write", `{"path":"a.md","text":"2"}`, "read it first")
	r.call("read", `{"path":"a.md"}`, "one")
	r.conversation = "other"
	r.call("read", `{"path":"a.md"}`, "one")
	r.call("write", `{"path":"a.md","text":"theirs"}`, "Saved")
	r.conversation = ""
	r.call("write", `{"path":"a.md","text":"mine"}`, "read it first")
}
