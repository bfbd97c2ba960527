package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/quictransport"
)

// dashboardSeries returns the labels that the dashboard groups or captions each metric by.
func dashboardSeries(t *testing.T) map[string][]string {
	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	text, err := os.ReadFile("../../packaging/grafana.json")
	if err = errors.Join(err, json.Unmarshal(text, &dashboard)); err != nil || len(dashboard.Panels) == 0 {
		t.Fatal("no panels", err)
	}
	series := map[string][]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			var labels []string
			for _, group := range regexp.MustCompile(`by \((.*?)\)|\{\{(.*?)\}\}`).FindAllStringSubmatch(target.Expr+target.LegendFormat, -1) {
				labels = append(labels, strings.Split(group[1]+group[2], ", ")...)
			}
			// Prometheus adds that one.
			labels = slices.DeleteFunc(labels, func(label string) bool { return label == "instance" })
			metrics := regexp.MustCompile(`(\w+)\{job`).FindAllStringSubmatch(target.Expr, -1)
			if len(metrics) == 0 {
				t.Errorf("%s selects no metric by job", target.Expr)
			}
			for _, metric := range metrics {
				series[metric[1]] = append(series[metric[1]], labels...)
			}
		}
	}
	return series
}

// A counter is exported once it has counted, so this gives each something to count.
func TestAServerExportsWhatTheDashboardNames(t *testing.T) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		t.Skip("the process's metrics are Linux's")
	}
	t.Parallel()
	ctx, folder := t.Context(), t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	noise := make([]byte, 64<<20)
	_, _ = rand.Read(noise)
	check(os.WriteFile(filepath.Join(folder, "large"), noise, 0o600))
	quick := []string{"GORACE=atexit_sleep_ms=0", "SHELL=/bin/sh", "HOME=" + t.TempDir()}
	server, err := rig.StartServer(ctx, rig.ServerConfig{Binary: "agentteam", Dir: t.TempDir(), Env: quick})
	check(err)
	defer server.Close()
	machine, err := server.Join(ctx, rig.MachineConfig{Name: "laptop", Folder: folder, Env: quick})
	check(err)
	check(errors.Join(machine.Start(), machine.AwaitCarrier(ctx, "quic")))

	// More downloads than a machine has links: some fall back, and all are then cut off.
	var downloads []io.Closer
	for range 10 {
		download, err := server.Client.Open(ctx, machine.FileURL("large")+"?download=1", nil) //nolint:bodyclose // Just below.
		check(err)
		downloads = append(downloads, download.Body)
	}
	for _, download := range downloads {
		download.Close()
	}
	dialer, err := quictransport.NewDialer(quictransport.DialerConfig{URL: "http://" + server.Local})
	check(err)
	if _, err := dialer.DialRequest(ctx, quictransport.Hello{Bearer: "no grant"}, 0); err == nil {
		t.Fatal("a link without a grant was accepted")
	}

	series := dashboardSeries(t)
	check(rig.Await(ctx, func(ctx context.Context) (missing error) {
		var page bytes.Buffer
		if _, err := server.Client.Get(ctx, "http://"+server.Local+"/metrics", nil, &page); err != nil {
			return err
		}
		for metric, labels := range series {
			sample := regexp.MustCompile(`(?m)^` + metric + `[{ ].*`).FindString(page.String())
			lacks := func(label string) bool { return !regexp.MustCompile(`[{,]` + label + `="`).MatchString(sample) }
			if sample == "" || slices.ContainsFunc(labels, lacks) {
				missing = errors.Join(missing, fmt.Errorf("no %s with the labels %q", metric, labels))
			}
		}
		return missing
	}))
}
