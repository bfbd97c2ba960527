package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

// ExamineServers examines servers side by side. For those that the machine has
// joined, it adds what the daemon of home says: only that knows how its key fares.
func ExamineServers(ctx context.Context, home string, servers []profile.Server) ([]Report, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reports := make([]Report, len(servers))
	var running control.Status
	var unanswered error
	var all errgroup.Group
	all.Go(func() error {
		running, unanswered = control.Ask(ctx, home)
		return nil
	})
	for i, server := range servers {
		all.Go(func() error {
			roots, err := profile.Roots(server.CAFile)
			if err == nil {
				reports[i], err = Examine(ctx, quictransport.DialerConfig{URL: server.URL, Pin: server.Pin, Roots: roots})
			}
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	for i, server := range servers {
		if report := &reports[i]; server.Key != "" {
			report.Server = server.Name
			report.Checks = append(report.Checks, judgeDaemon(running.Servers, unanswered, report))
		}
	}
	return reports, nil
}

func judgeDaemon(running []channel.Status, unanswered error, report *Report) Check {
	if errors.Is(unanswered, control.ErrNotRunning) {
		return Check{"daemon", Warning, "not running", `Run "agentteam daemon".`}
	}
	if unanswered != nil {
		return Check{"daemon", Failed, unanswered.Error(), "Restart the daemon."}
	}
	i := slices.IndexFunc(running, func(s channel.Status) bool { return s.Name == report.Server && s.URL == report.URL })
	switch {
	case i < 0:
		return Check{"daemon", Failed, "it started before this server's entry was edited", "Restart the daemon."}
	case running[i].Connected:
		return Check{"daemon", OK, fmt.Sprintf("connected over %s", running[i].Carrier), ""}
	case !report.Reachable:
		return Check{"daemon", Skipped, "running, and will connect once the server can be reached", ""}
	case running[i].Problem == "":
		return Check{"daemon", Warning, "still connecting", `Run "agentteam status" in a moment.`}
	}
	return Check{"daemon", Failed, "not connected: " + running[i].Problem,
		"The server can be reached from here. If that does not name a refusal, give the daemon this shell's HTTPS_PROXY and AGENTTEAM_CA_FILE, and no --carrier."}
}

// Healthy reports whether the server can be reached and nothing has failed.
func (r Report) Healthy() bool {
	return r.Reachable && !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Result == Failed })
}
