package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
)

// Config is what [NewRuntimes] needs.
type Config struct {
	// Home is the daemon's, whose lock the caller holds.
	Home    string
	Drivers []Driver
	// ACP makes the driver of a runtime that only the profile knows.
	ACP func(name string) Driver
	// Settings returns the profile's as they are now. It may be nil.
	Settings func() Settings
	// Env replaces the environment of the owner's login shell if it is not nil.
	Env Env
	// Silence is how long a runtime may say nothing, outside a tool, before it is
	// stopped. It has a fifth of that to start in. The default is ten minutes.
	Silence time.Duration
	Log     *slog.Logger
}

// Runtimes finds and starts a machine's runtimes.
type Runtimes struct {
	config  Config
	forest  *forest
	shell   shellEnv
	shelves shelves
}

// NewRuntimes first ends what an earlier daemon with the same home has left running.
// It starts nothing. The caller stops each [Process] that it starts.
func NewRuntimes(config Config) *Runtimes {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	config.Silence = cmp.Or(config.Silence, 10*time.Minute)
	if config.Settings == nil {
		config.Settings = func() Settings { return Settings{} }
	}
	r := &Runtimes{config: config, forest: newForest(config.Home), shelves: shelves{users: map[Shelf]int{}}}
	_ = os.RemoveAll(r.scratch())
	return r
}

func (r *Runtimes) scratch() string { return filepath.Join(r.config.Home, "launches") }

func (r *Runtimes) drivers(settings Settings) []Driver {
	drivers := slices.Clone(r.config.Drivers)
	for _, added := range settings.Runtimes {
		if r.config.ACP != nil && len(added.Command) > 0 && !slices.ContainsFunc(drivers, named(added.Name)) {
			drivers = append(drivers, r.config.ACP(added.Name))
		}
	}
	return drivers
}

func named(name string) func(Driver) bool {
	return func(d Driver) bool { return strings.EqualFold(d.Info().Name, name) }
}

func (r *Runtimes) driver(settings Settings, name string) (Driver, error) {
	drivers := r.drivers(settings)
	if i := slices.IndexFunc(drivers, named(name)); i >= 0 {
		return drivers[i], nil
	}
	var names []string
	for _, d := range drivers {
		names = append(names, d.Info().Name)
	}
	return nil, Failf(api.CodeRuntimeUnknown, "the machine has no runtime named %q: choose one of %s, or add it with its command to the machine's profile", name, strings.Join(names, ", "))
}

// Vet returns the [Failure] that Start would meet before it ran anything, if any: a
// runtime that is unknown, missing or too old, or a bad mode or provider. A missing
// login is only a warning, since the owner may log in before the first message.
func (r *Runtimes) Vet(ctx context.Context, launch Launch) (warning string, err error) {
	driver, h, err := r.resolve(ctx, launch)
	if err == nil && h.Provider == nil && driver.Login(ctx, h.Program) == api.LoggedOut {
		warning = loggedOut(h.info, h.Model).Detail
	}
	return warning, err
}

