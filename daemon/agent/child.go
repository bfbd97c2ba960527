package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
)

// Command says how a driver wants its runtime run.
type Command struct {
	// Args follow those of the profile. Others on the machine can read them, and a
	// Windows shim garbles them, so they hold no prompt, instructions or secret.
	Args []string
	// Env replaces the program's environment if it is not nil.
	Env Env
	// OnLine gets each line of output that starts like a JSON object, in order, on one
	// goroutine, and may keep it. It can be called before Spawn returns. It must not
	// wait for [Child.Call] or [Host.Ask]. It may be nil.
	OnLine func(child *Child, line []byte)
}

// Child is a running program. When it ends, so does the [Process].
type Child struct {
	host  *Host
	stdin io.WriteCloser
	tree  *tree
	noise tail // its errors, and its output that is not JSON
	done  chan struct{}
	err   error // set before done is closed

	writing sync.Mutex

	mu       sync.Mutex
	lastCall int
	calls    map[string]chan []byte
}

// Spawn starts the runtime in Launch.Dir.
func (h *Host) Spawn(command Command) (*Child, error) {
	program := h.Program
	if command.Env != nil {
		program.Env = command.Env
	}
	c := &Child{host: h, done: make(chan struct{}), calls: map[string]chan []byte{}}
	cmd := program.command(command.Args)
	cmd.Dir, cmd.Env, cmd.Stderr = h.Dir, program.Env.With("PWD="+h.Dir), &c.noise
	stdout, err := c.start(cmd)
	if err != nil {
		return nil, Failf(api.CodeRuntimeCrashed, "%s could not be started: %v", h.info.Name, err)
	}
	read := make(chan struct{})
	go func() {
		defer close(read)
		c.read(stdout, command.OnLine)
	}()
	go func() {
		defer close(c.done)
		status := c.tree.wait()
		select {
		case <-read:
		case <-time.After(outputGrace): // A process that escaped may hold the pipe open.
		}
		_ = stdout.Close()
		<-read
		c.err = Failf(api.CodeRuntimeCrashed, "%s ended unexpectedly (%s)%s. Send the message again; if this repeats, run %s in %s on the machine to see why",
			h.info.Name, status, c.noise.quote(), h.Program.Path, h.Dir)
	}()
	h.process.adopt(c)
	return c, nil
}

const outputGrace = 5 * time.Second

func (c *Child) start(cmd *exec.Cmd) (stdout io.ReadCloser, err error) {
	if c.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	// Unlike StdoutPipe, this one stays open until the last words are read.
	stdout, output, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd.Stdout = output
	if c.tree, err = c.host.process.forest.start(cmd); err != nil {
		_ = stdout.Close()
	}
	return stdout, err
}

func (c *Child) read(stdout io.Reader, onLine func(*Child, []byte)) {
	for line, err := range Lines(stdout) {
		switch {
		case err != nil:
			c.host.Notice(err.Error())
		case onLine != nil && bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")):
			c.host.Alive()
			onLine(c, line)
		default:
			_, _ = c.noise.Write(append(line, '\n'))
		}
	}
}

// Done is closed when the program and all that it started have ended, and OnLine has
// had the last line.
func (c *Child) Done() <-chan struct{} { return c.done }

// Err waits for Done, and returns a [Failure] that quotes the program's last words.
func (c *Child) Err() error {
	<-c.done
	return c.err
}

// Send writes message as one line of JSON. A program that has closed its input is
// stopped, so the caller learns of that through Done, with the program's last words.
func (c *Child) Send(message any) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err = c.stdin.Write(append(line, '\n')); err != nil {
		c.tree.stop()
	}
	return nil
}

// Call sends the message that request makes of a new ID, and waits until OnLine hands
// the answer to [Child.Resolve].
func (c *Child) Call(ctx context.Context, request func(id string) any) ([]byte, error) {
	answer := make(chan []byte, 1)
	c.mu.Lock()
	c.lastCall++
	id := "call-" + strconv.Itoa(c.lastCall)
	c.calls[id] = answer
	c.mu.Unlock()
	defer c.Resolve(id, nil)

	if err := c.Send(request(id)); err != nil {
		return nil, err
	}
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-c.done:
		if len(answer) > 0 {
			return <-answer, nil
		}
		return nil, c.err
	}
}

// Resolve ends the call with that ID, if one waits.
func (c *Child) Resolve(id string, answer []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiting, ok := c.calls[id]; ok {
		waiting <- answer
		delete(c.calls, id)
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(text []byte) (int, error) {
	const keep = 600
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, text[max(0, len(text)-keep):]...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(text), nil
}

func (t *tail) quote() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := strings.Join(strings.Fields(string(t.text)), " "); text != "" {
		return ", saying " + strconv.Quote(text)
	}
	return ""
}
