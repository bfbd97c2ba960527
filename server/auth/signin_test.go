package auth_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/store/storetest"
	"github.com/agentteam/agentteam/session/remote"
)

const password = "caf\u00e9 in the morning"

func from(n int) auth.Client {
	return auth.Client{Address: netip.AddrFrom4([4]byte{192, 0, 2, byte(n)})}
}

// onEither is [setUp] on SQLite or on PostgreSQL.
func onEither(t *testing.T) fixture {
	s := storetest.New(t)
	return fixture{Authority: auth.New(s), t: t, store: s, admin: must(s.FirstUser(t.Context()))}
}

// inTime runs a test on a simulated clock.
func inTime(t *testing.T, test func(context.Context, fixture)) {
	synctest.Test(t, func(t *testing.T) { test(t.Context(), onEither(t)) })
}

func errOf[T any](_ T, err error) error { return err }

func (f fixture) want(code remote.Code, errs ...error) {
	f.t.Helper()
	for i, err := range errs {
		if remote.CodeOf(err) != code {
			f.t.Errorf("%d: got %q (%v), want %q", i, remote.CodeOf(err), err, code)
		}
	}
}

func (f fixture) use(link api.IssuedLink, name, password string) (auth.Grant, error) {
	return f.SignInByLink(f.t.Context(), api.LinkSignIn{LinkSecret: link.LinkSecret, Name: name, Password: password}, from(1))
}

func (f fixture) login(user store.User) api.LoginTokens {
	return *must(f.use(must(f.IssueLink(f.t.Context(), user, api.LinkToSignIn, "")), "", "")).Tokens
}

func (f fixture) withPassword() api.LoginTokens {
	return *must(f.use(must(f.IssueLink(f.t.Context(), f.admin, api.LinkToSetUp, "")), "", password)).Tokens
}

func (f fixture) caller(token string) auth.Caller { return must(f.Authenticate(f.t.Context(), token)) }

func (f fixture) tryToken(token string) error { return errOf(f.Authenticate(f.t.Context(), token)) }

func (f fixture) run() {
	var running sync.WaitGroup
	running.Go(func() { f.Run(f.t.Context(), slog.New(slog.NewTextHandler(f.t.Output(), nil))) })
	f.t.Cleanup(running.Wait)
}

func TestGuessingLooksTheSameForAnyNameAndIsSlowed(t *testing.T) {
	inTime(t, func(ctx context.Context, f fixture) {
		f.withPassword()
		var answers [2][]string
		for i, name := range []string{"admin", "nobody"} {
			for range 5 {
				err := errOf(f.SignIn(ctx, name, "wrong", from(2)))
				f.want(api.CodeSignInFailed, err)
				answers[i] = append(answers[i], err.Error())
			}
			err := errOf(f.SignIn(ctx, name, password, from(2)))
			f.want(api.CodeThrottled, err)
			answers[i] = append(answers[i], fmt.Sprint(err))
		}
		if fmt.Sprint(answers[0]) != fmt.Sprint(answers[1]) {
			f.t.Errorf("the answers tell the names apart: %q", answers)
		}
		// From elsewhere, and on a keyboard that spells the accent another way.
		f.want("", errOf(f.SignIn(ctx, "admin", "cafe\u0301 in the morning", from(3))))
		refusal, _ := errors.AsType[auth.ThrottledError](errOf(f.SignIn(ctx, "admin", password, from(2))))
		time.Sleep(refusal.Wait)
		f.want("", errOf(f.SignIn(ctx, "admin", password, from(2))))
	})
}

func TestManyGuessersCannotLockAPersonOut(t *testing.T) {
	inTime(t, func(ctx context.Context, f fixture) {
		f.withPassword()
		for i := range 30 {
			f.want(api.CodeSignInFailed, errOf(f.SignIn(ctx, "ADMIN", "wrong", from(10+i))))
		}
		f.want(api.CodeThrottled, errOf(f.SignIn(ctx, "admin", "wrong", from(99))))
		f.want("", errOf(f.SignIn(ctx, "admin", password, from(1))))
	})
}

