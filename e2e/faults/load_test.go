//go:build e2e && linux

package faults

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// large takes a download long enough to be hit, and is different all along.
var large = func() []byte {
	noise := make([]byte, 768<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return noise
}()

// load is the clients, and the history that they write.
type load struct {
	*site
	began time.Time

	mu sync.Mutex
	history
	// tally counts operations by how they ended, and succeeded has when each client last began one that worked.
	tally     map[string]int
	succeeded map[string]time.Duration
}

func newLoad(s *site) *load {
	l := &load{site: s, began: time.Now(), tally: map[string]int{}, succeeded: map[string]time.Duration{}}
	for _, d := range s.desks {
		l.registers = append(l.registers, &register{name: d.name})
		l.chats = append(l.chats, &chat{name: d.name, sent: map[string]string{}})
	}
	return l
}

func (l *load) now() time.Duration { return time.Since(l.began) }

func (l *load) note(format string, args ...any) {
	l.t.Logf("%v: %s", l.now().Round(time.Millisecond), fmt.Sprintf(format, args...))
}

func (l *load) record(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *load) count(operation string, err error) {
	l.record(func() { l.tally[operation+": "+codeOf(err)]++ })
}

func codeOf(err error) string {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Code
	} else if err != nil {
		return "no answer"
	}
	return "acknowledged"
}

// start runs the clients. stop lets each finish its operation.
func (l *load) start(seeds *rand.Rand) (stop func()) {
	var clients sync.WaitGroup
	going, cancel := context.WithCancel(l.t.Context())
	repeat := func(name string, pause time.Duration, operation func(context.Context, *client.Client, *rand.Rand) error) {
		random := rand.New(rand.NewPCG(seeds.Uint64(), 0))
		l.record(func() { l.succeeded[name] = -1 })
		clients.Go(func() {
			for ; going.Err() == nil; time.Sleep(time.Duration(random.Int64N(int64(2 * pause)))) {
				ctx, cancel := context.WithTimeout(l.t.Context(), patience)
				began := l.now()
				err := operation(ctx, l.doors[random.IntN(len(l.doors))], random)
				if err == nil {
					l.record(func() { l.succeeded[name] = began })
				}
				if took := l.now() - began; took > 6*time.Second {
					l.note("it took %v to %s: %s", took.Round(time.Millisecond), name, codeOf(err))
				}
				cancel()
			}
		})
	}
	for i, r := range l.registers {
		repeat("write to "+r.name, 100*time.Millisecond, func(ctx context.Context, door *client.Client, random *rand.Rand) error {
			return l.write(ctx, door, r, random.IntN(8) == 0)
		})
		repeat("read from "+r.name, 50*time.Millisecond, func(ctx context.Context, door *client.Client, random *rand.Rand) error {
			return l.read(ctx, door, r, parts[random.IntN(len(parts))])
		})
		repeat("download from "+r.name, 500*time.Millisecond, func(ctx context.Context, door *client.Client, random *rand.Rand) error {
			return l.download(ctx, door, r.name, random.IntN(2) == 0)
		})
		repeat("talk to "+r.name, 100*time.Millisecond, func(ctx context.Context, door *client.Client, random *rand.Rand) error {
			return l.talk(ctx, door, l.doors[random.IntN(len(l.doors))], l.chats[i])
		})
	}
	return sync.OnceFunc(func() {
		cancel()
		clients.Wait()
	})
}

// served waits until every client has succeeded with something that it began from now on.
// It leaves out downloads, which yield to all the others and are better hit by the next burst.
func (l *load) served() error {
	since := l.now()
	return l.await(func(context.Context) (err error) {
		err = l.supervise()
		l.record(func() {
			for name, began := range l.succeeded {
				if began < since && !strings.HasPrefix(name, "download") {
					err = errors.Join(err, fmt.Errorf("could not %s since %v", name, began))
				}
			}
		})
		return err
	})
}

