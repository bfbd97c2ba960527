package control

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/uisession"
	"github.com/agentteam/agentteam/quictransport"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type countingDaemon struct {
	changes  atomic.Int32
	sessions uisession.Store
}

func (*countingDaemon) Status() []channel.Status { return []channel.Status{{Name: "work"}} }

func (*countingDaemon) Turns() int                         { return 0 }
func (*countingDaemon) Current() *profile.Profile          { return new(profile.Profile) }
func (*countingDaemon) Ready() error                       { return nil }
func (*countingDaemon) Problem() error                     { return nil }
func (*countingDaemon) Repair(name string) (string, error) { return name, nil }

func (d *countingDaemon) Apply(profile.Change) (string, error) {
	d.changes.Add(1)
	return "work", nil
}

// echo says who got a request, and what was left of it.
func echo(name string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, name, r.URL.Path, r.Header.Get(capabilityHeader))
	})
}

func listen(t *testing.T, lock *Lock, owner ...Caller) (*Listener, *countingDaemon) {
	daemon := new(countingDaemon)
	listener, err := Listen(lock, "1.2.3", cmp.Or(owner...))
	if err == nil {
		err = listener.Serve(Config{Daemon: daemon, Profile: daemon, Sessions: &daemon.sessions, Tools: echo("tools"), Gateway: echo("gateway")})
	}
	if err != nil {
		t.Error(err)
		runtime.Goexit()
	}
	t.Cleanup(func() { must(t, errors.Join(listener.Close(), lock.Release())) })
	return listener, daemon
}

func running(t *testing.T, owner ...Caller) (string, *Listener, *countingDaemon) {
	home := t.TempDir()
	lock, err := Acquire(t.Context(), home)
	must(t, err)
	listener, daemon := listen(t, lock, owner...)
	return home, listener, daemon
}

var join = profile.Change{Join: &profile.Server{URL: "https://work", Pin: quictransport.Pin{1}, Key: "k"}}

