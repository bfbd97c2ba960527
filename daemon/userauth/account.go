package userauth

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// ErrRejected is a login that its server has refused in so many words. Nothing else
// asks for a new sign-in: not silence, a 429, a 5xx or a full disk.
var ErrRejected = errors.New("the server no longer accepts the saved login")

// Standing is how the last exchange with an account's server went.
type Standing int32

// An account that is Rejected stays so.
const (
	Ready Standing = iota
	Unreachable
	Rejected
)

// signOutLimit keeps a server that is down from holding up a sign-out.
const signOutLimit = 3 * time.Second

// Account is one person's login on one server.
type Account struct {
	Server
	User api.Ref

	store      *Store
	way        *way
	session    *client.Session
	refresh    string // under the store's writing
	workspaces atomic.Pointer[[]api.Ref]
	standing   atomic.Int32
}

func (s *Store) newAccount(server Server, user api.Ref, workspaces []api.Ref, credentials client.Credentials) *Account {
	a := &Account{Server: server, User: user, store: s, way: newWay(server), refresh: credentials.Refresh}
	a.workspaces.Store(&workspaces)
	a.session = client.NewSession(server.URL, a.way, credentials, a.keep)
	return a
}

// keep is the account's [client.Keeper]. The session calls it for one renewal at a time.
func (a *Account) keep(_ context.Context, renew func(client.Credentials) (client.Credentials, error)) error {
	if a.Standing() == Rejected {
		return ErrRejected
	}
	before := a.refresh // only this function writes it
	renewed, err := renew(client.Credentials{Refresh: before})
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Status == http.StatusUnauthorized {
		a.stand(Rejected)
		return ErrRejected
	}
	if err != nil {
		return err
	}
	s := a.store
	s.writing.Lock()
	defer s.writing.Unlock()
	a.refresh = renewed.Refresh
	if err = s.save(s.accounts, s.last); err != nil {
		a.refresh = before // still good, since the new access token is never used
	}
	return err
}

// RoundTrip sends a request that is addressed to the account's server, under its login.
// It fails with [ErrRejected], a [StorageError], the *[api.Problem] with which the server
// put off a renewal, or the network's error.
func (a *Account) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := a.session.RoundTrip(request)
	switch {
	case err == nil:
		a.stand(Ready)
	case !errors.Is(request.Context().Err(), context.Canceled):
		a.stand(Unreachable)
	}
	return answer, err
}

// Standing says how the last exchange went.
func (a *Account) Standing() Standing { return Standing(a.standing.Load()) }

func (a *Account) stand(now Standing) {
	for before := a.Standing(); before != now && before != Rejected; before = a.Standing() {
		if a.standing.CompareAndSwap(int32(before), int32(now)) {
			a.store.changed()
		}
	}
}

// Client calls the server about a workspace, as the person.
func (a *Account) Client(workspace string) *client.Client {
	c := client.New(a.URL, "", a)
	c.Workspace = workspace
	return c
}

// Workspaces returns those that the person was in when the server was last asked.
func (a *Account) Workspaces() []api.Ref { return *a.workspaces.Load() }

// Update asks the server which workspaces the person is in now.
func (a *Account) Update(ctx context.Context) error {
	me, err := a.Client("").Me(ctx)
	now := refsOf(me.Workspaces)
	if err != nil || slices.Equal(now, a.Workspaces()) {
		return err
	}
	s := a.store
	defer s.changed()
	s.writing.Lock()
	defer s.writing.Unlock()
	a.workspaces.Store(&now)
	return s.save(s.accounts, s.last)
}

func refsOf(workspaces []api.Workspace) (refs []api.Ref) {
	for _, workspace := range workspaces {
		refs = append(refs, api.Ref{ID: workspace.ID, Name: workspace.Name})
	}
	return refs
}

// signOut is a courtesy: a login that the server does not hear of ends at its maximum age.
func (a *Account) signOut(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), signOutLimit)
	defer cancel()
	_ = a.Client("").SignOut(ctx)
	a.way.close()
}
