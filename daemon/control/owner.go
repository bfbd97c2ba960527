package control

import (
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/agentteam/agentteam/daemon/uisession"
)

// Kind is the sort of program that owns a daemon.
type Kind string

// A daemon of the command line or of a service manager is its own owner's process.
const (
	OwnerCLI      Kind = "cli"
	OwnerService  Kind = "service"
	OwnerElectron Kind = "electron"
)

// Valid reports whether k is one of those.
func (k Kind) Valid() bool { return howToStop[k] != "" }

// Owner is who started a daemon and may stop it.
type Owner struct {
	Kind    Kind    `json:"kind"`
	Process Process `json:"process"`
}

// Orphaned reports whether the owner is a desktop application that has ended.
func (o Owner) Orphaned() bool { return o.Kind == OwnerElectron && !o.Process.alive() }

// Caller is a program that starts, adopts or stops a daemon. The daemon looks up when
// that process started, so a host need not know how.
type Caller struct {
	Kind Kind `json:"kind"`
	PID  int  `json:"pid"`
}

// adopt needs mu. The new owner and capability hold only once the receipt has them.
func (l *Listener) adopt(caller Caller, sessions *uisession.Store) (receipt, error) {
	switch {
	case l.isStopping():
		return receipt{}, errStopping
	case caller.Kind != OwnerElectron || !l.receipt.Owner.Orphaned():
		return receipt{}, problem(http.StatusConflict, codeNotOrphaned, "only a desktop application adopts, and only a daemon whose own application has ended")
	}
	process, err := processOf(caller.PID)
	if err != nil {
		return receipt{}, err
	}
	next := l.receipt
	next.Owner.Process, next.Capability = process, rand.Text()
	if err := next.write(l.home); err != nil {
		return receipt{}, fmt.Errorf("write the daemon's receipt: %w", err)
	}
	l.receipt = next
	sessions.RevokeAll() // Their windows went with the old owner.
	return next, nil
}

var howToStop = map[Kind]string{
	OwnerCLI:      `this daemon was started from a command line: "agentteam stop" ends it`,
	OwnerService:  `this daemon is a service: "agentteam service stop" ends it`,
	OwnerElectron: "this daemon belongs to the desktop application: quit that, which ends it unless it is set to keep running",
}

// HowToStop tells a person how to end a daemon of this owner.
func (o Owner) HowToStop() string {
	if o.Orphaned() {
		return `the desktop application left this daemon running: "agentteam stop" ends it`
	}
	return howToStop[o.Kind]
}

// shutDown needs mu. A command may also stop an orphan, which has nobody else to.
func (l *Listener) shutDown(caller Caller) error {
	owner := l.receipt.Owner
	allowed := caller.Kind == owner.Kind
	if owner.Orphaned() {
		allowed = caller.Kind == OwnerCLI
	} else if owner.Kind == OwnerElectron {
		allowed = allowed && caller.PID == owner.Process.PID
	}
	if !allowed {
		return problem(http.StatusForbidden, codeNotOwner, owner.HowToStop())
	}
	if !l.isStopping() {
		close(l.stopping)
	}
	return nil
}

func (l *Listener) isStopping() bool {
	select {
	case <-l.stopping:
		return true
	default:
		return false
	}
}
