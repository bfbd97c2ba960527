package auth_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

type fixture struct {
	*auth.Authority
	t     *testing.T
	dir   string
	store *store.Store
	admin store.User
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func setUp(t *testing.T) fixture {
	dir := t.TempDir()
	s := must(store.Open(t.Context(), filepath.Join(dir, "a #1 100%.db")))
	t.Cleanup(func() { s.Close() })
	if err := s.Found(t.Context(), "admin", api.DefaultWorkspace); err != nil {
		t.Fatal(err)
	}
	return fixture{auth.New(s), t, dir, s, must(s.FirstUser(t.Context()))}
}

func (f fixture) invite(user store.User) string {
	return must(f.Invite(f.t.Context(), user, api.DefaultWorkspace, time.Hour))
}

func (f fixture) wantEnrol(invite, name string, want remote.Code) {
	f.t.Helper()
	if _, err := f.Enrol(f.t.Context(), invite, name); remote.CodeOf(err) != want {
		f.t.Errorf("enrol %q: got %q (%v), want %q", name, remote.CodeOf(err), err, want)
	}
}

func TestInviteEnrolsOneMachineOfManyAtOnce(t *testing.T) {
	f := setUp(t)
	invite := f.invite(f.admin)
	codes := make(chan remote.Code, 20)
	var racers sync.WaitGroup
	for i := range cap(codes) {
		racers.Go(func() {
			_, err := f.Enrol(t.Context(), invite, fmt.Sprint("m", i))
			codes <- remote.CodeOf(err)
		})
	}
	racers.Wait()
	close(codes)
	counts := map[remote.Code]int{}
	for code := range codes {
		counts[code]++
	}
	if counts[""] != 1 || counts[api.CodeInviteUsed] != 19 {
		t.Errorf("outcomes: %v", counts)
	}
}

func TestInviteExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setUp(t)
		first, second := f.invite(f.admin), f.invite(f.admin)
		time.Sleep(time.Hour - time.Second)
		f.wantEnrol(first, "early", "")
		time.Sleep(time.Second)
		f.wantEnrol(second, "late", api.CodeInviteExpired)
	})
}

func TestRefusedNameLeavesTheInviteGood(t *testing.T) {
	f := setUp(t)
	f.wantEnrol(f.invite(f.admin), "laptop", "")
	invite := f.invite(f.admin)
	f.wantEnrol(invite, "LAPTOP", api.CodeNameTaken)
	for _, name := range []string{"", "a:b", "a/b", "..", "-rf", "a b", "a\n", "\x1b[2J", strings.Repeat("a", 64)} {
		f.wantEnrol(invite, name, api.CodeBadName)
	}
	f.wantEnrol(invite, "desk.2", "")
}

func TestRevokedMachineLosesItsKeyAndOnlyThenItsName(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	old := must(f.Enrol(ctx, f.invite(f.admin), "laptop"))
	if err := f.store.Revoke(ctx, old.Machine.ID); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{old.Key, old.Machine.ID} {
		if _, err := f.MachineByKey(ctx, key); err == nil {
			t.Errorf("%.4s still opens the machine", key)
		}
	}
	again := must(f.Enrol(ctx, f.invite(f.admin), "LAPTOP"))
	if must(f.MachineByKey(ctx, again.Key)).ID != old.Machine.ID || again.Machine != old.Machine {
		t.Errorf("%v came back as %v", old.Machine, again.Machine)
	}
	f.wantEnrol(f.invite(f.admin), "laptop", api.CodeNameTaken)
}

func TestSecretsOpenOnlyTheirOwnDoor(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	token, invite := must(f.IssueToken(ctx, f.admin, store.PersonalToken)), f.invite(f.admin)
	key := must(f.Enrol(ctx, f.invite(f.admin), "laptop")).Key
	for _, secret := range []string{token, invite, key, ""} {
		_, asToken := f.Authenticate(ctx, secret)
		_, asKey := f.MachineByKey(ctx, secret)
		_, asInvite := f.Enrol(ctx, secret, "other")
		if (asToken == nil) != (secret == token) || (asKey == nil) != (secret == key) || (asInvite == nil) != (secret == invite) {
			t.Errorf("%.4s: as a token %v, as a key %v, as an invite %v", secret, asToken, asKey, asInvite)
		}
	}
}