func TestTwentyDaemonsStartedAtOnceLeaveOne(t *testing.T) {
	home := t.TempDir()
	var started atomic.Int32
	var starting sync.WaitGroup
	for range 20 {
		starting.Go(func() {
			if lock, err := Acquire(t.Context(), home); err == nil {
				started.Add(1)
				listen(t, lock)
			} else if !errors.Is(err, ErrRunning) && !errors.Is(err, ErrUnhealthy) {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	if _, err := Acquire(t.Context(), home); started.Load() != 1 || !errors.Is(err, ErrRunning) {
		t.Errorf("%d started, and one more gets %v", started.Load(), err)
	}
}

func TestReceiptIsPrivateAndLeadsToTheDaemon(t *testing.T) {
	home, _, _ := running(t)
	info, err := os.Stat(receiptPath(home))
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the receipt's mode is %v", info.Mode())
	}
	status, err := Ask(t.Context(), home)
	if err != nil || status.Process.PID != os.Getpid() || status.Version != "1.2.3" || status.Servers[0].Name != "work" {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestReceiptAloneProvesNothing(t *testing.T) {
	home, listener, _ := running(t)
	for name, c := range map[string]struct {
		spoil func(*receipt)
		want  error
	}{
		"a reused PID":       {func(r *receipt) { r.Process.Start += "0" }, ErrNotRunning},
		"a host name":        {func(r *receipt) { r.URL = strings.Replace(r.URL, "127.0.0.1", "localhost", 1) }, ErrNotRunning},
		"another instance":   {func(r *receipt) { r.Instance = "other" }, ErrUnhealthy},
		"another owner":      {func(r *receipt) { r.Owner.Kind = "other" }, ErrUnhealthy},
		"a wrong capability": {func(r *receipt) { r.Capability = "other" }, ErrUnhealthy},
	} {
		r := listener.receipt
		c.spoil(&r)
		must(t, r.write(home))
		if _, err := Attach(t.Context(), home); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestDaemonStartsOverAReceiptWhosePIDIsAnothers(t *testing.T) {
	home := t.TempDir()
	stale := receipt{Identity: Identity{APIVersion: apiVersion, Process: Process{os.Getppid(), "long ago"}}}
	must(t, stale.write(home))
	lock, err := Acquire(t.Context(), home)
	must(t, err)
	listen(t, lock)
	if daemon, err := Attach(t.Context(), home); err != nil || daemon.Process.PID != os.Getpid() {
		t.Errorf("got %+v, %v", daemon, err)
	}
}

func TestListenerTakesTheCapabilityOnlyInItsHeaderAndAtItsAddress(t *testing.T) {
	_, listener, daemon := running(t)
	r := listener.receipt
	for want, spoil := range map[int]func(*http.Request){
		http.StatusUnauthorized: func(request *http.Request) {
			request.Header.Del(capabilityHeader)
			request.Header.Set("Authorization", "Bearer "+r.Capability)
		},
		http.StatusMisdirectedRequest: func(request *http.Request) { request.Host = "rebound.example" },
		http.StatusConflict:           func(request *http.Request) { request.Header.Set(instanceHeader, "earlier") },
		http.StatusOK:                 func(*http.Request) {},
	} {
		body, err := json.Marshal(request{Process: r.Process, Owner: r.Owner})
		must(t, err)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.URL+changesRoute, bytes.NewReader(body))
		must(t, err)
		request.Header.Set(capabilityHeader, r.Capability)
		request.Header.Set(instanceHeader, r.Instance)
		spoil(request)
		response, err := loopback.RoundTrip(request)
		must(t, err)
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("got %d, want %d", response.StatusCode, want)
		}
	}
	if n := daemon.changes.Load(); n != 1 {
		t.Errorf("%d changes got through, want 1", n)
	}
}

func TestChangeGoesThroughARunningDaemon(t *testing.T) {
	home, _, daemon := running(t)
	applied, err := Apply(t.Context(), home, join)
	must(t, err)
	if _, err := os.Stat(profile.Path(home)); err == nil || !applied.Live || daemon.changes.Load() != 1 {
		t.Errorf("got %+v, or the command wrote the file itself", applied)
	}
}

func TestChangeFailsClosedBesideADaemonThatDoesNotAnswer(t *testing.T) {
	home := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		lock, err := Acquire(t.Context(), home)
		must(t, err)
		if _, err := Apply(t.Context(), home, join); !errors.Is(err, ErrUnhealthy) {
			t.Errorf("got %v", err)
		}
		if _, err := os.Stat(profile.Path(home)); err == nil {
			t.Error("the profile was written")
		}
		must(t, lock.Release())
	})
}

func TestCommandsAtOnceLoseNoChange(t *testing.T) {
	home := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		_, err := Apply(t.Context(), home, join)
		must(t, err)
		var commands sync.WaitGroup
		for _, name := range strings.Split("abcdefgh", "") {
			commands.Go(func() {
				if _, err := Apply(t.Context(), home, profile.Change{Share: &profile.Folder{Name: name, Path: home}}); err != nil {
					t.Error(err)
				}
			})
		}
		commands.Wait()
	})
	saved, err := profile.Load(home)
	must(t, err)
	if got := saved.Servers[0].Folders; len(got) != 8 {
		t.Errorf("the profile has %v", got)
	}
}

func TestOnePortKeepsItsThreeSurfacesApart(t *testing.T) {
	_, listener, _ := running(t)
	get := func(path, host string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, listener.URL()+path, nil)
		must(t, err)
		request.Host = host
		request.Header.Set("Origin", "app://agentteam")
		request.Header.Set(capabilityHeader, listener.receipt.Capability)
		request.Header.Set(instanceHeader, listener.receipt.Instance)
		response, err := loopback.RoundTrip(request)
		must(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Header.Get("Access-Control-Allow-Origin") + string(body)
	}
	for path, want := range map[string]string{
		"/api/v1//a/../b": "gateway/api/v1//a/../b", ToolsPrefix + "mcp": "tools" + ToolsPrefix + "mcp",
		"/api/internal/control/v1/identity": `{"title":"Not Found"`, identityRoute: `{"api_version":2`, statusRoute: `{"running":true`,
	} {
		if got := get(path, ""); !strings.HasPrefix(got, want) || strings.Contains(got, listener.receipt.Capability) {
			t.Errorf("%s gives %s, want %s and no capability", path, got, want)
		}
		if got := get(path, "localhost"); !strings.Contains(got, codeForeignHost) {
			t.Errorf("%s under a host name gives %s", path, got)
		}
	}
}
