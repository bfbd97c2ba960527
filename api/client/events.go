package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
)

const (
	// silenceLimit is a few of the server's heartbeats.
	silenceLimit = 45 * time.Second
	maxRedial    = 3 * time.Second
)

// FromNow starts a stream without what happened before it.
const FromNow = -1

// ErrReconnecting wraps the reason why [Client.Events] has no stream for now.
var ErrReconnecting = errors.New("lost the event stream")

var errStreamEnded = errors.New("the server ended it")

// Events yields what happens after a cursor, in one conversation or with "" in all.
// Each stream that it opens starts with [api.EventReady]; live output is seen only
// from then on, so wait for it before sending a message.
//
// When a stream breaks it yields an error that is [ErrReconnecting] and, unless the
// caller stops, opens another from where it was: no stored event is lost or repeated.
// Any other error is the last item.
func (c *Client) Events(ctx context.Context, conversation string, after int64) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		opened, pause := false, time.Duration(0)
		for {
			err := c.stream(ctx, conversation, after, func(event api.Event) bool {
				if event.Cursor != 0 || event.Type == api.EventReady {
					after = event.Cursor
				}
				opened, pause = true, 0
				return yield(event, nil)
			})
			if err == nil {
				return
			}
			if problem, ok := errors.AsType[*api.Problem](err); !opened || ctx.Err() != nil || ok && problem.Status < http.StatusInternalServerError {
				yield(api.Event{}, err)
				return
			}
			if !yield(api.Event{}, fmt.Errorf("%w: %w", ErrReconnecting, err)) {
				return
			}
			pause = min(2*pause+50*time.Millisecond, maxRedial)
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		}
	}
}

// stream returns nil only if handle stopped it.
func (c *Client) stream(ctx context.Context, conversation string, after int64, handle func(api.Event) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceLimit, func() { cancel(errors.New("the server has gone silent")) })
	defer silence.Stop()
	resp, err := c.send(ctx, http.MethodGet, c.inWorkspace("events")+queryOf("conversation", conversation, "after", strconv.FormatInt(after, 10)), nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return foreign(resp)
	}
	// The server puts each event on one line, with its type and cursor inside.
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, maxAnswer)
	for lines.Scan() {
		silence.Stop()
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			var event api.Event
			if err := json.Unmarshal(data, &event); err != nil {
				return cmp.Or(lines.Err(), err)
			}
			if !handle(event) {
				return nil
			}
		}
		silence.Reset(silenceLimit)
	}
	return cmp.Or(lines.Err(), errStreamEnded)
}