func TestSecretsAreStoredHashed(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	invite := f.invite(f.admin)
	secrets := []string{invite, must(f.Enrol(ctx, invite, "findable-name")).Key, must(f.IssueToken(ctx, f.admin, store.ServiceToken))}
	var stored string
	for _, file := range must(os.ReadDir(f.dir)) {
		stored += string(must(os.ReadFile(filepath.Join(f.dir, file.Name()))))
	}
	if !strings.Contains(stored, "findable-name") {
		t.Fatal("the rows are not in the files that were searched")
	}
	for _, secret := range secrets {
		if strings.Contains(stored, secret[4:]) {
			t.Errorf("a secret that starts with %.4s is on disk", secret)
		}
	}
}

func TestKnownCallerNeedsNoDatabase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := setUp(t), t.Context()
		token := must(f.IssueToken(ctx, f.admin, store.PersonalToken))
		f.wantEnrol(f.invite(f.admin), "laptop", "")
		access := f.login(f.admin).Access
		request := func() {
			must(f.Machine(ctx, must(f.Authenticate(ctx, token)).User, "default", "laptop"))
			must(f.Actor(ctx, must(f.Authenticate(ctx, access)), "default"))
		}
		request()
		f.store.Close()
		if allocations := testing.AllocsPerRun(10, request); allocations > 0 {
			t.Errorf("%v allocations a request", allocations)
		}
	})
}

func TestRemovedTokenStopsWorkingWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := setUp(t), t.Context()
		old := must(f.IssueToken(ctx, f.admin, store.LocalToken))
		must(f.Authenticate(ctx, old))
		must(f.Authenticate(ctx, must(f.IssueToken(ctx, f.admin, store.LocalToken))))
		time.Sleep(time.Second)
		if _, err := f.Authenticate(ctx, old); remote.CodeOf(err) != api.CodeUnauthenticated {
			t.Errorf("the replaced token gave %v", err)
		}
	})
}

func TestMachineIsItsOwnersAlone(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	member := must(f.store.AddUser(ctx, "member", must(f.Workspace(ctx, f.admin, "default")).ID))
	theirs := must(f.Enrol(ctx, f.invite(member), "laptop"))
	for _, ref := range []string{"laptop", "Laptop", theirs.Machine.ID} {
		if got := must(f.Machine(ctx, member, theirs.Workspace.ID, ref)); got.ID != theirs.Machine.ID {
			t.Errorf("%s is %v to its owner", ref, got)
		}
		if _, err := f.Machine(ctx, f.admin, theirs.Workspace.ID, ref); remote.CodeOf(err) != api.CodeNotFound {
			t.Errorf("%s gave the workspace's owner %v", ref, err)
		}
	}
	if listed := must(f.Machines(ctx, f.admin, "default")); len(listed) != 0 {
		t.Errorf("the workspace's owner sees %v", listed)
	}
	f.wantEnrol(f.invite(f.admin), theirs.Machine.ID, "")
	if got := must(f.Machine(ctx, member, "default", theirs.Machine.ID)); got.Name != "laptop" {
		t.Errorf("a name that imitates an ID took its place: %v", got)
	}
}

func TestIssueKeyKeepsTheMachineAndEndsItsOldKey(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	old := must(f.IssueKey(ctx, f.admin, "default", "local"))
	before := must(f.MachineByKey(ctx, old))
	after := must(f.MachineByKey(ctx, must(f.IssueKey(ctx, f.admin, "default", "local"))))
	if _, err := f.MachineByKey(ctx, old); err == nil || before != after {
		t.Errorf("%v became %v, and the old key gave %v", before, after, err)
	}
}
