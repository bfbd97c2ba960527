package auth_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

type person struct {
	auth.Actor
	caller auth.Caller
	access string
}

func (f fixture) as(user store.User) person {
	access := f.login(user).Access
	return person{must(f.Actor(f.t.Context(), f.caller(access), "default")), f.caller(access), access}
}

func (f fixture) member(name string) person {
	return f.as(must(f.store.AddUser(f.t.Context(), name, must(f.Workspace(f.t.Context(), f.admin, "default")).ID)))
}

func (f fixture) invitation(by auth.Actor) api.IssuedLink {
	_, secret, _ := strings.Cut(must(f.InvitePerson(f.t.Context(), by, api.NewInvitation{})).URL, "#")
	return api.IssuedLink{LinkSecret: api.LinkSecret{Secret: secret}}
}

func (f fixture) remove(by auth.Actor, name string) error {
	return f.store.Update(f.t.Context(), by.Workspace, func(tx *store.Tx) error { return errOf(auth.RemoveMember(f.t.Context(), tx, by, name)) })
}

func TestInvitationIsNoWayIntoAnAccountThatExists(t *testing.T) {
	inTime(t, func(ctx context.Context, f fixture) {
		owner := f.as(f.admin)
		link, late := f.invitation(owner.Actor), f.invitation(owner.Actor)
		f.want(api.CodeNameTaken, errOf(f.use(link, "Admin", password)), errOf(f.use(link, "admin", "")))
		f.want(api.CodeBadName, errOf(f.use(link, "a b", password)))
		f.want(api.CodeTooLate, errOf(f.AcceptInvitation(ctx, owner.caller, link.Secret)))
		if ann := must(f.use(link, "ann", password)); ann.User.Admin || ann.Workspaces[0].Role != api.RoleMember {
			f.t.Errorf("the invitation made %+v", ann.Me)
		}
		f.want(api.CodeInviteUsed, errOf(f.use(link, "bob", password)))
		f.want("", f.remove(owner.Actor, "ann"))
		f.want(api.CodeNoAccount, errOf(f.SignIn(ctx, "ann", password, from(1))))
		time.Sleep(7 * 24 * time.Hour)
		f.want(api.CodeInviteExpired, errOf(f.use(late, "bob", password)))
	})
}

func TestWorkspaceAlwaysHasAnOwner(t *testing.T) {
	f, ctx := onEither(t), t.Context()
	first, ann := f.as(f.admin), f.member("ann")
	f.want(api.CodeLastOwner, errOf(f.SetRole(ctx, first.Actor, "admin", api.RoleMember)), f.remove(first.Actor, "admin"))
	f.want(api.CodeForbidden, errOf(f.SetRole(ctx, ann.Actor, "ann", api.RoleOwner)), f.remove(ann.Actor, "admin"), errOf(f.CreateWorkspace(ctx, ann.caller, "mine")))
	link := f.invitation(first.Actor)
	f.want("", errOf(f.HandOver(ctx, first.Actor, "ann")))
	f.want(api.CodeInviteUnknown, errOf(f.InspectLink(ctx, link.Secret)))
	f.want(api.CodeForbidden, errOf(f.HandOver(ctx, first.Actor, "ann")))

	must(f.SetRole(ctx, ann.Actor, "admin", api.RoleOwner))
	var racers sync.WaitGroup
	racers.Go(func() { _ = f.remove(first.Actor, "ann") })
	racers.Go(func() { _ = f.remove(ann.Actor, "admin") })
	racers.Wait()
	if left := must(f.People(ctx, ann.Actor)).Members; len(left) != 1 || left[0].Role != api.RoleOwner {
		t.Errorf("two owners who removed each other left %v", left)
	}
}

