package backup_test

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/server"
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

func errOf[T any](_ T, err error) error { return err }

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// newPlace is on PostgreSQL when the tests are.
func newPlace(t testing.TB) server.Place {
	return server.Place{Dir: filepath.Join(t.TempDir(), "data"), Database: storetest.EmptyPostgres(t)}
}

func open(t testing.TB, place server.Place) (*server.Data, error) {
	if place.Database != "" {
		return server.OpenNode(t.Context(), place.Dir, place.Database)
	}
	return server.OpenData(t.Context(), place.Dir)
}

// rig is a server on loopback, and a client of it.
type rig struct {
	*client.Client
	server.Place
	ctx        context.Context
	data       *server.Data
	url, token string
	stop       func()
}

// start makes a token unless it is given one.
func start(t testing.TB, place server.Place, token string) *rig {
	r := &rig{Place: place, ctx: t.Context(), data: must(open(t, place)), token: token}
	if token == "" {
		r.token = must(r.data.Token(r.ctx, store.PersonalToken))
	}
	ctx, cancel := context.WithCancel(context.Background())
	srv := must(server.Listen(ctx, r.data, server.Config{Listen: "127.0.0.1:0", LocalListen: "127.0.0.1:0", Blobs: place.Blobs, Logger: slog.New(slog.DiscardHandler)}))
	var serving sync.WaitGroup
	serving.Go(func() { check(srv.Serve(ctx)) })
	r.stop = sync.OnceFunc(func() {
		cancel()
		serving.Wait()
		check(r.data.Close())
	})
	t.Cleanup(r.stop)
	r.url = srv.LocalURL()
	r.Client = client.New(r.url, r.token, nil)
	return r
}

func (r *rig) putSkill(text string) {
	content := "---\nname: notes\ndescription: Writes notes.\n---\n" + text
	must(r.PutSkill(r.ctx, "notes", api.SkillFiles{Files: []api.SkillFile{{Path: "SKILL.md", Content: []byte(content)}}}))
}

// furnish gives the server something of each kind, and returns the attachment's ID.
func (r *rig) furnish() string {
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "general"}))
	file := must(r.Attach(r.ctx, "general", "plan.txt", strings.NewReader("the plan")))
	must(r.Send(r.ctx, "general", api.NewMessage{Text: "first 東京 rollback", Attachments: []string{file.ID}}, ""))
	must(r.Send(r.ctx, "general", api.NewMessage{Text: "second rollback"}, ""))
	must(r.CreateMemory(r.ctx, api.NewMemory{Name: "team"}))
	must(r.CreateMemory(r.ctx, api.NewMemory{Name: "blank"}))
	must(r.PutNote(r.ctx, "team", "deploy.md", []byte("mind the canary")))
	r.putSkill("Be brief.")
	return file.ID
}

func (r *rig) wantFurnished(t *testing.T, attachment string) {
	t.Helper()
	file := must(r.OpenAttachment(r.ctx, attachment))
	defer file.Close()
	if text := must(io.ReadAll(file)); string(text) != "the plan" {
		t.Errorf("the attachment is %q", text)
	}
	must(r.Send(r.ctx, "general", api.NewMessage{Text: "third rollback"}, ""))
	for words, want := range map[string]string{"rollback": "third second first ", "東京": "first ", "plan": "first "} {
		got := ""
		for _, m := range must(r.SearchMessages(r.ctx, words, "", "", 10)).Messages {
			got += strings.Fields(m.Text)[0] + " "
		}
		if got != want {
			t.Errorf("a search for %s finds %q, want %q", words, got, want)
		}
	}
	if hits := must(r.SearchMemory(r.ctx, "team", "canary", 5)); len(hits.Hits) != 1 {
		t.Errorf("the Memory finds %+v", hits)
	}
	must(r.PutNote(r.ctx, "blank", "new.md", []byte("new")))
	if skill := must(r.Skill(r.ctx, "notes")); len(skill.Files) != 1 {
		t.Errorf("the skill is %+v", skill)
	}
}

func (r *rig) archive() []byte {
	var archive bytes.Buffer
	if saved := must(server.Backup(r.ctx, &archive, r.Place, "1.0.0")); len(saved.Missing) > 0 {
		panic(saved.Missing[0] + " is missing")
	}
	return archive.Bytes()
}

func restore(t testing.TB, archive []byte, place server.Place) error {
	return errOf(server.Restore(t.Context(), bytes.NewReader(archive), place))
}

func filesIn(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && name != "." {
			names = append(names, name)
		}
		return nil
	})
	return names
}
