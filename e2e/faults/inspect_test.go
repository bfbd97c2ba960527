//go:build e2e && linux

package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/daemon/control"
)

// gather completes the history with how things stand, while no client runs.
func (l *load) gather(ctx context.Context) error {
	for i, d := range l.desks {
		r, c := l.registers[i], l.chats[i]
		for _, part := range parts {
			if err := l.read(ctx, l.front(), r, part); err != nil {
				return err
			}
		}
		if err := l.download(ctx, l.front(), d.name, true); err != nil {
			return err
		}
		r.kept, c.prompts, c.stored = map[copyOf]int{}, map[string]int{}, nil
		if err := errors.Join(r.countCopies(d.folder), r.countCopies(filepath.Join(d.Home(), "trash"))); err != nil {
			return err
		}
		for _, prompt := range acptest.Prompts(l.t, d.record) {
			text := strings.TrimSpace(prompt.Text)
			c.prompts[strings.TrimPrefix(text[strings.LastIndexByte(text, '\n')+1:], "> ")]++
		}
		for after, more := int64(0), true; more; {
			page, err := l.front().History(ctx, c.name, client.Page{Forward: true, After: after})
			if err != nil || len(page.Messages) == 0 {
				return fmt.Errorf("no messages after %d: %w", after, err)
			}
			c.stored, after, more = append(c.stored, page.Messages...), page.Messages[len(page.Messages)-1].Seq, page.More
		}
	}
	return nil
}

// countCopies goes by what files hold, so it needs to know nothing of the trash's layout.
func (r *register) countCopies(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if name, part, version := identify(data, true); name == r.name {
			r.kept[copyOf{version, part}]++
		}
		return err
	})
}

// holdings are what a process has. The nodes are counted as one, since a machine may be on either.
type holdings struct{ links, goroutines, descriptors int }

// slack is for connections that are kept for the next request, and for what passes by.
var slack = holdings{goroutines: 8, descriptors: 4}

func (s *site) holdings(ctx context.Context) (map[string]holdings, error) {
	for _, transport := range s.transports {
		transport.CloseIdleConnections()
	}
	all := map[string]holdings{}
	for _, node := range s.nodes {
		var page bytes.Buffer
		_, err := node.Client.Get(ctx, "http://"+node.Local+"/metrics", nil, &page)
		open, failure := descriptors(node.Process)
		if err = errors.Join(err, failure); err != nil {
			return nil, err
		}
		h := all["nodes"]
		all["nodes"] = holdings{h.links + sum(page.String(), "agentteam_links"), h.goroutines + sum(page.String(), "go_goroutines"), h.descriptors + open}
	}
	for _, d := range s.desks {
		var status control.Status
		text, err := d.Run(ctx, "status", "--json")
		open, failure := descriptors(d.Process)
		if err = errors.Join(err, failure, json.Unmarshal([]byte(text), &status)); err != nil {
			return nil, err
		}
		all[d.name] = holdings{len(status.Servers[0].Links), status.Goroutines, open}
	}
	return all, nil
}

func sum(page, metric string) (total int) {
	for _, sample := range regexp.MustCompile(`(?m)^`+metric+`(?:\{.*\})? (\d+)$`).FindAllStringSubmatch(page, -1) {
		n, _ := strconv.Atoi(sample[1])
		total += n
	}
	return total
}

// descriptors leaves out Unix sockets: those are the database's pool, which has a limit.
func descriptors(process *rig.Process) (open int, err error) {
	dir := fmt.Sprint("/proc/", process.PID())
	local, err := os.ReadFile(dir + "/net/unix")
	entries, failure := os.ReadDir(dir + "/fd")
	for _, entry := range entries {
		target, _ := os.Readlink(dir + "/fd/" + entry.Name())
		if inode, ok := strings.CutPrefix(target, "socket:["); !ok || !regexp.MustCompile(` `+strings.TrimSuffix(inode, "]")+`\s`).Match(local) {
			open++
		}
	}
	return open, errors.Join(err, failure)
}

// rest waits until no request link is left, and the processes hold no more than they did before.
// Warm links would stay for a minute and a half, so the warm pool is off meanwhile.
func (s *site) rest(before map[string]holdings) (now map[string]holdings) {
	s.t.Helper()
	_, err := s.nodes[0].Run(s.t.Context(), "warm-pool", "off")
	s.check(err)
	err = s.await(func(ctx context.Context) (err error) {
		time.Sleep(500 * time.Millisecond)
		latest, err := s.holdings(ctx)
		for name, h := range latest {
			was, known := before[name]
			if now = latest; h.links > 0 || h.goroutines == 0 || known && (h.goroutines > was.goroutines+slack.goroutines || h.descriptors > was.descriptors+slack.descriptors) {
				err = errors.Join(err, fmt.Errorf("%s: %+v, and at the start %+v", name, h, was))
			}
		}
		return err
	})
	if err != nil {
		s.t.Errorf("something leaks: %v, from %+v to %+v", err, before, now)
	}
	_, err = s.nodes[0].Run(s.t.Context(), "warm-pool", "on")
	s.check(err)
	return now
}
