//go:build e2e && linux

package e2e

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/daemon/profile"
)

// syncsMemory starts the daemon, and sees a note go each way. The one that goes up is
// larger than a body that a reverse proxy keeps in memory.
func (d *desktop) syncsMemory() {
	t, ctx, server := d.t, d.t.Context(), d.server.API()
	t.Helper()
	// The agent never runs, so any program will do as its runtime.
	saved, err := os.ReadFile(profile.Path(d.Home()))
	must(t, err)
	must(t, os.WriteFile(profile.Path(d.Home()), append(saved, "\nruntimes: [{name: idle, command: [cat]}]\n"...), 0o600))
	d.start(websocket)
	_, errAgent := server.CreateAgent(ctx, api.NewAgent{Name: "keeper", Machine: "desk", Runtime: "idle"})
	_, errMemory := server.CreateMemory(ctx, api.NewMemory{Name: "team"})
	_, errNote := server.PutNote(ctx, "team", "down.md", []byte(note))
	_, errBind := server.BindMemory(ctx, "team", "keeper", api.MemoryWrite)
	must(t, errors.Join(errAgent, errMemory, errNote, errBind))
	var found []string
	eventually(t, func() error {
		if found, _ = filepath.Glob(filepath.Join(d.Home(), "memory/*/team-*/notes/down.md")); len(found) == 0 {
			return errors.New("the clone lacks the server's note")
		}
		return nil
	})
	noise := make([]byte, 200<<10)
	rand.Read(noise)
	must(t, os.WriteFile(filepath.Join(filepath.Dir(found[0]), "up.bin"), noise, 0o600))
	eventually(t, func() error {
		page, err := server.Notes(ctx, "team", "")
		if err == nil && (len(page.Notes) != 2 || page.Notes[1].Size != int64(len(noise))) {
			err = errors.New("the server lacks the machine's note")
		}
		return err
	})
}

func TestMemoryWhereOnlyAProxyLeadsOut(t *testing.T) {
	n := newNetwork(t, line.Home)
	n.firewall(dropAll)
	n.tinyproxy(time.Hour)
	d := n.join(n.startServer(), viaProxy)
	d.syncsMemory()
	d.keepsSecret(proxyPassword)
}

func TestMemoryBehindNginx(t *testing.T) {
	d := newNetwork(t, line.Home).joinBehindNginx(toBackend)
	d.syncsMemory()
}
