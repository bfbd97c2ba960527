package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
)

// probeLimit is how long a program has to answer a question about itself.
const probeLimit = 30 * time.Second

// Program is an installed runtime.
type Program struct {
	Path string
	// Args come first on each of its command lines.
	Args    []string
	Env     Env
	Version string

	forest *forest
}

func (p Program) command(args []string) *exec.Cmd {
	cmd := exec.Command(p.Path, slices.Concat(p.Args, args)...)
	cmd.Env = p.Env
	return cmd
}

// Output runs the program to its end, and returns all that it printed. A status other
// than zero is an [exec.ExitError].
func (p Program) Output(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	var output bytes.Buffer
	cmd := p.command(args)
	cmd.Stdout, cmd.Stderr = &output, &output
	tree, err := p.forest.start(cmd)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, tree.stop)()
	if status := tree.wait(); ctx.Err() != nil {
		err = ctx.Err()
	} else if !status.Success() {
		err = &exec.ExitError{ProcessState: status}
	}
	return output.Bytes(), err
}

// Detect looks at every runtime, and asks those that are installed about their logins.
func (r *Runtimes) Detect(ctx context.Context) []api.Runtime {
	settings := r.config.Settings()
	drivers := r.drivers(settings)
	found := make([]api.Runtime, len(drivers))
	var probes sync.WaitGroup
	for i, driver := range drivers {
		probes.Go(func() { found[i] = r.detect(ctx, driver, settings) })
	}
	probes.Wait()
	return found
}

func (r *Runtimes) detect(ctx context.Context, driver Driver, settings Settings) api.Runtime {
	info := driver.Info()
	own := settings.runtime(info.Name)
	program, err := r.find(ctx, info, own)
	found := api.Runtime{Name: info.Name, Path: program.Path, Version: program.Version, Login: api.LoginUnknown}
	if err == nil {
		var provider *Provider
		if provider, _, err = settings.provider(own.Model, program.Env); provider != nil {
			found.Login = api.LoggedIn
		} else if err != nil {
			found.Login = api.LoggedOut
		} else if found.Login = driver.Login(ctx, program); found.Login == api.LoggedOut {
			err = loggedOut(info, own.Model)
		}
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		found.Code, found.Detail = failure.Code, failure.Detail
	}
	return found
}

func loggedOut(info Info, model string) *Failure {
	return Failf(api.CodeLoginRequired, "%s%s is not logged in: on the machine, %s", noProvider(model), info.Name, info.Login)
}

// noProvider comes before advice to log in, for a model that was left to the runtime. If
// that looks like PROVIDER/MODEL, the person may never have meant to use a login.
func noProvider(model string) string {
	name, _, split := strings.Cut(model, "/")
	if !split {
		return ""
	}
	return fmt.Sprintf("the machine's profile has no provider named %q: add it there, or correct the model. Without it the runtime's own account is used, and ", name)
}

// find returns as much as it found, also with an error.
func (r *Runtimes) find(ctx context.Context, info Info, own RuntimeSettings) (Program, error) {
	program, name := Program{Env: r.config.Env, forest: r.forest}, info.Program
	shell := r.config.Settings().ShellEnv
	if program.Env == nil && shell.Skip {
		program.Env = Env(os.Environ()).Without(ownerVariables...)
	} else if program.Env == nil {
		program.Env = r.shell.get(r.forest, r.config.Log)
	}
	program.Env = program.Env.Without(shell.Omit...).withAll(shell.Set).withAll(own.Env)
	advice := info.Install
	if len(own.Command) > 0 {
		name, program.Args, advice = own.Command[0], own.Command[1:], "correct its command in the profile"
	}
	if program.Path = program.Env.lookPath(name); program.Path == "" {
		return program, Failf(api.CodeRuntimeMissing, "%s is not installed (%s was not found): on the machine, %s", info.Name, name, advice)
	}
	if info.MinVersion == "" {
		return program, nil
	}
	var err error
	if program.Version, err = knownVersions.of(ctx, program); err != nil {
		if ctx.Err() != nil {
			return program, ctx.Err()
		}
		return program, Failf(api.CodeRuntimeCrashed, "%s does not tell its version (%v): on the machine, %s", program.Path, err, advice)
	}
	if slices.Compare(numbers(program.Version), numbers(info.MinVersion)) < 0 {
		knownVersions.forget(program)
		return program, Failf(api.CodeRuntimeTooOld, "%s is version %s, and %s or later is needed: on the machine, %s", program.Path, program.Version, info.MinVersion, info.Install)
	}
	return program, nil
}

// versions spares each start a second run of the program, until its file changes.
type versions struct{ known sync.Map }

// knownVersions are facts about files, so all [Runtimes] of a process share them.
var knownVersions versions

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+`)

func stamp(program Program) string {
	info, err := os.Stat(program.Path)
	if err != nil {
		return program.Path
	}
	return fmt.Sprint(program.Path, program.Args, info.Size(), info.ModTime())
}

func (v *versions) of(ctx context.Context, program Program) (string, error) {
	key := stamp(program)
	if version, ok := v.known.Load(key); ok {
		return version.(string), nil
	}
	output, err := program.Output(ctx, "--version")
	version := string(versionPattern.Find(output))
	if err != nil || version == "" {
		return "", errors.Join(err, fmt.Errorf("it printed %.300q", bytes.TrimSpace(output)))
	}
	v.known.Store(key, version)
	return version, nil
}

// forget lets an update be seen behind a version manager's shim, which never changes.
func (v *versions) forget(program Program) { v.known.Delete(stamp(program)) }

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}
