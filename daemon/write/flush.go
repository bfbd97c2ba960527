package write

import (
	"errors"
	"os"

	"golang.org/x/sync/errgroup"
)

// flushesAtOnce is how many files are flushed each by itself, side by side. For more,
// one flush of the whole disk is far quicker, though it waits for others' writes too.
const flushesAtOnce = 32

// flusher closes files of one file system, and makes them outlast a power cut.
type flusher struct {
	single errgroup.Group
	count  int
	// onDisk stays open to name the disk.
	onDisk *os.File
}

func (f *flusher) add(file *os.File) error {
	switch f.count++; {
	case f.count <= flushesAtOnce:
		f.single.Go(func() error { return errors.Join(file.Sync(), file.Close()) })
	case f.onDisk == nil:
		f.onDisk = file
	default:
		return errors.Join(sendToDisk(file), file.Close())
	}
	return nil
}

// wait must be called, and only once.
func (f *flusher) wait() (err error) {
	if f.onDisk != nil {
		err = errors.Join(flushDisk(f.onDisk), f.onDisk.Close())
	}
	return errors.Join(err, f.single.Wait())
}

// flushSteps makes the renames in the folder last, where directories can be flushed.
// The journal may be on another disk, and must not get ahead of them.
func (c *change) flushSteps() {
	var flushes flusher
	seen := map[string]bool{}
	for _, s := range c.Steps {
		parent := parentOf(s.names())
		if seen[join(parent)] {
			continue
		}
		seen[join(parent)] = true
		if dir, err := c.target.dir(parent); err == nil {
			if file, err := dir.Open("."); err == nil {
				_ = flushes.add(file)
			}
		}
	}
	_ = flushes.wait()
}
