package rig

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// Loopback is the address of everything that does not cross a line.
var Loopback = netip.MustParseAddr("127.0.0.1")

const (
	pollInterval = 10 * time.Millisecond
	// patience bounds a wait whose context has no deadline.
	patience = 30 * time.Second
)

// Build compiles agentteam into dir and returns its path. The working directory must be in the checkout.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "agentteam")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	// The tag and the variable are the Makefile's, so that what is measured is what people run.
	cmd := exec.CommandContext(ctx, "go", "build", "-tags", "grpcnotrace", "-o", binary, "github.com/agentteam/agentteam/cmd/agentteam")
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build agentteam (this works only inside its checkout): %w: %s", err, output)
	}
	return binary, nil
}

// ErrExited ends an Await early: the program that it waits for is gone.
var ErrExited = errors.New("the program has exited")

// Await calls try until it succeeds, fails with ErrExited or ctx ends.
func Await(ctx context.Context, try func(context.Context) error) error {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	for {
		err := try(ctx)
		if err == nil || errors.Is(err, ErrExited) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting (%w): %w", ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}