func (r *Runtimes) resolve(ctx context.Context, launch Launch) (Driver, *Host, error) {
	settings := r.config.Settings()
	driver, err := r.driver(settings, launch.Runtime)
	if err != nil {
		return nil, nil, err
	}
	if launch.Mode = cmp.Or(launch.Mode, api.ModeAsk); !launch.Mode.Valid() {
		return nil, nil, Failf(api.CodeRuntimeConfig, "%q is not a mode: choose plan, ask, accept_edits or allow_all", launch.Mode)
	}
	h := &Host{Launch: launch, info: driver.Info()}
	h.Log = r.config.Log.With("runtime", h.info.Name)
	own := settings.runtime(h.info.Name)
	if h.Program, err = r.find(ctx, h.info, own); err != nil {
		return nil, nil, err
	}
	h.Program.Env = h.Program.Env.With(launch.Env...)
	if path := filepath.SplitList(h.Program.Env.Get("PATH")); launch.Bin != "" && !slices.Contains(path, launch.Bin) {
		h.Program.Env = h.Program.Env.With("PATH=" + strings.Join(append(path, launch.Bin), string(os.PathListSeparator)))
	}
	if h.Provider, h.Model, err = settings.provider(cmp.Or(launch.Model, own.Model), h.Program.Env); err != nil {
		return nil, nil, err
	}
	// These two come from a server, and some runtimes take them as arguments.
	if !plainArgument(h.Model, true) {
		return nil, nil, Failf(api.CodeRuntimeConfig, "%q cannot be the name of a model", h.Model)
	}
	// A runtime's own ID may be a path with the folder's name in it, whatever that is.
	if !plainArgument(h.Resume, runtime.GOOS == "windows") {
		return nil, nil, Failf(api.CodeResumeFailed, "%s cannot be given %q as the name of a conversation", h.info.Name, h.Resume)
	}
	return driver, h, nil
}

// plainArgument reports whether word reaches a program as a value, and with shim, also
// through a .cmd file.
func plainArgument(word string, shim bool) bool {
	return !strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "\r\n\x00") && (!shim || !strings.ContainsAny(word, `"%&|<>^`))
}

// Start returns a runtime that is ready for a turn. ctx covers only the start. Unless
// ctx ended, the error is a [Failure]; after RESUME_FAILED, a start without
// Launch.Resume can work.
func (r *Runtimes) Start(ctx context.Context, launch Launch) (*Process, error) {
	driver, h, err := r.resolve(ctx, launch)
	if err != nil {
		return nil, err
	}
	if err := r.prepare(h); err != nil {
		return nil, Failf(api.CodeRuntimeConfig, "%s cannot start: %v", h.info.Name, err)
	}
	p := &Process{host: h, forest: r.forest, silence: r.config.Silence, sending: make(chan struct{}, 1), events: make(chan api.AgentEvent, 256), gone: make(chan struct{})}
	p.life, p.end = context.WithCancelCause(context.Background())
	h.process = p
	h.settleMCP()
	h.Skills = distinct(h.Skills)
	if h.Shelf, err = r.shelves.take(ctx, h); err != nil {
		p.end(err)
		_ = os.RemoveAll(h.scratch)
		return nil, Failf(api.CodeRuntimeConfig, "%s cannot start: %v", h.info.Name, err)
	}

	limit := r.config.Silence / 5
	opening, cancel := context.WithTimeoutCause(ctx, limit, Failf(api.CodeRuntimeSilent,
		"%s did not start within %s: run %s in %s on the machine to see what it waits for", h.info.Name, limit, h.Program.Path, h.Dir))
	defer cancel()
	// The end of a child is left to the driver, which may know a better reason.
	keep := context.AfterFunc(opening, func() { p.end(errInterrupted) })
	session, err := driver.Open(opening, h)
	if err == nil {
		p.session = session
	}
	go p.retire()
	if !keep() || opening.Err() != nil {
		err = context.Cause(opening)
	}
	if err == nil {
		return p, nil
	}
	p.Stop()
	if _, ok := errors.AsType[*Failure](err); !ok && ctx.Err() == nil {
		err = Failf(api.CodeRuntimeCrashed, "%s did not start: %.2000s. Run %s in %s on the machine to see why", h.info.Name, err, h.Program.Path, h.Dir)
	}
	return nil, err
}

func (r *Runtimes) prepare(h *Host) error {
	_, err := os.Stat(h.Dir)
	if err == nil && h.StateDir != "" {
		err = os.MkdirAll(h.StateDir, 0o700)
	}
	if err == nil {
		err = os.MkdirAll(r.scratch(), 0o700)
	}
	if err == nil {
		h.scratch, err = os.MkdirTemp(r.scratch(), "")
	}
	return err
}