func (l *load) write(ctx context.Context, door *client.Client, r *register, deletes bool) (err error) {
	at, staged := client.Location{Machine: r.name, Folder: "app", Path: "register"}, filepath.Join(l.dir, r.name+"-staged")
	c, operation := change{deletes: deletes}, "delete"
	if c.began = l.now(); deletes {
		_, err = door.Delete(ctx, at)
	} else {
		operation = "write"
		var bundle client.Bundle
		for _, part := range parts {
			if err := errors.Join(os.WriteFile(staged+part, content(r.name, part, len(r.changes)), 0o600), bundle.Add(staged+part, part)); err != nil {
				return err
			}
		}
		_, err = door.Upload(ctx, at, &bundle, true, io.Discard)
	}
	l.count(operation, err)
	switch c.ended, c.answer = l.now(), codeOf(err); c.answer {
	case "acknowledged":
		c.outcome = acknowledged
	case "OUTCOME_UNKNOWN":
		c.outcome = unknown
	default:
		c.outcome, c.answer = refused, fmt.Sprint(c.answer, " from ", door.URL(), ": ", err)
	}
	l.record(func() {
		if r.changes = append(r.changes, c); codeOf(err) == "NOT_FOUND" {
			r.reads = append(r.reads, read{c.span, absent})
		}
	})
	return err
}

// fetch also returns what came before an error.
func fetch(ctx context.Context, door *client.Client, machine, path string, bulk bool) ([]byte, error) {
	file, err := door.Open(ctx, client.Location{Machine: machine, Folder: "app", Path: path}, bulk)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func (l *load) read(ctx context.Context, door *client.Client, r *register, wanted string) error {
	began := l.now()
	data, err := fetch(ctx, door, r.name, "register/"+wanted, false)
	name, part, version := identify(data, err == nil)
	switch {
	case codeOf(err) == "NOT_FOUND":
		version, err = absent, nil
	case err != nil && !bytes.Contains(data, []byte("\n")):
		l.count("read", err)
		return err
	case name != r.name || part != wanted:
		version = garbled
	}
	l.count("read", err)
	l.record(func() { r.reads = append(r.reads, read{span{began, l.now()}, version}) })
	return err
}

func (l *load) download(ctx context.Context, door *client.Client, machine string, bulk bool) error {
	data, err := fetch(ctx, door, machine, "large", bulk)
	if !bytes.HasPrefix(large, data) || err == nil && len(data) < len(large) || codeOf(err) == "NOT_FOUND" {
		l.record(func() {
			l.wrong = append(l.wrong, fmt.Sprintf("wrong bytes: a download of %d from %s at %v: %v", len(data), machine, l.now(), err))
		})
	}
	l.count("download", err)
	return err
}

// talk repeats a message under its key until it is acknowledged, and waits for its turn to end.
// Every fourth has been sent through another door before, as if that answer had been lost.
func (l *load) talk(ctx context.Context, door, other *client.Client, c *chat) error {
	key := fmt.Sprint(c.name, "-", len(c.sent))
	if len(c.sent)%4 == 0 {
		_, err := other.Send(ctx, c.name, api.NewMessage{Text: script(key)}, key)
		l.count("message whose answer is dropped", err)
	}
	var sent api.Sent
	err := l.await(func(context.Context) (err error) {
		sent, err = door.Send(ctx, c.name, api.NewMessage{Text: script(key)}, key)
		l.count("message", err)
		door = l.front()
		return err
	})
	l.record(func() { c.sent[script(key)] = sent.ID })
	for err == nil {
		time.Sleep(150 * time.Millisecond)
		message, failure := door.Message(ctx, sent.ID)
		if err = ctx.Err(); failure == nil && len(message.Turns) > 0 && message.Turns[0].Status.Ended() {
			turn := message.Turns[0]
			if l.record(func() { l.tally[fmt.Sprint("turn: ", turn.Status, " ", turn.Code)]++ }); turn.Status == api.TurnCompleted {
				return nil
			}
			return errors.New(turn.Detail)
		}
	}
	return err
}

// view follows the event stream until the test ends.
func (l *load) view() {
	for event, err := range l.front().Events(l.t.Context(), "", 0) {
		l.record(func() {
			if err == nil && event.Cursor != 0 && event.Type != api.EventReady {
				l.events = append(l.events, event)
			} else if err != nil && !errors.Is(err, client.ErrReconnecting) {
				l.wrong = append(l.wrong, "the event stream ended: "+err.Error())
			}
		})
	}
}
