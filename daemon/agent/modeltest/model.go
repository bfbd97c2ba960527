// Package modeltest is a scripted model on loopback, so that tests can drive real
// runtimes without an account. It streams Anthropic Messages, OpenAI Responses and
// OpenAI Chat Completions.
//
// A test gives each prompt a cue, and says what the model does then:
//
//	model := modeltest.Start(t)
//	model.On("tidy up", modeltest.Shell("rm old.txt"), modeltest.Say("Done."))
//
// The model keeps no place in its script. It finds the latest cue in what the user
// said, and takes one step further for each tool result since.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// What each answer reports as used. InputTokens excludes CachedTokens.
const (
	InputTokens  = 70
	CachedTokens = 30
	OutputTokens = 11
)

// Key is the made-up key that tests give to runtimes.
const Key = "sk-made-up-for-tests"

// Step is one answer of the model, in the order of its fields.
type Step struct {
	// Status, if set, is the whole answer: 401 is an expired login.
	Status   int
	Thinking string
	// Text is streamed word by word.
	Text string
	// Hang keeps the answer open until the runtime drops it.
	Hang bool
	// Call chooses a tool among those that the runtime offers.
	Call func(Request) Call
}

// Say is a step that only replies.
func Say(text string) Step { return Step{Text: text} }

// Model is the server.
type Model struct {
	// URL has no path. OpenAI's clients want URL + "/v1".
	URL string

	serial atomic.Int64

	mu       sync.Mutex
	scripts  map[string][]Step
	requests []Request
}

// Start runs a model until the test ends.
func Start(t testing.TB) *Model {
	m, stop := Listen()
	t.Cleanup(stop)
	return m
}

// Listen runs a model until stop is called. Off its script it says "OK".
func Listen() (m *Model, stop func()) {
	m = &Model{scripts: map[string][]Step{}}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", m.serve(streamMessages))
	mux.Handle("POST /v1/responses", m.serve(streamResponses))
	mux.Handle("POST /v1/chat/completions", m.serve(streamChat))
	server := httptest.NewServer(mux)
	m.URL = server.URL
	return m, func() {
		server.CloseClientConnections()
		server.Close()
	}
}

// On sets the steps for prompts that contain cue.
func (m *Model) On(cue string, steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts[cue] = steps
}

// Requests returns those that were answered from cue's script, oldest first.
func (m *Model) Requests(cue string) []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.requests), func(r Request) bool { return r.cue != cue })
}

func (m *Model) next(request *Request) Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Runtimes ask for titles and summaries on the side, and offer no tools then.
	if len(request.Tools) > 0 {
		request.findCue(m.scripts)
	}
	m.requests = append(m.requests, *request)
	if steps := m.scripts[request.cue]; len(request.Results) < len(steps) {
		return steps[len(request.Results)]
	}
	return Say("OK")
}

type object = map[string]any

// answer is a step on its way out.
type answer struct {
	Step
	id, model string
	call      *Call
	w         http.ResponseWriter
	r         *http.Request
}

func (m *Model) serve(stream func(*answer)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, err := parseRequest(r.Header, body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		a := &answer{Step: m.next(&request), id: fmt.Sprint(m.serial.Add(1)), model: request.Model, w: w, r: r}
		if a.Status != 0 {
			kind := map[bool]string{true: "authentication_error", false: "invalid_request_error"}[a.Status == http.StatusUnauthorized]
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(a.Status)
			_, _ = io.WriteString(w, encode(object{"type": "error", "error": object{"type": kind, "message": "the scripted model says " + http.StatusText(a.Status)}}))
			return
		}
		if a.Call != nil {
			a.call = new(a.Call(request))
		}
		w.Header().Set("Content-Type", "text/event-stream")
		stream(a)
	}
}

// send writes one event, which is named after its type if it has one.
func (a *answer) send(event object) {
	if name, ok := event["type"]; ok {
		fmt.Fprintf(a.w, "event: %s\n", name)
	}
	fmt.Fprintf(a.w, "data: %s\n\n", encode(event))
	_ = http.NewResponseController(a.w).Flush()
}

// sendText streams the text, and reports whether the answer goes on.
func (a *answer) sendText(event func(word string) object) bool {
	for word := range strings.SplitAfterSeq(a.Text, " ") {
		if word != "" {
			a.send(event(word))
		}
	}
	if a.Hang {
		<-a.r.Context().Done()
	}
	return !a.Hang
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
