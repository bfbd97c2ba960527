package rig

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/bench/line"
)

// StartBalancer runs nginx in dir before two nodes, with the configuration that the text of
// docs/nodes.md gives. identity is the file with its certificate and key.
func StartBalancer(host *line.Host, dir, manual, listen, identity, first, second string) (*Process, error) {
	_, block, _ := strings.Cut(manual, "```nginx")
	block, _, _ = strings.Cut(block, "```")
	block = strings.NewReplacer("node1.example.com:7443", first, "node2.example.com:7443", second, "listen 443", "listen "+listen,
		"/etc/ssl/team.example.com/chain.pem", identity, "/etc/ssl/team.example.com/key.pem", identity).Replace(block)
	const around = `daemon off; master_process off; pid nginx.pid; events {} http { access_log off;
		client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;`
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(around+block+"}"), 0o600); err != nil {
		return nil, err
	}
	return Command{Host: host, Args: []string{"nginx", "-e", "stderr", "-p", dir, "-c", "nginx.conf"}}.Start(filepath.Join(dir, "log"))
}