func TestRemovalEndsAllOfOneWorkspaceAndSparesAnother(t *testing.T) {
	f, ctx := onEither(t), t.Context()
	leaver, ann := f.as(f.admin), f.member("ann")
	must(f.SetRole(ctx, leaver.Actor, "ann", api.RoleOwner))
	must(f.CreateWorkspace(ctx, leaver.caller, "lab"))
	token := func(workspace string) string {
		return must(f.CreateToken(ctx, leaver.caller, api.NewToken{Name: workspace, Workspace: workspace})).Secret
	}
	here, elsewhere, link, invite := token("default"), token("lab"), f.invitation(leaver.Actor), f.invite(f.admin)
	key := must(f.Enrol(ctx, f.invite(f.admin), "laptop")).Key
	f.want(api.CodeNotFound, errOf(f.RevokeMachine(ctx, ann.Actor, "laptop")), errOf(f.RenameMachine(ctx, ann.Actor, "laptop", "x")))

	f.want("", f.tryToken(here), f.remove(ann.Actor, "admin"), f.tryToken(elsewhere))
	f.want(api.CodeUnauthenticated, f.tryToken(here), f.tryToken(leaver.access))
	f.want(api.CodeInviteUnknown, errOf(f.InspectLink(ctx, link.Secret)), errOf(f.Enrol(ctx, invite, "desk")))
	if _, err := f.MachineByKey(ctx, key); err == nil {
		t.Error("the machine's key still works")
	}
	f.wantEnrol(f.invite(ann.caller.User), "laptop", "")
	f.wantEnrol(f.invite(ann.caller.User), "desk", "")
	f.want(api.CodeNameTaken, errOf(f.RenameMachine(ctx, ann.Actor, "desk", "LAPTOP")))
	f.want("", errOf(f.RenameMachine(ctx, ann.Actor, "desk", "Desk")))
}

func (f fixture) trail(p person, limit int) (operations []string) {
	for cursor := ""; ; {
		page := must(f.ReadAudit(f.t.Context(), p.caller, p.Actor, cursor, limit))
		for _, entry := range page.Entries {
			operations = append(operations, strings.TrimSpace(entry.Operation+" "+entry.Address))
		}
		if cursor = page.Next; cursor == "" {
			return operations
		}
	}
}

func TestEachReadsOnlyTheirPartOfTheTrail(t *testing.T) {
	inTime(t, func(ctx context.Context, f fixture) {
		admin, owner, host, guest := f.as(f.admin), f.member("owner"), f.member("host"), f.member("guest")
		must(f.HandOver(ctx, admin.Actor, "owner"))
		f.wantEnrol(f.invite(host.caller.User), "laptop", "")
		add := func(by person, operation, workspace, target string, scope auth.Scope) {
			record := auth.Record{AuditEntry: api.AuditEntry{Operation: operation, Target: target}, From: from(7).Address, Workspace: workspace, Scope: scope}
			record.By(by.caller)
			f.Audit(ctx, record)
			time.Sleep(time.Millisecond)
		}
		add(guest, "sign-in", "", "", auth.OfServer)
		add(guest, "password", "", "me/password", auth.Private)
		add(guest, "write", "DEFAULT", "machines/laptop/folders/app/files/a", auth.Private)
		add(guest, "leave", "default", "members/guest", auth.OfWorkspace)
		for p, want := range map[*person]string{
			&admin: "[sign-in 192.0.2.7]", &owner: "[leave]", &host: "[write]",
			&guest: "[leave 192.0.2.7 write 192.0.2.7 password 192.0.2.7 sign-in 192.0.2.7]",
		} {
			for _, limit := range []int{1, 50} {
				if got := fmt.Sprint(f.trail(*p, limit)); got != want {
					f.t.Errorf("%s reads %s, want %s", p.Name, got, want)
				}
			}
		}
		token := f.caller(must(f.CreateToken(ctx, guest.caller, api.NewToken{Name: "ci", Workspace: "default"})).Secret)
		if got := f.trail(person{Actor: guest.Actor, caller: token}, 50); len(got) != 2 {
			f.t.Errorf("a workspace's token reads %v", got)
		}

		time.Sleep(366 * 24 * time.Hour)
		add(guest, "recent", "", "", auth.Private)
		f.run()
		time.Sleep(time.Second)
		if got := f.trail(guest, 50); !slices.Equal(got, []string{"recent 192.0.2.7"}) {
			f.t.Errorf("after a year the trail has %v", got)
		}
	})
}

func TestStrangersCannotFillTheTrail(t *testing.T) {
	inTime(t, func(ctx context.Context, f fixture) {
		for i := range 5000 {
			f.Audit(ctx, auth.Record{Scope: auth.OfServer, From: from(i % 250).Address})
		}
		if got := len(f.trail(f.as(f.admin), 200)); got != 600 {
			f.t.Errorf("%d refusals were kept", got)
		}
	})
}
