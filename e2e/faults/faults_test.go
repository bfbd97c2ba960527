//go:build e2e && linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
)

// fault is something that can be broken and mended.
type fault struct {
	kind, target string
	// longest is how long it may last.
	longest    time.Duration
	begin, end func() error
}

// faults lists what a round may do. It spares a node and a daemon, in which leaks can add up.
func (s *site) faults(round int) []fault {
	node, d := s.nodes[round%2], s.desks[(round+round/2)%2]
	set := func(change func(*line.Config)) func() error { return func() error { return s.line.Update(change) } }
	faults := []fault{
		s.killDaemon(d),
		s.killNode(node),
		{"kill the database", "", 700 * time.Millisecond, func() error { return kill(s.database.Process, false) }, s.database.start},
		{"cut UDP", "", 3 * time.Second, set(func(c *line.Config) { c.BlockUDP = true }), set(func(c *line.Config) { c.BlockUDP = false })},
		{"cut the line", "", 2500 * time.Millisecond, set(func(c *line.Config) { c.Loss = 1 }), set(func(c *line.Config) { c.Loss = 0 })},
	}
	for _, d := range s.desks {
		ballast := filepath.Join(d.disk, "ballast")
		faults = append(faults, fault{"fill a disk", d.name, 1500 * time.Millisecond, func() error { return fill(ballast) }, func() error { return os.Remove(ballast) }})
	}
	return faults
}

func (*site) killDaemon(d *desk) fault {
	return fault{"kill a daemon", d.name, 500 * time.Millisecond, func() error { return kill(d.Process, d.fresh) }, func() error {
		d.fresh = true
		return d.Start()
	}}
}

func (s *site) killNode(node *rig.Server) fault {
	return fault{"kill a node", filepath.Base(node.Config.Dir), 700 * time.Millisecond, func() error { return kill(node.Process, false) }, func() error {
		return s.await(func(ctx context.Context) error {
			if err := node.Start(ctx); err != nil {
				return errors.New(err.Error()) // It exits while the database is down, so try again.
			}
			return nil
		})
	}}
}

func kill(process *rig.Process, mayHaveEnded bool) error {
	if process.Exited() && !mayHaveEnded {
		return fmt.Errorf("it had ended by itself:\n%s", process.Tail())
	}
	process.Kill()
	return nil
}

// fill takes every free block of the file's disk.
func fill(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for size, step := int64(0), int64(4<<20); step >= 4<<10; {
		switch err := syscall.Fallocate(int(file.Fd()), 0, size, step); {
		case err == nil:
			size += step
		case errors.Is(err, syscall.ENOSPC):
			step /= 2
		case !errors.Is(err, syscall.EINTR):
			return err
		}
	}
	return nil
}

// blow is a fault with its times: the pause after the last blow of that fault, and its length.
type blow struct {
	*fault
	pause, length time.Duration
}

// planBurst picks some of the faults, or all, and repeats each for a few seconds.
func planBurst(faults []fault, all bool, random *rand.Rand) (blows []blow) {
	upTo := func(longest time.Duration) time.Duration { return time.Duration(random.Int64N(int64(longest))) }
	for _, i := range random.Perm(len(faults)) {
		if !all && random.IntN(5) < 2 {
			continue
		}
		for taken := time.Duration(0); taken < 2500*time.Millisecond; {
			b := blow{&faults[i], 200*time.Millisecond + upTo(time.Second), upTo(faults[i].longest)}
			blows, taken = append(blows, b), taken+b.pause+b.length
		}
	}
	return blows
}

// strike lets different faults overlap, and returns when all are mended.
func strike(blows []blow, note func(string, ...any)) error {
	series := map[*fault][]blow{}
	for _, b := range blows {
		series[b.fault] = append(series[b.fault], b)
	}
	var running errgroup.Group
	for f, blows := range series {
		running.Go(func() error {
			for _, b := range blows {
				time.Sleep(b.pause)
				note("%s %s for %v", f.kind, f.target, b.length.Round(time.Millisecond))
				if err := f.begin(); err != nil {
					return err
				}
				time.Sleep(b.length)
				if err := f.end(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return running.Wait()
}

// supervise starts a daemon again that could not start, as its service manager would.
func (s *site) supervise() error {
	for _, d := range s.desks {
		if d.Exited() && !d.fresh {
			return fmt.Errorf("%w: %s", rig.ErrExited, d.Tail())
		} else if d.Exited() {
			return d.Start()
		}
	}
	for _, node := range s.nodes {
		if node.Exited() {
			return fmt.Errorf("%w: %s", rig.ErrExited, node.Tail())
		}
	}
	return nil
}