func TestRefreshSurvivesALostAnswerAndATwinButNotACopy(t *testing.T) {
	inTime(t, func(ctx context.Context, f fixture) {
		first := f.login(f.admin)
		time.Sleep(15 * time.Minute)
		f.want(api.CodeUnauthenticated, f.tryToken(first.Access), f.tryToken(first.Refresh), errOf(f.Refresh(ctx, first.Access)))

		lost := must(f.Refresh(ctx, first.Refresh))
		time.Sleep(48 * time.Hour)
		otherNode := auth.New(f.store)
		second := must(otherNode.Refresh(ctx, first.Refresh))
		f.want("", f.tryToken(second.Access))
		if twin := must(f.Refresh(ctx, first.Refresh)); twin != second || lost != second || second.Refresh == first.Refresh {
			f.t.Errorf("one token was followed by %v, %v and %v", lost, second, twin)
		}

		time.Sleep(61 * time.Second)
		f.want("", f.tryToken(second.Access))
		f.want(api.CodeUnauthenticated, errOf(f.Refresh(ctx, first.Refresh)), f.tryToken(second.Access), errOf(f.Refresh(ctx, second.Refresh)))

		oldest := f.login(f.admin)
		newest := must(f.Refresh(ctx, must(f.Refresh(ctx, oldest.Refresh)).Refresh))
		f.want(api.CodeUnauthenticated, errOf(f.Refresh(ctx, oldest.Refresh)), f.tryToken(newest.Access))
	})
}

func TestRefreshesAtOnceAgree(t *testing.T) {
	f := onEither(t)
	first := f.login(f.admin)
	got := make([]api.LoginTokens, 8)
	var racers sync.WaitGroup
	for i := range got {
		racers.Go(func() { got[i], _ = f.Refresh(t.Context(), first.Refresh) })
	}
	racers.Wait()
	for _, tokens := range got {
		f.want("", f.tryToken(tokens.Access))
	}
}

func TestLoginEndsAtItsAgeWithAllThatItMade(t *testing.T) {
	inTime(t, func(ctx context.Context, f fixture) {
		tokens := f.login(f.admin)
		f.want("", f.Configure(ctx, time.Minute, nil, nil))
		f.run()
		time.Sleep(time.Minute - 2*time.Second)
		tokens = must(f.Refresh(ctx, tokens.Refresh))
		caller := f.caller(tokens.Access)
		phone := must(f.use(must(f.CreateLink(ctx, caller, api.LinkToSignIn)), "", "")).Tokens
		unused := must(f.CreateLink(ctx, caller, api.LinkToSignIn))
		stream, cut := context.WithCancelCause(ctx)
		defer f.Watch(caller, "", cut).Stop()
		time.Sleep(3 * time.Second)
		f.want(api.CodeUnauthenticated, context.Cause(stream), f.tryToken(tokens.Access), errOf(f.Refresh(ctx, tokens.Refresh)), f.tryToken(phone.Access))
		f.want(api.CodeInviteExpired, errOf(f.use(unused, "", "")))
	})
}

