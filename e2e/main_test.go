//go:build e2e && linux

package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
)

// patience bounds every wait. It is far above what any should take.
const patience = 90 * time.Second

// binary is agentteam, and folder is what every desktop shares.
var binary, folder string

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are processors. With twice as
	// many, two processors are so far behind that the daemons' own timers decide the outcome.
	_ = flag.Set("test.parallel", "12")
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "the end-to-end tests cannot run:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	host, err := line.NewHost()
	if errors.Is(err, line.ErrUnavailable) {
		return fmt.Errorf("they make network namespaces, so run them as root (%w)", err)
	}
	for _, program := range []string{"ip", "ss", "nft", "conntrack", "nginx", "tinyproxy", "dnsmasq"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w: run e2e/install.sh, and keep /usr/sbin in PATH", err)
		}
	}
	if err != nil {
		return err
	}
	host.Close()

	dir, err := os.MkdirTemp("", "agentteam-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binary, err = rig.Build(context.Background(), dir); err != nil {
		return err
	}
	folder = filepath.Join(dir, "folder")
	if err := createFiles(folder); err != nil {
		return err
	}
	m.Run()
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until try succeeds.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, rig.Await(ctx, func(context.Context) error {
		err := try()
		if err != nil {
			time.Sleep(250 * time.Millisecond) // most tries start a process
		}
		return err
	}))
}
