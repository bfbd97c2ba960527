//go:build e2e

package storetest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/server/store"
)

// nobody runs the server when the tests are root, as which PostgreSQL will not.
const nobody = 65534

// RunOnPostgres is for TestMain. It starts a PostgreSQL server that listens only on
// a socket in a temporary directory, and runs the tests with [New] making databases there.
func RunOnPostgres(m *testing.M) {
	if err := runOnPostgres(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runOnPostgres(m *testing.M) error {
	dir, err := os.MkdirTemp("", "postgres")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := start(dir)
	if err != nil {
		return err
	}
	defer func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	}()
	urlOf := func(database string) string { return "postgres://test@/" + database + "?sslmode=disable&host=" + dir }
	admin, err := sql.Open("pgx", urlOf("postgres"))
	if err != nil {
		return err
	}
	defer admin.Close()
	for deadline := time.Now().Add(time.Minute); admin.PingContext(context.Background()) != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("PostgreSQL did not start")
		}
	}
	var databases atomic.Int64
	EmptyPostgres = func(t testing.TB) string {
		name := fmt.Sprint("test", databases.Add(1))
		if _, err := admin.ExecContext(t.Context(), "CREATE DATABASE "+name); err != nil {
			t.Fatal(err)
		}
		return urlOf(name)
	}
	open = func(t testing.TB) (*store.Store, error) { return store.OpenPostgres(t.Context(), EmptyPostgres(t)) }
	m.Run()
	return nil
}

func start(dir string) (*exec.Cmd, error) {
	bin, err := PostgresPrograms()
	if err != nil {
		return nil, err
	}
	process := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		process.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return nil, err
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"LC_ALL=C"}, process
		return cmd
	}
	if output, err := command("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w: %s", err, output)
	}
	server := command("postgres", "-k", dir, "-h", "", "-F", "-c", "log_min_messages=panic")
	server.Stderr = os.Stderr
	return server, server.Start()
}

// PostgresPrograms finds the directory of the server, which Debian keeps off the PATH.
func PostgresPrograms() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		return "", errors.New("PostgreSQL is not installed: run e2e/install.sh")
	}
	return filepath.Dir(found[0]), nil
}
