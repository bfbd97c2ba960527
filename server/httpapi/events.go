package httpapi

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/klauspost/compress/gzhttp"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

// lastWrite is how long a stream may still take to write when the server shuts down.
const lastWrite = 250 * time.Millisecond

type eventsParams struct {
	WorkspaceParams
	After        int64  `query:"after" minimum:"-1" default:"-1" doc:"Start after this cursor. Without it the stream starts now."`
	LastEventID  int64  `header:"Last-Event-ID" minimum:"-1" default:"-1" doc:"Stands in for after, as a browser sends it when it reconnects."`
	Conversation string `query:"conversation" doc:"Only this one's events, by name or ID."`
}

func (s *service) addEvents() {
	actRaw(s, huma.Operation{
		OperationID: "follow-events", Method: http.MethodGet, Path: workspacePath + "/events", Summary: "Follow what happens, as server-sent events",
		Responses: map[string]*huma.Response{"200": {
			Description: "Each event has its type as its name, its cursor as its ID, and this as its data.",
			Content:     contentOf[api.Event](s, "text/event-stream"),
		}},
	}, s.followEvents)
}

func (s *service) followEvents(e *exchange, actor auth.Actor, in *eventsParams) error {
	w, connection := e.answer, http.NewResponseController(e.answer)
	if in.LastEventID >= 0 {
		in.After = in.LastEventID
	}
	// A viewer who takes no bytes would otherwise hold up a shutdown.
	var watcher sync.WaitGroup
	done := make(chan struct{})
	defer watcher.Wait()
	defer close(done)
	watcher.Go(func() {
		select {
		case <-s.Chat.Ending():
			_ = connection.SetWriteDeadline(time.Now().Add(lastWrite))
		case <-done:
		}
	})

	began := false
	var sendErr error
	err := s.Chat.Follow(e, actor, in.Conversation, in.After, func(events []store.Event) error {
		if !began {
			began = true
			setStreamHeaders(w.Header())
		}
		if e.request.Method == http.MethodHead {
			sendErr = http.ErrBodyNotAllowed
			return sendErr
		}
		allowWrite(w, time.Now())
		if _, sendErr = w.Write(frame(events)); sendErr == nil {
			sendErr = connection.Flush()
		}
		return sendErr
	})
	if !began {
		return err
	}
	if err != nil && sendErr == nil {
		s.Logger.Error("an event stream failed", "error", err)
	}
	return nil
}

// setStreamHeaders asks everything on the way to pass each event on at once.
func setStreamHeaders(header http.Header) {
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
	if compressing(header) {
		header.Set(gzhttp.HeaderNoCompression, "1")
	}
}

// frame writes events in the format of EventSource, or a comment if there are none.
// Their JSON has no line breaks.
func frame(events []store.Event) (text []byte) {
	for _, event := range events {
		if event.Cursor != 0 || event.Type == api.EventReady {
			text = fmt.Appendf(text, "id: %d\n", event.Cursor)
		}
		text = fmt.Appendf(text, "event: %s\ndata: %s\n\n", event.Type, event.JSON)
	}
	if text == nil {
		return []byte(":\n\n")
	}
	return text
}
