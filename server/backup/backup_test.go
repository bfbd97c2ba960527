package backup_test

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/backup"
)

func TestARestoredServerHasAllButWhatMayHaveBeenUsedUp(t *testing.T) {
	t.Parallel()
	old := start(t, newPlace(t), "")
	attachment := old.furnish()
	join := must(old.data.Invite(old.ctx, "", "", time.Hour))
	archive := old.archive()
	must(old.Send(old.ctx, "general", api.NewMessage{Text: "lost rollback"}, ""))
	cursor := must(old.History(old.ctx, "general", client.Page{})).Cursor

	// This one is on SQLite wherever the archive is from.
	for _, place := range []server.Place{newPlace(t), {Dir: t.TempDir(), Blobs: filepath.Join(t.TempDir(), "blobs")}} {
		check(restore(t, archive, place))
		r := start(t, place, old.token)
		if r.wantFurnished(t, attachment); r.data.Pin() != old.data.Pin() {
			t.Error("the identity is another")
		}
		if errOf(r.Enrol(r.ctx, join.Token, "laptop")) == nil {
			t.Error("an invite outlived the restore")
		}
		for _, err := range r.Events(r.ctx, "", cursor) {
			wantError(t, err, "restored from a backup")
			break
		}
		for _, err := range r.Events(r.ctx, "", must(r.History(r.ctx, "general", client.Page{})).Cursor) {
			check(err)
			break
		}
	}
}

func TestEveryFileOfAServerIsSavedOrKnownToNeedNoSaving(t *testing.T) {
	t.Parallel()
	r := start(t, newPlace(t), "")
	r.wantFurnished(t, r.furnish())
	place := newPlace(t)
	check(restore(t, r.archive(), place))
	restored := filesIn(place.Dir)
	for _, name := range filesIn(r.Dir) {
		needless := func(part string) bool { return strings.Contains(name, part) }
		if !slices.Contains(restored, name) && !slices.ContainsFunc([]string{".lock", ".db-", "memory-index", ".git/", "blobs/nodes", endpoint.PrivateMarker}, needless) {
			t.Errorf("a backup leaves out %s", name)
		}
	}
}

// meddler changes the server once the archive's first bytes have come.
type meddler struct {
	bytes.Buffer
	meddle func()
}

func (m *meddler) Write(p []byte) (int, error) {
	if m.meddle != nil {
		m.meddle()
		m.meddle = nil
	}
	return m.Buffer.Write(p)
}

func TestWhatChangesDuringABackupIsWhollyInOrOut(t *testing.T) {
	t.Parallel()
	old := start(t, newPlace(t), "")
	attachment := old.furnish()
	large := must(old.Attach(old.ctx, "general", "large", io.LimitReader(rand.Reader, 4<<20)))
	sent := must(old.Send(old.ctx, "general", api.NewMessage{Attachments: []string{large.ID}}, ""))
	must(old.CreateMemory(old.ctx, api.NewMemory{Name: "doomed"}))
	archive := &meddler{meddle: func() {
		must(old.Withdraw(old.ctx, sent.ID))
		must(old.DeleteMemory(old.ctx, "doomed", true))
		old.putSkill("Be kind.")
	}}
	var pushing errgroup.Group
	var done atomic.Bool
	pushing.Go(func() (err error) {
		for i := 0; err == nil && !done.Load(); i++ {
			_, err = old.PutNote(old.ctx, "team", fmt.Sprint(i, ".md"), []byte("busy"))
		}
		return err
	})
	saved, err := server.Backup(old.ctx, archive, old.Place, "")
	done.Store(true)
	if check(errors.Join(err, pushing.Wait())); len(saved.Missing) > 0 || saved.Files != 2 || saved.Memories != 2 {
		t.Errorf("saved %+v", saved)
	}

	place := newPlace(t)
	check(restore(t, archive.Bytes(), place))
	r := start(t, place, old.token)
	r.wantFurnished(t, attachment)
	if text := must(r.Skill(r.ctx, "notes")).Files[0].Content; !bytes.HasSuffix(text, []byte("Be kind.")) {
		t.Errorf("the skill is %q", text)
	}
	if slices.Contains(filesIn(place.Dir), "blobs/attachments/"+large.ID) {
		t.Error("a withdrawn attachment came back")
	}
}

func TestALostFileIsNamedAndTheRestSaved(t *testing.T) {
	t.Parallel()
	r := start(t, newPlace(t), "")
	lost := "attachments/" + r.furnish()
	check(os.Remove(filepath.Join(r.Dir, "blobs", lost)))
	var archive bytes.Buffer
	if saved := must(server.Backup(r.ctx, &archive, r.Place, "")); !slices.Equal(saved.Missing, []string{lost}) {
		t.Errorf("missing are %q", saved.Missing)
	}
	check(restore(t, archive.Bytes(), newPlace(t)))
	r.Blobs = filepath.Join(r.Dir, "typo")
	wantError(t, errOf(server.Backup(r.ctx, io.Discard, r.Place, "")), "give the --blobs")
}

