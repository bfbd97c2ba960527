package auth

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// stepInterval is how late a revocation by another process takes hold, and the audit trail is written.
	stepInterval  = 500 * time.Millisecond
	pruneInterval = time.Hour
)

// Watch ends a running request once its caller has lost the right to it.
type Watch struct {
	watches   *watches
	caller    Caller
	workspace string

	// These are under the lock of watches.
	cut   func(cause error)
	extra []func(context.Context) error
	// judged is the era in which the request was last found to be allowed.
	judged uint64
}

type watches struct {
	// era counts revocations. Nothing is judged again until it moves.
	era  atomic.Uint64
	wake chan struct{}

	mu      sync.Mutex
	running map[*Watch]struct{}
}

func (a *Authority) revoked() {
	a.forget()
	a.watches.era.Add(1)
	select {
	case a.watches.wake <- struct{}{}:
	default:
	}
}

// Watch calls cut, which must not block, if the caller's credential ends or they leave
// the workspace, which may be "". It costs no query until something is revoked.
func (a *Authority) Watch(caller Caller, workspaceRef string, cut func(cause error)) *Watch {
	w := &Watch{watches: &a.watches, caller: caller, workspace: workspaceRef, cut: cut, judged: caller.era}
	a.watches.mu.Lock()
	defer a.watches.mu.Unlock()
	a.watches.running[w] = struct{}{}
	return w
}

// Require also ends the request if, after a revocation, allowed gives a refusal. What it
// depends on must be taken away with [store.Tx.NoteRevocation]. It runs on another goroutine.
func (w *Watch) Require(allowed func(context.Context) error) {
	w.watches.mu.Lock()
	defer w.watches.mu.Unlock()
	w.extra, w.judged = append(w.extra, allowed), w.caller.era
}

// Stop ends the watch, and may be called again. Once it returns, cut is not running and never will.
func (w *Watch) Stop() {
	w.watches.mu.Lock()
	defer w.watches.mu.Unlock()
	delete(w.watches.running, w)
}

// Run ends running requests whose right has gone, writes the audit trail and deletes what
// has expired, until ctx ends.
func (a *Authority) Run(ctx context.Context, logger *slog.Logger) {
	ticker := time.NewTicker(stepInterval)
	defer ticker.Stop()
	var heard string
	var pruned time.Time
	step := context.WithoutCancel(ctx)
	for failing, ending := false, false; !ending; {
		select {
		case <-ticker.C:
		case <-a.watches.wake:
		case <-ctx.Done():
			ending = true // One last step writes the rest of the trail.
		}
		last, err := a.store.Get(step, store.LastRevocation)
		if err == nil && last != heard {
			heard = last
			a.revoked()
		}
		err = errors.Join(err, a.judge(step), a.FlushAudit(step))
		if err == nil && time.Since(pruned) > pruneInterval {
			pruned = time.Now()
			err = a.store.Change(step, func(tx *store.Tx) error { return tx.Prune(pruned.Add(-historyLifetime)) })
		}
		if err != nil && !failing {
			logger.Error("cannot keep up with revocations and the audit trail", "error", err)
		}
		failing = err != nil
	}
}

// judge leaves a request running if the database fails, and tries again at the next step.
func (a *Authority) judge(ctx context.Context) error {
	ws, now := &a.watches, time.Now()
	era := ws.era.Load()
	expired := func(w *Watch) bool { return !w.caller.ends.IsZero() && now.After(w.caller.ends) }
	ws.mu.Lock()
	due := slices.DeleteFunc(slices.Collect(maps.Keys(ws.running)), func(w *Watch) bool { return w.judged == era && !expired(w) })
	ws.mu.Unlock()
	verdicts := map[[2]string]error{}
	for _, w := range due {
		key := [2]string{w.caller.Credential, w.workspace}
		verdict, known := verdicts[key]
		if expired(w) {
			verdict = errLoginEnded
		} else if !known {
			verdict = a.stillAllowed(ctx, w.caller, w.workspace)
			verdicts[key] = verdict
		}
		if err := w.settle(ctx, verdict, era); err != nil {
			return err
		}
	}
	return nil
}

func (a *Authority) stillAllowed(ctx context.Context, caller Caller, workspaceRef string) error {
	_, err := a.store.View(ctx).CredentialEnd(caller.Credential)
	if err == nil && workspaceRef != "" {
		_, err = a.Actor(ctx, caller, workspaceRef)
	}
	return ifMissing(err, errLoginEnded)
}

func (w *Watch) settle(ctx context.Context, verdict error, era uint64) error {
	ws := w.watches
	ws.mu.Lock()
	extra := w.extra
	ws.mu.Unlock()
	for i := 0; verdict == nil && i < len(extra); i++ {
		verdict = extra[i](ctx)
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	switch _, running := ws.running[w]; {
	case verdict == nil && len(extra) == len(w.extra):
		w.judged = era
	case verdict == nil || !running:
	case remote.IsPublic(verdict):
		delete(ws.running, w)
		w.cut(verdict)
	default:
		return verdict
	}
	return nil
}
