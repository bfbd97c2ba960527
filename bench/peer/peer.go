// Package peer runs other reverse tunnels in front of a plain Go file server,
// so that bench can measure them as it measures AgentTeam.
//
// A peer is one command, started once on each host. It learns its side and its
// addresses from the BENCH_ variables that docs/performance.md lists.
package peer

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// Peer is a named tunnel.
type Peer struct {
	Name string
	Args []string
}

// QUIC reports whether the peer runs on QUIC, which it says by its name.
func (p Peer) QUIC() bool { return strings.Contains(strings.ToLower(p.Name), "quic") }

// Parse reads NAME=COMMAND, where COMMAND is for sh.
func Parse(text string) (Peer, error) {
	name, command, _ := strings.Cut(text, "=")
	if name = strings.TrimSpace(name); name == "" || strings.TrimSpace(command) == "" {
		return Peer{}, fmt.Errorf("the peer %q is not NAME=COMMAND", text)
	}
	return Peer{Name: name, Args: []string{"sh", "-c", command}}, nil
}

// BuiltIn names the peers that Prepare knows.
var BuiltIn = []string{"ssh-C", "ssh", "remotedialer"}

//go:embed ssh.sh
var sshScript string

// Prepare readies a built-in peer, and builds it into dir if it needs that.
func Prepare(ctx context.Context, name, dir string) (Peer, error) {
	switch name {
	case "ssh":
		return openSSH(name)
	case "ssh-C":
		return openSSH(name, "-C")
	case "remotedialer":
		return remotedialer(ctx, name, dir)
	}
	return Peer{}, fmt.Errorf("there is no built-in peer %q; choose from %s", name, strings.Join(BuiltIn, ", "))
}

func openSSH(name string, options ...string) (Peer, error) {
	if exec.Command("sh", "-c", "command -v ssh && PATH=$PATH:/usr/sbin command -v sshd").Run() != nil {
		return Peer{}, fmt.Errorf("the peer %s needs ssh and sshd: install openssh-client and openssh-server, or leave it out with --against", name)
	}
	return Peer{Name: name, Args: append([]string{"sh", "-c", sshScript, name}, options...)}, nil
}

func remotedialer(ctx context.Context, name, dir string) (Peer, error) {
	module, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return Peer{}, fmt.Errorf("find the checkout: %w", err)
	}
	binary := filepath.Join(dir, name)
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", binary, ".")
	build.Dir = filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), "bench", "remotedialer")
	if output, err := build.CombinedOutput(); err != nil {
		return Peer{}, fmt.Errorf("build the peer %s (this works only inside the checkout): %w: %s", name, err, output)
	}
	return Peer{Name: name, Args: []string{binary}}, nil
}
