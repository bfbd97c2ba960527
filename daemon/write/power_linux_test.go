//go:build e2e

package write

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/internal/git/gittest"
)

// loopDisk is ext4 in a file. A copy of that file has only what was sent to the
// disk, and nothing of the kernel's caches: it is what a power cut would leave.
type loopDisk struct {
	t          *testing.T
	dir, image string
}

func newLoopDisk(t *testing.T) *loopDisk {
	d := &loopDisk{t, t.TempDir(), filepath.Join(t.TempDir(), "disk")}
	for _, command := range [][]string{{"mkfs.ext4", "-q", d.image, "4M"}, {"mount", "-o", "loop", d.image, d.dir}} {
		if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Skipf("this system lets no test mount a disk: %v %s", err, output)
		}
	}
	t.Cleanup(func() { _ = exec.Command("umount", "--lazy", d.dir).Run() })
	return d
}

func (d *loopDisk) run(command ...string) {
	if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		d.t.Fatalf("%s: %v %s", command, err, output)
	}
}

// boot puts the disk back as a power cut left it.
func (d *loopDisk) boot(left []byte) {
	d.run("umount", "--lazy", d.dir)
	d.image += "+"
	if err := os.WriteFile(d.image, left, 0o600); err != nil {
		d.t.Fatal(err)
	}
	d.run("mount", "-o", "loop", d.image, d.dir)
}

func TestPowerCutLeavesAllOrNothingAndKeepsWhatWasAnswered(t *testing.T) {
	for _, separate := range []bool{false, true} {
		t.Run("separate disks "+strconv.FormatBool(separate), func(t *testing.T) {
			disks := []*loopDisk{newLoopDisk(t)}
			if separate {
				disks = append(disks, newLoopDisk(t))
			}
			d := gittest.New(t)
			d.Path = disks[0].dir
			r := rigAt(t, d.In("app"), filepath.Join(disks[len(disks)-1].dir, "home"))
			r.Write("a", "old a", "dir/b", "old b")
			var many []string
			for i := range 3 * flushesAtOnce {
				many = append(many, "many/"+strconv.Itoa(i), strings.Repeat("x", i))
			}
			for _, name := range []string{"seed", "delete", "restore", "many"} {
				mutate := func() error { return mutations[name](t.Context(), r.Store, r.f) }
				if name == "many" {
					mutate = func() error {
						_, err := r.Seed(t.Context(), r.f, endpoint.SeedInput{}, archive(many...))
						return err
					}
				}
				cutEverywhere(r, disks, name, mutate)
			}
		})
	}
}

func cutEverywhere(r *rig, disks []*loopDisk, name string, mutate func() error) {
	for _, disk := range disks {
		disk.run("sync", "--file-system", disk.dir)
	}
	var cuts [][][]byte
	cut := func() {
		var images [][]byte
		for _, disk := range disks {
			image, err := os.ReadFile(disk.image)
			r.Must(err)
			images = append(images, image)
		}
		if len(cuts) == 0 || !slices.EqualFunc(images, cuts[len(cuts)-1], bytes.Equal) {
			cuts = append(cuts, images)
		}
	}
	before := r.state()
	if name != "many" {
		r.reached = cut
	}
	r.Must(mutate())
	cut()
	after := r.state()
	for step, images := range cuts {
		for i, disk := range disks {
			disk.boot(images[i])
		}
		r.restart()
		answered := step == len(cuts)-1
		if now := r.state(); !maps.Equal(now, after) && (answered || !maps.Equal(now, before)) {
			r.t.Fatalf("%s, cut at step %d of %d, left\n%.80q\nwant\n%.80q", name, step+1, len(cuts), now, after)
		}
	}
}
