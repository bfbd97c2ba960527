package enrol

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/userauth"
	"github.com/agentteam/agentteam/quictransport"
)

// Destination is where a server has gone.
type Destination struct {
	URL string
	// CAFile, if set, replaces the saved one.
	CAFile string
	// TrustCertificate accepts a host that has only a valid certificate, such as a
	// reverse proxy that passes no UDP.
	TrustCertificate bool
}

// Move saves a server's new address, once the server there has shown the pinned
// key. A certificate proves only that a host is the one that was typed, and a
// mistyped host must not be sent the machine's key.
func Move(ctx context.Context, home, name string, to Destination) (control.Applied, error) {
	saved, err := profile.Load(home)
	if err != nil {
		return control.Applied{}, err
	}
	server, err := saved.Server(name)
	if err != nil {
		return control.Applied{}, err
	}
	if server.URL, err = userauth.ParseURL(to.URL); err != nil {
		return control.Applied{}, fmt.Errorf("the address was not changed: %w", err)
	}
	if to.CAFile != "" {
		server.CAFile = to.CAFile
	}
	if err := verify(ctx, server, to.TrustCertificate); err != nil {
		return control.Applied{}, fmt.Errorf("the address was not changed: %w", err)
	}
	return control.Apply(ctx, home, profile.Change{Server: server.Name, Confirm: true, Move: &profile.Address{URL: server.URL, CAFile: server.CAFile}})
}

var errUnproven = errors.New("an AgentTeam server answers there, but it did not show the pinned key, so it may not be yours. If yours is behind a reverse proxy that passes no UDP, check the URL and add --trust-certificate")

func verify(ctx context.Context, server *profile.Server, trustCertificate bool) error {
	usual, err := server.Dialer(quictransport.Auto)
	if err != nil {
		return err
	}
	if err := reach(ctx, usual, anyCarrier); err != nil || trustCertificate {
		return err
	}
	// With no authority to turn to, only the pin can pass. Plain HTTP shows no key.
	pinned, err := quictransport.NewDialer(quictransport.DialerConfig{URL: server.URL, Pin: server.Pin, Roots: x509.NewCertPool()})
	if err != nil || !strings.HasPrefix(server.URL, "https:") || reach(ctx, pinned, anyCarrier) != nil {
		return errUnproven
	}
	return nil
}
