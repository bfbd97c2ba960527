package git

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"sync"
)

// process is a running command, read as its output.
type process struct {
	output io.Reader
	cancel context.CancelFunc
	wait   func() error
}

func start(ctx context.Context, cancel context.CancelFunc, cmd *exec.Cmd) (io.ReadCloser, error) {
	var complaints tail
	cmd.Stderr = &complaints
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return &process{output: output, cancel: cancel, wait: sync.OnceValue(func() error {
		err := cmd.Wait()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return &Error{Command: cmd.Args[1], Status: exit.ExitCode(), Stderr: string(complaints)}
		}
		return err
	})}, nil
}

func (p *process) Read(buffer []byte) (int, error) {
	n, err := p.output.Read(buffer)
	if err != nil {
		if failure := p.wait(); failure != nil {
			return n, failure
		}
	}
	return n, err
}

func (p *process) Close() error {
	p.cancel()
	_ = p.wait() // A reader that cared has seen the error.
	return nil
}

// tail keeps the end of what is written: git can warn once for every file.
type tail []byte

func (t *tail) Write(text []byte) (int, error) {
	const keep = 2048
	*t = append(*t, text...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(text), nil
}
