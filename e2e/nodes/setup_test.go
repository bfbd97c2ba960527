//go:build e2e && linux

package nodes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/quictransport"
)

func TestANodeIsToldWhatItDoesNotShare(t *testing.T) {
	s := newBareSite(t)
	s.a = s.startNode("a")
	blobs, copied := filepath.Join(s.dir, "blobs"), filepath.Join(s.dir, "copied")
	check(os.CopyFS(copied, os.DirFS(blobs)))
	s.b = s.startNode("b")
	run := func(args ...string) (string, error) {
		return rig.Command{Args: append([]string{must(binary()), "server"}, args...)}.Output(s.ctx)
	}
	withIdentity := func(identity *quictransport.Identity) string {
		dir := t.TempDir()
		check(identity.Save(filepath.Join(dir, "identity.pem")))
		return dir
	}
	shared := must(quictransport.LoadIdentity(filepath.Join(s.dir, "b", "data", "identity.pem")))
	own := withIdentity(shared)
	for _, mistake := range []struct {
		says string
		args []string
	}{
		{"is another identity", []string{"--data", withIdentity(must(quictransport.NewIdentity())), "--blobs", blobs}},
		{"is not the blobs directory", []string{"--data", own}},
		{"lacks what https://" + s.b.Listen + " wrote", []string{"--data", own, "--blobs", copied}},
		{"another running node has the URL", []string{"--data", own, "--blobs", blobs, "--node-url", "https://" + s.a.Listen}},
		{"--node-url must be https://", []string{"--data", own, "--node-url", "node3"}},
		{"give --database", []string{"--data", own, "--database", ""}},
		{"percent-encoded", []string{"--data", own, "--database", "postgres://test:a@" + password + "@127.0.0.1/x"}},
		{"percent-encoded", []string{"--data", own, "--database", "postgres://test:" + password + "@127.0.0.1:port/x"}},
	} {
		_, err := run(append([]string{"--listen", "127.0.0.1:0", "--database", s.database}, mistake.args...)...)
		if err == nil || !strings.Contains(err.Error(), mistake.says) || strings.Contains(err.Error(), password) {
			t.Errorf("%q: %v, want %q", mistake.args, err, mistake.says)
		}
	}

	// The operator's commands need only the database.
	token := must(run("token", "--database", s.database))
	must(client.New(s.b.at(""), token, s.http.Transport).Machines(s.ctx))
	s.check(want(must(run("invite", "--database", s.database)) != "" && must(run("warm-pool", "off", "--database", s.database)) == "off", "a command printed the wrong thing"))
	s.logs(s.a.Process, "the warm pool is off", 1)
	s.logs(s.b.Process, "the warm pool is off", 1)
}

func TestAWrongNodeRefusesARequestLink(t *testing.T) {
	s := newBareSite(t)
	s.b = s.startNode("b")
	astray := must(rig.NewRelay(s.b.Listen))
	defer astray.Close()
	s.a = s.startNode("a", "--node-url", "https://"+astray.Address)
	s.startNginx()
	s.startLaptop(s.a)

	_, header := s.do(200, "PUT", s.url+app+"/files/new.txt", strings.NewReader("new"))
	s.check(want(strings.Contains(header.Get("Server-Timing"), "link;desc=session"), "the write came by %s", header.Get("Server-Timing")))
	metrics, _ := s.do(200, "GET", s.b.at("/metrics"), nil)
	s.check(want(strings.Contains(metrics, `reason="node_mismatch"`), "b counted no grant of another node"))

	// Nor does a request go round in circles, as b forwards it to itself.
	text, _ := s.do(503, "GET", s.b.at(app+"/files/hello.txt"), nil)
	s.check(want(strings.Contains(text, "cannot be reached"), "b said %s", text))
}
