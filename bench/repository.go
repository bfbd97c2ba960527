package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/bench/report"
)

// reviewParts pair each route with the git commands that give the same facts.
var reviewParts = []struct{ view, commands string }{
	{"summary", "status --porcelain=v2 --branch -z -uall; diff HEAD --shortstat -M"},
	{"files", "status --porcelain -z -uall; diff HEAD --numstat -z -M"},
	{"diff", "ls-files -z --others --exclude-standard; diff HEAD --binary -M"},
}

func planRepository(network) ([]report.Column, []report.Target) {
	targets := []report.Target{{Column: ratioColumn, Factor: 2, Part: pointPart}}
	for _, part := range reviewParts {
		targets = append(targets, report.Target{Column: ratioColumn, Factor: 1.2, Part: part.view})
	}
	return localColumns(), targets
}

// writeSources writes every step-th file of the repository, with an ending.
func (f sharedFolder) writeSources(step int, extension, ending string) error {
	for i := 0; i < repositoryFiles; i += step {
		dir := filepath.Join(f.dir, fmt.Sprintf("module%d/package%d", i/1000, i/20%50))
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		content := strings.Repeat(fmt.Sprintf("// a line of file %d\n", i), 20) + ending
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("file", i, extension)), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func measureRepository(ctx context.Context, t *trial) error {
	f, err := t.share(ctx, "repository")
	if err != nil {
		return err
	}
	git := func(commands string) func() error { return func() error { return f.run(ctx, "git", commands) } }
	for _, step := range []func() error{
		func() error { return f.writeSources(1, ".go", "") },
		// Git reads again any file that is as young as its index.
		func() error { return pause(ctx, 1100*ms) },
		git("init -q; -c core.bigFileThreshold=1 add -A; -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm all"),
		func() error { return f.writeSources(500, ".go", "// edited\n") },
		func() error { return f.writeSources(2500, ".txt", "") },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	const changed = repositoryFiles/500 + repositoryFiles/2500
	for _, part := range reviewParts {
		if err := t.race(ctx, part.view, nil, func() error { return f.review(ctx, part.view, changed) }, git(part.commands)); err != nil {
			return err
		}
	}
	save := func() error {
		_, err := f.api.SavePoint(ctx, f.at, "")
		return err
	}
	if err := save(); err != nil {
		return err
	}
	edit := func() error { return f.writeSources(5000, ".go", fmt.Sprintln("//", time.Now())) }
	return t.race(ctx, pointPart, edit, save, git("status --porcelain"))
}

// review asks for one view, and checks that it has all the changed files.
func (f sharedFolder) review(ctx context.Context, view string, want int) (err error) {
	var got int
	switch view {
	case "summary":
		var summary endpoint.Summary
		summary, err = f.api.Summary(ctx, f.at, endpoint.Sides{})
		got = summary.Totals.Files
	case "files":
		var all api.ChangedFiles
		all, err = f.api.ChangedFiles(ctx, f.at, endpoint.Sides{})
		got = len(all.Files)
	default:
		patch, err := f.api.Diff(ctx, f.at, endpoint.Sides{})
		if err != nil {
			return err
		}
		defer patch.Close()
		text, err := io.ReadAll(patch)
		if err != nil {
			return err
		}
		got = bytes.Count(text, []byte("diff --git "))
	}
	if err == nil && got != want {
		err = fmt.Errorf("the %s has %d changed files, not %d", view, got, want)
	}
	return err
}