func TestNewPasswordEndsOtherLoginsAndLinks(t *testing.T) {
	f, ctx := onEither(t), t.Context()
	own, other := f.withPassword(), f.login(f.admin)
	caller := f.caller(own.Access)
	link := must(f.CreateLink(ctx, f.caller(other.Access), api.LinkToSignIn))
	change := api.PasswordChange{Current: "not the password", New: "another good password"}
	f.want(api.CodeSignInFailed, f.ChangePassword(ctx, caller, change, from(1).Address))
	change.Current = password
	f.want("", f.ChangePassword(ctx, caller, change, from(1).Address), f.tryToken(own.Access), errOf(f.SignIn(ctx, "admin", change.New, from(1))))
	f.want(api.CodeUnauthenticated, f.tryToken(other.Access))
	f.want(api.CodeInviteUnknown, errOf(f.use(link, "", "")))

	invite, invitation := f.invite(f.admin), f.invitation(f.as(f.admin).Actor)
	reset := must(f.Reset(ctx, f.admin, ""))
	f.want(api.CodeInviteUnknown, errOf(f.Enrol(ctx, invite, "laptop")), errOf(f.InspectLink(ctx, invitation.Secret)))
	f.want(api.CodeUnauthenticated, f.tryToken(own.Access), errOf(f.CreateLink(ctx, caller, api.LinkToSignIn)))
	f.want(api.CodeSignInFailed, errOf(f.SignIn(ctx, "admin", change.New, from(1))))
	if got := must(f.use(reset, "mallet", password)).User; got.Name != "admin" || !got.HasPassword {
		t.Errorf("after the reset the user is %+v", got)
	}
}

func TestLinkSignsInOneOfManyAtOnce(t *testing.T) {
	f := onEither(t)
	link := must(f.IssueLink(t.Context(), f.admin, api.LinkToSignIn, ""))
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() { _, _ = f.use(link, "", "") })
	}
	racers.Wait()
	if logins := must(f.store.View(t.Context()).LoginsOf(f.admin.ID)); len(logins) != 1 {
		t.Errorf("it began %d logins", len(logins))
	}
}

func TestTokenCannotGrowOrOutliveItsTime(t *testing.T) {
	inTime(t, func(ctx context.Context, f fixture) {
		person := f.caller(f.login(f.admin).Access)
		lab := must(f.CreateWorkspace(ctx, person, "lab"))
		secret := must(f.CreateToken(ctx, person, api.NewToken{Name: "ci", Workspace: "LAB", ExpiresIn: 60})).Secret
		f.want(api.CodeNameTaken, errOf(f.CreateToken(ctx, person, api.NewToken{Name: "CI", Workspace: "lab"})), errOf(f.CreateWorkspace(ctx, person, "Lab")))
		token := f.caller(secret)
		f.want("", token.Reaches("Lab"), token.Reaches(lab.ID))
		f.want(api.CodeNotFound, token.Reaches("default"))
		if seen := must(f.Me(ctx, token)).Workspaces; len(seen) != 1 {
			f.t.Errorf("the token sees %v", seen)
		}
		for _, c := range []auth.Caller{token, f.caller(must(f.IssueToken(ctx, f.admin, store.ServiceToken)))} {
			f.want(api.CodeForbidden, errOf(f.CreateToken(ctx, c, api.NewToken{Name: "more", Workspace: "lab"})), errOf(f.CreateLink(ctx, c, api.LinkToSignIn)),
				f.ChangePassword(ctx, c, api.PasswordChange{New: password}, from(1).Address), errOf(f.Logins(ctx, c)), f.RevokeLogin(ctx, c, person.Login))
		}
		time.Sleep(time.Minute)
		f.want(api.CodeUnauthenticated, f.tryToken(secret))
	})
}

func TestRevocationOnAnotherNodeEndsOnlyItsOwnRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := setUp(t), t.Context()
		other := must(store.Open(ctx, f.dir+"/a #1 100%.db"))
		defer other.Close()
		f.run()
		watch := func(c auth.Caller) context.Context {
			request, cut := context.WithCancelCause(ctx)
			t.Cleanup(f.Watch(c, "default", cut).Stop)
			return request
		}
		kept, ended := f.caller(f.login(f.admin).Access), f.caller(f.login(f.admin).Access)
		going, running := watch(kept), watch(ended)
		f.want("", auth.New(other).RevokeLogin(ctx, kept, ended.Login))
		time.Sleep(time.Second)
		late := watch(ended) // It was let in before, and is watched only after.
		time.Sleep(time.Second)
		f.want(api.CodeUnauthenticated, context.Cause(running), context.Cause(late))
		f.want("", going.Err())
	})
}
