package auth_test

import (
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
)

func TestNoMachinesNameStandsInTheWayOfARemoval(t *testing.T) {
	f, ctx := onEither(t), t.Context()
	owner, ann := f.as(f.admin), f.member("ann")
	laptop := must(f.Enrol(ctx, f.invite(ann.caller.User), "laptop")).Machine
	f.wantEnrol(f.invite(f.admin), "laptop-"+laptop.ID[2:8], "")
	f.want("", f.remove(owner.Actor, "ann"))
	if name := must(f.store.Machine(ctx, owner.Workspace, laptop.ID)).Name; name == "laptop" {
		t.Error("the name did not become free")
	}
}

func TestAFolderGrantDoesNotPassToTheComputerThatTakesAName(t *testing.T) {
	f, ctx := onEither(t), t.Context()
	owner, ann := f.as(f.admin), f.member("ann")
	laptop := must(f.Enrol(ctx, f.invite(f.admin), "laptop")).Machine
	must(f.OpenFolder(ctx, owner.Actor, store.Grant{Grant: api.Grant{Machine: laptop, Folder: "app", Access: api.AccessWrite}, FolderID: "its path"}, "ann"))
	must(f.RevokeMachine(ctx, owner.Actor, "laptop"))
	f.wantEnrol(f.invite(f.admin), "laptop", "")
	f.want(api.CodeNotFound, errOf(f.Visit(ctx, ann.caller.User, store.Machine{ID: laptop.ID}, "app", api.AccessRead)))
}

func TestAPersonEndsOnlyTheirOwnJoinStrings(t *testing.T) {
	f, ctx := onEither(t), t.Context()
	ann := f.member("ann")
	used, open, others := f.invite(ann.caller.User), f.invite(ann.caller.User), f.invite(f.admin)
	key := must(f.Enrol(ctx, used, "laptop")).Key
	f.want("", f.RevokeMachineInvites(ctx, ann.Actor), errOf(f.MachineByKey(ctx, key)))
	f.wantEnrol(open, "desk", api.CodeInviteUnknown)
	f.wantEnrol(others, "desk", "")
}
