package control

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/profile"
)

// The control surface proper is about the process. What commands ask about its
// work has a prefix of its own, and the same capability.
const (
	identityRoute = "/api/internal/control/v2/identity"
	serversRoute  = "/api/internal/daemon/v1/servers"
	changesRoute  = "/api/internal/daemon/v1/changes"

	capabilityHeader = "AgentTeam-Control"
	instanceHeader   = "AgentTeam-Instance"
	maxChange        = 1 << 20
)

// Daemon is what the listener controls.
type Daemon interface {
	Status() []channel.Status
	// Apply saves a change and puts it into effect, or does neither. It returns
	// the name of the server that it concerned.
	Apply(profile.Change) (string, error)
}

// Listener answers commands on loopback.
type Listener struct {
	home    string
	receipt receipt
	http    http.Server
	done    chan struct{}
}

// Listen starts to answer, and then writes the receipt over any that a crash left:
// holding the lock proves that one stale.
func Listen(lock *Lock, version string, daemon Daemon) (*Listener, error) {
	start, err := processStart(os.Getpid())
	if err != nil {
		return nil, fmt.Errorf("identify this process: %w", err)
	}
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open the control listener on loopback: %w", err)
	}
	self := Process{os.Getpid(), start}
	l := &Listener{home: lock.home, done: make(chan struct{}), receipt: receipt{
		Identity:   Identity{apiVersion, rand.Text(), version, self, Owner{ownerCLI, self}},
		URL:        "http://" + socket.Addr().String(),
		Capability: rand.Text(),
	}}
	l.http.Handler, l.http.ReadTimeout = l.guard(l.routes(daemon)), 10*time.Second
	go func() {
		defer close(l.done)
		_ = l.http.Serve(socket) // It returns only when closed.
	}()
	if err := l.receipt.write(lock.home); err != nil {
		_ = l.Close()
		return nil, fmt.Errorf("write the daemon's receipt: %w", err)
	}
	return l, nil
}

// Close removes the receipt and stops answering. Release the lock afterwards.
func (l *Listener) Close() error {
	err := errors.Join(os.RemoveAll(receiptPath(l.home)), l.http.Close())
	<-l.done
	return err
}

// guard keeps out other users of the machine, who lack the capability, and web
// pages, which reach loopback under a host name of their own.
func (l *Listener) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case "http://"+r.Host != l.receipt.URL:
			http.Error(w, "this listener answers only at its numeric address", http.StatusMisdirectedRequest)
		case subtle.ConstantTimeCompare([]byte(r.Header.Get(capabilityHeader)), []byte(l.receipt.Capability)) != 1:
			http.Error(w, "the control capability is missing or wrong", http.StatusUnauthorized)
		case r.Header.Get(instanceHeader) != l.receipt.Instance:
			http.Error(w, "the request is meant for another daemon", http.StatusConflict)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (l *Listener) routes(daemon Daemon) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+identityRoute, func(w http.ResponseWriter, _ *http.Request) { answer(w, l.receipt.Identity) })
	mux.HandleFunc("GET "+serversRoute, func(w http.ResponseWriter, _ *http.Request) { answer(w, daemon.Status()) })
	mux.HandleFunc("POST "+changesRoute, func(w http.ResponseWriter, r *http.Request) {
		var change profile.Change
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxChange))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&change) != nil {
			http.Error(w, "the running daemon does not understand this change: restart it, so that it is the same version as this command", http.StatusBadRequest)
			return
		}
		server, err := daemon.Apply(change)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		answer(w, server)
	})
	return mux
}

func answer(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // A command that has gone needs no answer.
}
