//go:build !e2e

package chat_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/store/storetest"
)

// unplugged is a service without sockets, so that its clock can be faked. That
// rules out PostgreSQL too.
func unplugged(t *testing.T, blobs string) (*chat.Service, auth.Actor) {
	db, ctx := storetest.New(t), t.Context()
	actor := must(auth.New(db).Actor(ctx, auth.Caller{User: must(db.FirstUser(ctx))}, api.DefaultWorkspace))
	service := must(chat.New(ctx, chat.Config{Store: db, Blobs: blobs, Logger: silent}))
	must(service.CreateChannel(ctx, actor, api.NewChannel{Name: "team"}))
	return service, actor
}

func TestAQuietStreamHasAHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service, actor := unplugged(t, t.TempDir())
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
		defer cancel()
		var sizes []int
		check(service.Follow(ctx, actor, "", -1, func(events []store.Event) error {
			sizes = append(sizes, len(events))
			return nil
		}))
		if !slices.Equal(sizes, []int{1, 0, 0, 0}) {
			t.Errorf("the stream sent %v events", sizes)
		}
	})
}

func TestUploadsThatNoMessageNamesAreBoundedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		service, actor := unplugged(t, dir)
		upload := func() (api.Attachment, error) {
			return service.Attach(t.Context(), actor, "team", "a", strings.NewReader("x"))
		}
		must(service.Send(t.Context(), actor, "team", api.NewMessage{Attachments: []string{must(upload()).ID}}, ""))
		for range 100 {
			must(upload())
		}
		if _, err := upload(); err == nil {
			t.Error("one upload too many was taken")
		}
		time.Sleep(26 * time.Hour)
		synctest.Wait()
		if files := must(filepath.Glob(filepath.Join(dir, "attachments", "f_*"))); len(files) != 1 {
			t.Errorf("%d files are left, want the sent one", len(files))
		}
		must(upload())
	})
}
