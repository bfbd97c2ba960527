// Package rig runs real agentteam processes for measurements and end-to-end
// tests. It knows the product only by its command line and its HTTP API.
//
//	server, err := rig.StartServer(ctx, rig.ServerConfig{Binary: binary, Dir: dir, Host: l.Server, Addr: l.ServerAddr()})
//	defer server.Close()
//	machine, err := server.Join(ctx, rig.MachineConfig{Name: "desk", Host: l.Desktop, Folder: folder})
//	err = machine.Start()
//	err = machine.AwaitCarrier(ctx, "quic")
//	answer, err := server.Client.Get(ctx, machine.FileURL("notes.txt"), nil, io.Discard)
//
// Without hosts and an address, everything runs on loopback and needs no root.
package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agentteam/agentteam/bench/line"
)

const (
	stopGrace = 10 * time.Second
	logTail   = 4 << 10
)

// Command is a program to run on a host.
type Command struct {
	Host *line.Host
	Args []string
	// Env is added to this process's environment, from which the settings
	// that would lead the program to another server or a proxy are left out.
	Env []string
	// Bare makes Env the whole environment.
	Bare bool
	// Contain makes even children that leave the process group, as sshd's do,
	// end with the program. It takes effect on a Host, since it needs root.
	Contain bool
}

func (c Command) build(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), leadsElsewhere), c.Env...)
	if c.Bare {
		cmd.Env = c.Env
	}
	cmd.SysProcAttr = tiedToParent(c.Contain && c.Host != nil)
	return cmd
}

func leadsElsewhere(setting string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(setting), "=")
	return strings.HasSuffix(name, "_PROXY") || strings.HasPrefix(name, "OTEL_") ||
		slices.Contains([]string{"AGENTTEAM_URL", "AGENTTEAM_TOKEN", "AGENTTEAM_PIN", "AGENTTEAM_DATABASE"}, name)
}

// Output runs the command to its end and returns its standard output, trimmed.
// An error includes what it wrote to standard error.
func (c Command) Output(ctx context.Context) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := c.build(ctx)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := c.Host.Start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		// Later arguments may be secrets.
		name := strings.Join(c.Args[:min(2, len(c.Args))], " ")
		err = fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(stdout.String()), err
}

// Start runs the command in the background and appends all its output to the file log.
func (c Command) Start(log string) (*Process, error) {
	output, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := c.build(context.Background())
	cmd.Stdout, cmd.Stderr = output, output
	if err := c.Host.Start(cmd); err != nil {
		return nil, err
	}
	p := &Process{process: cmd.Process, log: log, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.exit = cmd.Wait()
		killGroup(cmd.Process)
	}()
	return p, nil
}

// StartExtra runs this program again, with one more variable, to play other computers.
// Those would take nothing from this one, so it is held to one processor and few collections.
func StartExtra(host *line.Host, variable, log string) (*Process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return Command{Host: host, Args: []string{program}, Env: []string{variable, "GOGC=200", "GOMAXPROCS=1"}}.Start(log)
}

// Process is a program in the background. On Linux it ends with this process,
// and its process group ends with it.
type Process struct {
	process *os.Process
	log     string
	done    chan struct{}
	exit    error // set before done closes
}

// Signal sends a signal, such as SIGSTOP to play a laptop's sleep.
func (p *Process) Signal(signal os.Signal) error { return p.process.Signal(signal) }

// PID is the program's process ID.
func (p *Process) PID() int { return p.process.Pid }

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Stop asks the program to end, kills it if it lingers, and returns how it exited.
func (p *Process) Stop() error {
	if p.Signal(syscall.SIGTERM) == nil {
		select {
		case <-p.done:
		case <-time.After(stopGrace):
		}
	}
	p.Kill()
	return p.exit
}

// Kill ends the program as a crash would, and waits for it.
func (p *Process) Kill() {
	_ = p.process.Kill() // fails only if it has already ended
	<-p.done
}

// Log returns all that the program has written, in earlier runs too.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Tail returns the end of the log under a heading, for a failure's report.
func (p *Process) Tail() string {
	log := p.Log()
	return fmt.Sprintf("--- %s\n%s", filepath.Base(p.log), log[max(0, len(log)-logTail):])
}

// Memory returns the program's resident bytes, now and at their peak. It needs Linux.
func (p *Process) Memory() (resident, peak int64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.process.Pid))
	if err != nil {
		return 0, 0, err
	}
	for field, into := range map[string]*int64{"VmRSS:": &resident, "VmHWM:": &peak} {
		_, rest, _ := strings.Cut(string(status), field)
		if _, err := fmt.Sscan(rest, into); err != nil {
			return 0, 0, fmt.Errorf("read %s of process %d: %w", field, p.process.Pid, err)
		}
	}
	return resident << 10, peak << 10, nil
}