func TestAnEmptyUploadIsSavedAndAnUnfinishedOneIsNot(t *testing.T) {
	t.Parallel()
	old := start(t, newPlace(t), "")
	must(old.CreateChannel(old.ctx, api.NewChannel{Name: "general"}))
	empty := must(old.Attach(old.ctx, "general", "empty", strings.NewReader("")))
	content, sending := io.Pipe()
	defer sending.Close()
	go func() { _, _ = old.Attach(old.ctx, "general", "unfinished", content) }()
	must(io.CopyN(sending, rand.Reader, 16<<20)) // more than the sockets hold, so the server has begun
	place := newPlace(t)
	if restored := must(server.Restore(t.Context(), bytes.NewReader(old.archive()), place)); restored.Files != 1 {
		t.Errorf("%d files were saved", restored.Files)
	}
	r := start(t, place, old.token)
	must(r.Send(r.ctx, "general", api.NewMessage{Attachments: []string{empty.ID}}, ""))
	check(must(r.OpenAttachment(r.ctx, empty.ID)).Close())
}

func craft(pairs ...string) []byte {
	var archive bytes.Buffer
	packed := must(zstd.NewWriter(&archive))
	entries := tar.NewWriter(packed)
	for pair := range slices.Chunk(pairs, 2) {
		check(entries.WriteHeader(&tar.Header{Name: pair[0], Size: int64(len(pair[1]))}))
		must(io.WriteString(entries, pair[1]))
	}
	check(errors.Join(entries.Close(), packed.Close()))
	return archive.Bytes()
}

func TestARefusedRestoreChangesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, newPlace(t), "")
	r.furnish()
	archive, place := r.archive(), newPlace(t)
	around := filepath.Dir(place.Dir)
	place.Blobs = filepath.Join(around, "far", "blobs")
	refused := func(archive []byte, text string) {
		t.Helper()
		if wantError(t, restore(t, archive, place), text); len(filesIn(around)) > 0 {
			t.Fatalf("left %q", filesIn(around))
		}
	}
	for _, at := range []int{0, 20, len(archive) / 2, len(archive) - 5, len(archive) - 1} {
		refused(archive[:at], "damaged")
		flipped := slices.Clone(archive)
		flipped[at] ^= 0x10
		refused(flipped, "damaged")
	}
	refused(slices.Concat(archive, archive), "damaged")
	refused([]byte("SQLite format 3"), "not an archive")
	refused(craft("manifest.json", `{"format":2,"schema":1,"version":"9.0.0"}`), `a newer agentteam ("9.0.0")`)
	refused(craft("manifest.json", `{"format":1,"schema":9999}`), "a newer agentteam")
	refused(craft("manifest.json", `{"format":1,"schema":1}`, "data/../../../out", "x", "contents.json", "{}"), "damaged")

	wantError(t, restore(t, archive, r.Place), "a server is running")
	before := filesIn(filepath.Join(r.Dir, "blobs"))
	wantError(t, restore(t, archive, server.Place{Dir: place.Dir, Blobs: filepath.Join(r.Dir, "blobs")}), "is not empty")
	if r.Database != "" {
		wantError(t, restore(t, archive, server.Place{Dir: place.Dir, Database: r.Database}), "database is not empty")
	}
	if len(filesIn(around)) > 0 || !slices.Equal(before, filesIn(filepath.Join(r.Dir, "blobs"))) {
		t.Errorf("left %q, or changed the blobs", filesIn(around))
	}

	// What a killed restore leaves is no obstacle.
	check(os.MkdirAll(filepath.Join(place.Dir, backup.StageName, "files", "agentteam.db"), 0o700))
	check(restore(t, archive, place))
	wantError(t, restore(t, archive, place), "is not empty")
}

func TestOnlyAWholeArchiveReplacesAFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "backup")
	write := func(text string, err error) error {
		return backup.WriteFile(path, func(to io.Writer) error { return errors.Join(errOf(io.WriteString(to, text)), err) })
	}
	for _, other := range [][]byte{[]byte("SQLite format 3"), craft("photo.jpg", "x"), craft("manifest.json", `[{"Layers":[]}]`)} {
		check(os.WriteFile(path, other, 0o600))
		wantError(t, write("", nil), "not an earlier backup")
	}
	killed := filepath.Join(dir, ".backup.partial-1")
	check(errors.Join(os.Rename(path, killed), os.Chtimes(killed, time.Time{}, time.Unix(1, 0))))
	whole := string(craft("manifest.json", `{"format":1,"schema":1}`))
	check(write(string(craft("manifest.json", `{"format":2,"schema":9999}`)), nil))
	check(write(whole, nil))
	wantError(t, write(strings.Repeat("half", 1<<20), errors.New("full")), "full")
	if text := must(os.ReadFile(path)); string(text) != whole || len(filesIn(dir)) != 1 {
		t.Errorf("the file has %.20q, among %q", text, filesIn(dir))
	}
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("its mode is %v", mode)
	}
}
