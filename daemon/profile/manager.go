package profile

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Links is what runs for a profile's servers.
type Links interface {
	// Serve makes the links match servers. It changes nothing unless commit succeeds.
	Serve(servers []Server, commit func() error) error
	// AwaitServer returns once the server of that name has accepted the machine.
	AwaitServer(ctx context.Context, name string) error
	// Runs reports whether a link with exactly that identity is registered.
	Runs(Server) bool
}

// Manager is a running daemon's profile, and the only one to change it. Changes and
// reloads take turns, and each reaches both the file and the links or neither. It is
// safe for concurrent use.
type Manager struct {
	home   string
	logger *slog.Logger
	state  atomic.Pointer[state]

	life     context.Context
	end      context.CancelFunc
	watching sync.WaitGroup
	// seen belongs to watch.
	seen sighting

	// changing is held for the whole of a change or a reload.
	changing    sync.Mutex
	links       Links
	subscribers []func(*Profile)
}

// state is replaced whole, so that nobody waits for a change in order to read.
type state struct {
	profile *Profile
	// problem says why the file is not what runs.
	problem error
	// quarantined is by the server's name, in lower case.
	quarantined map[string]error
}

var errStopping = errors.New("the daemon is stopping: try again")

// Open reads the profile of a home whose lock the caller holds. It starts nothing.
func Open(home string, logger *slog.Logger) (*Manager, error) {
	sweepDrafts(Path(home))
	seen := look(home)
	p, err := Load(home)
	if err != nil {
		return nil, err
	}
	m := &Manager{home: home, logger: logger, seen: seen}
	m.life, m.end = context.WithCancel(context.Background())
	m.state.Store(&state{profile: p, quarantined: map[string]error{}})
	return m, nil
}

// Start has links serve the profile, and follows the file until [Manager.Close].
func (m *Manager) Start(links Links) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	m.links = links
	m.watching.Go(m.watch)
	return m.serve(m.Current(), nothing)
}

// Close waits for a change that is under way, and refuses any later one.
func (m *Manager) Close() {
	m.end()
	m.watching.Wait()
	m.changing.Lock()
	defer m.changing.Unlock()
	m.links = nil
}

// Current returns the last good profile, which nobody may modify.
func (m *Manager) Current() *Profile { return m.state.Load().profile }

// Problem says why the file is not in effect, if it is not.
func (m *Manager) Problem() error { return m.state.Load().problem }

// Quarantined returns an error that wraps [ErrQuarantined] if the server of that
// name is. No traffic may go to it then.
func (m *Manager) Quarantined(server string) error {
	return m.state.Load().quarantined[strings.ToLower(server)]
}

// Subscribe has changed called after each change, reload, quarantine and repair, in
// order, and before the one who asked for it hears back. It must be quick, and must
// not itself change the profile.
func (m *Manager) Subscribe(changed func(*Profile)) {
	m.changing.Lock()
	defer m.changing.Unlock()
	m.subscribers = append(m.subscribers, changed)
}

// update needs changing.
func (m *Manager) update(change func(*state)) {
	next := *m.state.Load()
	next.quarantined = maps.Clone(next.quarantined)
	change(&next)
	m.state.Store(&next)
}

// publish needs changing.
func (m *Manager) publish(p *Profile) {
	m.update(func(s *state) { s.profile, s.problem = p, nil })
	for _, changed := range m.subscribers {
		changed(p)
	}
}

// serve needs changing. It leaves out the servers in quarantine.
func (m *Manager) serve(p *Profile, commit func() error) error {
	if m.links == nil {
		return errStopping
	}
	open := slices.DeleteFunc(slices.Clone(p.Servers), func(s Server) bool { return m.Quarantined(s.Name) != nil })
	return m.links.Serve(open, commit)
}

func nothing() error { return nil }
