package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/enrol"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/userauth"
)

// prepare readies a target that is about to be selected: it has the server confirm the
// workspace and this computer's machine, and makes one if the person has none.
func (g *Gateway) prepare(ctx context.Context, t target, first ComputerRequest) error {
	g.enrolling.Lock()
	defer g.enrolling.Unlock()
	asking, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	if t.account != nil && t.account.Update(asking) != nil {
		return nil // the target's state says why
	}
	t, err := g.validated(asking, t.ID)
	if err != nil || t.account == nil || t.Computer != computerNone {
		return err
	}
	machines, err := t.account.Client(t.WorkspaceID).Machines(asking)
	if err != nil || slices.ContainsFunc(machines, func(m api.Machine) bool { return !m.Guest }) {
		return remoteProblem(err)
	}
	_, err = g.create(t, first)
	return err
}

// validated needs enrolling. It returns a target as it is once its entries are validated.
func (g *Gateway) validated(ctx context.Context, id string) (target, error) {
	t, _ := g.lookUp(id)
	err := g.validate(ctx, t.entries)
	t, ok := g.lookUp(id)
	if !ok {
		return t, errNoTarget
	}
	return t, err
}

// validate needs enrolling. It asks each entry's own server what its key stands for, and
// removes an entry only on the answer that it is no longer that machine. A server that
// has merely never heard of the key may have been restored from the wrong backup.
func (g *Gateway) validate(ctx context.Context, entries []profile.Server) error {
	for _, entry := range entries {
		if err := g.quarantined(entry); err != nil {
			return err
		}
		place, err := enrol.Place(ctx, entry)
		refusal, refused := errors.AsType[*api.Problem](err)
		moved := err == nil && (cmp.Or(entry.MachineID, place.Machine.ID) != place.Machine.ID || cmp.Or(entry.WorkspaceID, place.Workspace.ID) != place.Workspace.ID)
		switch {
		case moved || refused && refusal.Code == api.CodeMachineRevoked:
			if !g.holds(entry.Key) {
				continue // a command has replaced it meanwhile
			}
			if _, err := g.config.Profile.Apply(profile.Change{Server: entry.Name, Leave: true}); err != nil {
				return err
			}
			g.config.Logger.Warn("left a server on which this machine is no more", "server", entry.Name, "machine", entry.Machine, "folders", entry.Folders)
		case refused && refusal.Code == api.CodeMachineKeyUnknown:
			g.doubt(entry.Key)
			return api.NewProblem(http.StatusConflict, CodeComputerTaken, fmt.Sprintf(
				`The server has no record of this computer's key, as after a restore from an older backup. The key and the shares are kept. To give them up and add the computer anew, first run "agentteam leave --server %s".`, entry.Name))
		case err != nil:
			return remoteProblem(err)
		default:
			g.confirm(entry.Key, place)
		}
	}
	return nil
}

func (g *Gateway) holds(key string) bool {
	return slices.ContainsFunc(g.config.Profile.Current().Servers, func(s profile.Server) bool { return s.Key == key })
}

func (g *Gateway) confirm(key string, place api.Place) {
	defer g.reconcile()
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.places, func(key string, _ api.Place) bool { return !g.holds(key) })
	g.places[key] = place
}

func (g *Gateway) doubt(key string) {
	defer g.reconcile()
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.places, key)
}

// create needs enrolling. It goes on if the window stops waiting, or the server would
// be left with a machine whose key nobody has.
func (g *Gateway) create(t target, wanted ComputerRequest) (Computer, error) {
	ctx, cancel := context.WithTimeout(g.life, callLimit)
	defer cancel()
	person := t.account.Client(t.WorkspaceID)
	invite, err := person.InviteMachine(ctx, api.NewMachineInvite{ExpiresIn: int(3 * callLimit.Seconds())})
	if err != nil {
		return Computer{}, remoteProblem(err)
	}
	join, err := api.ParseJoin(invite.Join)
	if err != nil {
		return Computer{}, err
	}
	// The address and the pin are those that the person confirmed, whatever the invite says.
	computer, err := g.join(ctx, t.account.Server, join.Token, wanted)
	if errors.Is(err, errUnsaved) {
		_ = person.RevokeMachine(ctx, computer.MachineID) // the error says what to do if this fails too
	}
	return computer, err
}

var errUnsaved = errors.New("the server made the machine, but its key could not be saved")

// namesTried bounds the search for a default name that no colleague's computer has.
const namesTried = 9

