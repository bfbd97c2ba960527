package memory_test

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/memory"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/store/storetest"
	"github.com/agentteam/agentteam/session/remote"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func always(string) error { return nil }

// rig is a Memory "team" of owner's, and a member with an agent.
type rig struct {
	*memory.Service
	*testing.T
	ctx                  context.Context
	owner, member, agent auth.Actor
	machine              string
	// told has the machines that the last change named.
	told []string
}

func start(t *testing.T) *rig {
	r, db := &rig{T: t, ctx: t.Context()}, storetest.New(t)
	r.Service = must(memory.New(r.ctx, memory.Config{
		Store: db, Blobs: t.TempDir(), Local: t.TempDir(), Logger: slog.New(slog.DiscardHandler),
		Reconfigure: func(ctx context.Context, workspace string, work func(*store.Tx) ([]string, error)) error {
			return db.Update(ctx, workspace, func(tx *store.Tx) (err error) {
				r.told, err = work(tx)
				return err
			})
		},
	}))
	t.Cleanup(r.Close)
	authority := auth.New(db)
	workspace := must(authority.Workspace(r.ctx, must(db.FirstUser(r.ctx)), api.DefaultWorkspace)).ID
	actor := func(kind api.MemberKind, id, name string) auth.Actor {
		return auth.Actor{Member: api.Member{Kind: kind, ID: id, Name: name}, Workspace: workspace}
	}
	member := must(db.AddUser(r.ctx, "member", workspace))
	r.owner = actor(api.MemberPerson, must(db.AddUser(r.ctx, "owner", workspace)).ID, "owner")
	r.member, r.agent = actor(api.MemberPerson, member.ID, "member"), actor(api.MemberAgent, "a_1", "helper")
	r.machine = must(authority.Enrol(r.ctx, must(authority.Invite(r.ctx, member, workspace, time.Hour)), "desk")).Machine.ID
	r.want("", db.Update(r.ctx, workspace, func(tx *store.Tx) error {
		if err := tx.SaveConversation(api.Conversation{CreatorID: member.ID, ID: "c_1", Name: "helper", Kind: api.Direct}); err != nil {
			return err
		}
		return tx.SaveAgent(api.Agent{ID: "a_1", Name: "helper", Machine: api.Ref{ID: r.machine}, Conversation: "c_1"})
	}))
	must(r.Create(r.ctx, r.owner, api.NewMemory{Name: "team"}))
	return r
}

func (r *rig) want(code remote.Code, errs ...error) {
	r.Helper()
	for i, err := range errs {
		if (err == nil) != (code == "") || err != nil && remote.CodeOf(err) != code {
			r.Errorf("call %d: got %v, want %q", i, err, code)
		}
	}
}

func (r *rig) put(as auth.Actor) error {
	return errOf(r.Put(r.ctx, as, "team", "a.md", []byte(store.NewID("text")), always))
}

// bound fails unless the machine has been told, and would hear of just that access.
func (r *rig) bound(want ...api.MemoryAccess) {
	r.Helper()
	var got []api.MemoryAccess
	for _, b := range must(r.Store.View(r.ctx).MemoriesOn(r.machine)) {
		got = append(got, b.Access)
	}
	if !slices.Equal(got, want) || !slices.Contains(r.told, r.machine) {
		r.Errorf("the machine has %v, want %v; told %v", got, want, r.told)
	}
}

func TestAnAgentNeverHasMoreThanItsOwner(t *testing.T) {
	r := start(t)
	r.want(api.CodeNotFound, r.put(r.member), r.put(r.agent),
		errOf(r.Bind(r.ctx, r.member, "team", "helper", api.MemoryRead)), errOf(r.Bind(r.ctx, r.owner, "team", "helper", api.MemoryRead)))

	must(r.Grant(r.ctx, r.owner, "team", api.Everyone, api.MemoryRead))
	r.want(api.CodeNotFound, errOf(r.Get(r.ctx, r.agent, "team")))
	r.want(endpoint.CodeReadOnly, r.put(r.member), errOf(r.Bind(r.ctx, r.member, "team", "helper", api.MemoryWrite)))
	r.want(api.CodeForbidden, errOf(r.Grant(r.ctx, r.member, "team", "member", api.MemoryWrite)), errOf(r.Delete(r.ctx, r.member, "team", true)))

	must(r.Grant(r.ctx, r.owner, "team", "member", api.MemoryWrite))
	must(r.Bind(r.ctx, r.member, "team", "helper", api.MemoryWrite))
	r.told = nil
	r.want("", r.put(r.agent))
	r.bound(api.MemoryWrite)

	must(r.Grant(r.ctx, r.owner, "team", "member", ""))
	r.bound(api.MemoryRead)
	r.want(endpoint.CodeReadOnly, r.put(r.agent))
	must(r.Grant(r.ctx, r.owner, "team", api.Everyone, ""))
	r.bound()
	r.want(api.CodeNotFound, errOf(r.Search(r.ctx, r.agent, "team", "text", 0)))
}

func TestASharedMemoryOutlivesItsOwnersMembership(t *testing.T) {
	r := start(t)
	must(r.Create(r.ctx, r.owner, api.NewMemory{Name: "private"}))
	must(r.Grant(r.ctx, r.owner, "team", "member", api.MemoryWrite))
	must(r.Bind(r.ctx, r.member, "team", "helper", api.MemoryWrite))
	r.want("", r.put(r.owner), r.Store.Update(r.ctx, r.owner.Workspace, func(tx *store.Tx) error { return tx.RemoveMember(r.owner.ID) }))
	if all := must(r.List(r.ctx, r.member)).Memories; len(all) != 1 || all[0].Owner.ID != r.member.ID {
		t.Errorf("the member has %+v", all)
	}
	r.want(endpoint.CodeExists, errOf(r.Delete(r.ctx, r.member, "team", false)))
	r.want("", errOf(r.Delete(r.ctx, r.member, "team", true)))
	r.bound()
}
