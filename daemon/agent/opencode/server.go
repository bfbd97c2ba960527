package opencode

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/agentteam/agentteam/daemon/agent"
)

// A gate lets one through at a time.
type gate chan struct{}

// startup is held from the choice of a port until the server is healthy or has failed.
// OpenCode sets up its database in that time, which two must not do at once. There is
// one for the whole daemon, since all of the owner's OpenCodes share a database.
var startup = make(gate, 1)

func (g gate) pass(ctx context.Context, start func() error) error {
	select {
	case g <- struct{}{}:
		defer func() { <-g }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return start()
}

// server is a running "opencode serve".
type server struct {
	*agent.Child
	address, password string
	transport         http.Transport // Its zero value uses no proxy.
}

func serve(ctx context.Context, host *agent.Host, env agent.Env) (*server, error) {
	s := &server{password: rand.Text()}
	env = manage(env, map[string]string{"OPENCODE_SERVER_USERNAME": "opencode", "OPENCODE_SERVER_PASSWORD": s.password, "OPENCODE_ENABLE_QUESTION_TOOL": "1"})
	return s, startup.pass(ctx, func() error {
		// To OpenCode, port 0 means its default port.
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		s.address = free.Addr().String()
		_ = free.Close()
		_, port, _ := net.SplitHostPort(s.address)
		if s.Child, err = host.Spawn(agent.Command{Args: []string{"serve", "--hostname", "127.0.0.1", "--port", port}, Env: env}); err != nil {
			return err
		}
		// A start that is given up ends the child, and the gate stays shut until it has gone.
		for !s.healthy(ctx) {
			select {
			case <-s.Done():
				return s.Err()
			case <-time.After(20 * time.Millisecond):
			}
		}
		return nil
	})
}

// healthy is impatient: a request that comes as the port opens is never answered.
func (s *server) healthy(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	var health struct{ Healthy bool }
	return s.call(ctx, http.MethodGet, "/global/health", nil, &health) == nil && health.Healthy
}

// refusal is an answer other than a success.
type refusal struct {
	status int
	body   []byte
}

func (r *refusal) Error() string {
	return fmt.Sprintf("%s: %s", http.StatusText(r.status), bytes.TrimSpace(r.body))
}

// request returns the body of a success.
func (s *server) request(ctx context.Context, method, path string, input any) (io.ReadCloser, error) {
	var body bytes.Buffer
	if input != nil {
		if err := json.NewEncoder(&body).Encode(input); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, &body)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth("opencode", s.password)
	request.Header.Set("Content-Type", "application/json")
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(response.Body, 2000))
		return nil, &refusal{response.StatusCode, text}
	}
	return response.Body, nil
}

func (s *server) call(ctx context.Context, method, path string, input, output any) error {
	body, err := s.request(ctx, method, path, input)
	if err != nil {
		return err
	}
	defer body.Close()
	if output == nil {
		_, err = io.Copy(io.Discard, body)
		return err
	}
	return json.NewDecoder(body).Decode(output)
}