// join needs enrolling.
func (g *Gateway) join(ctx context.Context, server userauth.Server, token string, wanted ComputerRequest) (Computer, error) {
	if err := g.config.Profile.Ready(); err != nil {
		return Computer{}, badRequest(err)
	}
	chosen := strings.TrimSpace(wanted.Name)
	entry := profile.Server{URL: server.URL, Pin: server.Pin, CAFile: server.CAFile, Machine: cmp.Or(chosen, enrol.DefaultName()), Agents: !wanted.NoAgents}
	enrolled, err := enrol.Spend(ctx, &entry, token)
	for n := 2; chosen == "" && n <= namesTried; n++ {
		if refusal, ok := errors.AsType[*api.Problem](err); !ok || refusal.Code != api.CodeNameTaken {
			break
		}
		entry.Machine = fmt.Sprintf("%s-%d", enrol.DefaultName(), n)
		enrolled, err = enrol.Spend(ctx, &entry, token)
	}
	if err != nil {
		return Computer{}, remoteProblem(err)
	}
	place := api.Place{Machine: enrolled.Machine, Workspace: enrolled.Workspace, Owner: enrolled.Owner}
	computer := computerOf(server.URL, place)
	// A slow handshake undoes nothing: the key would be lost, and the daemon keeps trying.
	name, err := g.config.Profile.Apply(profile.Change{Join: &entry})
	if err != nil {
		return computer, fmt.Errorf("%w (%w): put that right, revoke %s if the server still lists it, and try again", errUnsaved, err, entry.Machine)
	}
	defer g.confirm(entry.Key, place)
	g.config.Logger.Info("this computer joined a server", "server", name, "machine", entry.Machine, "agents", entry.Agents)
	computer.Created = true
	return computer, g.awaitHandshake(ctx, name)
}

func computerOf(serverURL string, place api.Place) Computer {
	return Computer{
		ServerURL: serverURL, WorkspaceID: place.Workspace.ID, WorkspaceName: place.Workspace.Name,
		MachineID: place.Machine.ID, MachineName: place.Machine.Name, Owner: place.Owner.Name,
	}
}

func (g *Gateway) awaitHandshake(ctx context.Context, server string) error {
	if err := g.config.Links.AwaitServer(ctx, server); err != nil {
		return api.NewProblem(http.StatusGatewayTimeout, CodeComputerOffline,
			fmt.Sprintf(`This computer is added, but has not connected yet (%v). The daemon keeps trying; "agentteam doctor" looks for the cause.`, err))
	}
	return nil
}

// withSelected runs do under enrolling, on the window's target once that is validated.
func withSelected[Out any](ctx context.Context, g *Gateway, do func(context.Context, target) (Out, error)) (none Out, err error) {
	now, err := g.selected(ctx, visitOf(ctx).window)
	if err != nil {
		return none, err
	}
	g.enrolling.Lock()
	defer g.enrolling.Unlock()
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	t, err := g.validated(ctx, now.ID)
	if err != nil {
		return none, err
	}
	return do(ctx, t)
}

func (g *Gateway) checkComputer(ctx context.Context, _ *struct{}) (Target, error) {
	return withSelected(ctx, g, func(_ context.Context, t target) (Target, error) { return t.Target, nil })
}

var errTaken = api.NewProblem(http.StatusConflict, CodeComputerTaken,
	`This computer has joined this server as someone else's, or for another workspace. Run "agentteam leave" before you add it here.`)

func (g *Gateway) addComputer(ctx context.Context, in *withBody[ComputerRequest]) (Computer, error) {
	return withSelected(ctx, g, func(ctx context.Context, t target) (Computer, error) {
		switch {
		case t.account == nil:
			return Computer{}, errSignIn
		case t.Computer == computerNone:
			return g.create(t, in.Body)
		case t.Computer != computerBound:
			return Computer{}, errTaken
		}
		place := api.Place{Machine: api.Ref{ID: t.MachineID, Name: t.MachineName}, Workspace: api.Ref{ID: t.WorkspaceID, Name: t.WorkspaceName}, Owner: t.account.User}
		return computerOf(t.ServerURL, place), g.awaitHandshake(ctx, t.Server)
	})
}

func (g *Gateway) allowAgents(ctx context.Context, in *withBody[AgentsChoice]) (ActiveServer, error) {
	w := visitOf(ctx).window
	now, err := g.selected(ctx, w)
	if err != nil {
		return ActiveServer{}, err
	}
	// Without a name, the change would go to the profile's only server.
	if now.Server == "" {
		return ActiveServer{}, api.NewProblem(http.StatusNotFound, api.CodeNotFound, "This computer is no machine of yours in this workspace. Add it first.")
	}
	if _, err := g.config.Profile.Apply(profile.Change{Server: now.Server, Agents: &in.Body.Allowed}); err != nil {
		return ActiveServer{}, badRequest(err)
	}
	g.reconcile()
	active, _ := g.active(w)
	return active, nil
}
