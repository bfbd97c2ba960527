package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

const (
	indexPart, changePart = "building the index", "the first search after one note has changed"

	sizeColumn, indexedColumn = "the index", "indexed"
)

// Each search takes other words, from a random place in the prose. So a word is asked
// for as often as it is written, and common ones come up most.
var queryKinds = []struct {
	part    string
	pattern *regexp.Regexp
}{
	{"a word", regexp.MustCompile(` ([a-z]{3,}) `)},
	{"a long word", regexp.MustCompile(` ([a-z]{9,}) `)},
	{"two words", regexp.MustCompile(` ([a-z]{3,} [a-z]{3,}) `)},
	{"five words", regexp.MustCompile(` ((?:[a-z]+ ){4}[a-z]+) `)},
	{"an identifier", regexp.MustCompile(`\b([a-z]+(?:_[a-z]+)+)\b`)},
	{"Chinese", regexp.MustCompile(`(\p{Han}{4})`)},
}

func planNotes(network) ([]report.Column, []report.Target) {
	targets := []report.Target{{Column: indexedColumn, Factor: 1, Part: changePart}}
	for _, kind := range queryKinds {
		targets = append(targets, report.Target{Column: ratioColumn, Factor: 0.1, Part: kind.part})
	}
	return append(localColumns(), report.Column{Name: indexedColumn, Unit: "notes"}, report.Column{Name: sizeColumn, Unit: "MiB"}), targets
}

func measureNotes(ctx context.Context, t *trial) error {
	if _, err := exec.LookPath("rg"); err != nil {
		return errNoProse
	}
	dir := t.machines[0].Home() + "-prose"
	t.cleanups = append(t.cleanups, func() { _ = os.RemoveAll(dir) })
	p, err := gatherProse(dir)
	if err != nil {
		return err
	}
	server := t.server.API()
	memory, err := server.CreateMemory(ctx, api.NewMemory{Name: "prose"})
	if err != nil {
		return err
	}
	if err := pushProse(ctx, dir, t.server, server.GitURL(memory)); err != nil {
		return err
	}
	if err := t.timeIndexing(ctx, server, memory, indexPart, "kernel"); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, kind := range queryKinds {
		var query string
		err := t.race(ctx, kind.part, func() (err error) {
			query, err = p.draw(random, kind.pattern)
			return err
		}, func() error {
			_, err := searchNotes(ctx, server, memory, query)
			return err
		}, func() error {
			// Counting spares rg the printing, and it neither ranks nor quotes.
			return exec.CommandContext(ctx, "rg", "--no-config", "--no-ignore", "--count", "--ignore-case", "--fixed-strings", query, dir).Run()
		})
		if err != nil {
			return fmt.Errorf("%q: %w", query, err)
		}
	}
	text, err := os.ReadFile(p.paths[0])
	if err != nil {
		return err
	}
	if _, err := server.PutNote(ctx, memory.ID, p.paths[0][len(dir)+1:], append(text, "\nzyzzogeton7\n"...)); err != nil {
		return err
	}
	return t.timeIndexing(ctx, server, memory, changePart, "zyzzogeton7")
}

func pushProse(ctx context.Context, dir string, server *rig.Server, url string) error {
	for _, args := range [][]string{
		{"init", "-q"}, {"-c", "core.bigFileThreshold=1", "add", "."}, {"-c", "user.name=bench", "-c", "user.email=bench@localhost", "commit", "-qm", "Add prose"},
		{"-c", "pack.window=0", "--config-env=http.extraHeader=HEADER", "push", "-q", url, "HEAD:refs/heads/main"},
	} {
		git := rig.Command{
			Host: server.Config.Host, Args: append([]string{"git", "-C", dir, "-c", "gc.auto=0", "-c", "core.compression=1"}, args...),
			Env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "HEADER=Authorization: Bearer " + server.Token},
		}
		if _, err := git.Output(ctx); err != nil {
			return err
		}
	}
	return nil
}

// draw returns what a pattern's group matches somewhere.
func (p *prose) draw(random *rand.Rand, pattern *regexp.Regexp) (string, error) {
	for range len(p.paths) {
		text, err := os.ReadFile(p.paths[random.IntN(len(p.paths))])
		if err != nil {
			return "", err
		}
		if found := pattern.FindAllSubmatch(text, -1); len(found) > 0 {
			return string(found[random.IntN(len(found))][1]), nil
		}
	}
	return "", errNoProse
}

func searchNotes(ctx context.Context, server *client.Client, memory api.Memory, query string) (api.NoteHits, error) {
	found, err := server.SearchMemory(ctx, memory.ID, query, 0)
	if err == nil && (len(found.Hits) == 0 || found.Loose) {
		err = errors.New("the search misses words that are there")
	}
	return found, err
}

// timeIndexing times a search that has notes to index first.
func (t *trial) timeIndexing(ctx context.Context, server *client.Client, memory api.Memory, part, query string) error {
	began := time.Now()
	found, err := searchNotes(ctx, server, memory, query)
	if err != nil {
		return err
	}
	took := time.Since(began)
	index, err := os.Stat(filepath.Join(t.server.Config.Dir, "data", "memory-index", memory.ID+".db"))
	if err == nil {
		t.record(part, figures{oursColumn: figure(millis(took), 1), indexedColumn: figure(float64(found.Indexed), 1), sizeColumn: figure(float64(index.Size())/(1<<20), 1)})
	}
	return err
}
