package folder

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	// A directory of fewer than scanBatch names is read anew for each page.
	scanBatch = 2048
	// An index is dropped after indexLife, or sooner to make room.
	indexLife  = time.Minute
	maxIndexes = 16
	// nameOverhead is what a name costs in memory beyond its bytes.
	nameOverhead = 24
)

// indexes serves all folders, because the bound on memory is the process's.
var indexes = newIndexCache(16 << 20)

// index is a sorted run of the names in a large directory: all of those after
// `after`, or the first of them if there are more than fit.
type index struct {
	key     indexKey
	dir     fs.FileInfo
	settled bool
	after   string
	names   []string
	more    bool
	last    string // where the run ends, if there are more
	bytes   int
	expiry  *time.Timer
}

type indexKey struct {
	folder *served
	path   string
}

// indexCache lets the later pages of a listing skip reading and sorting.
type indexCache struct {
	budget int // in bytes; one index may take half
	// scanning admits one scan of a large directory at a time.
	scanning chan struct{}

	mu   sync.Mutex
	kept []*index // oldest first
}

func newIndexCache(budget int) *indexCache {
	return &indexCache{budget: budget, scanning: make(chan struct{}, 1)}
}

// namesAfter returns, in order, names that follow after, and whether there are
// more than those. The caller must not change them.
func (c *indexCache) namesAfter(ctx context.Context, key indexKey, dir *directory, after string) ([]string, bool, error) {
	if x := c.find(key, dir.info, after); x != nil {
		return x.from(after), x.more, nil
	}
	x := &index{key: key, dir: dir.info, settled: untilSettled(dir.info) == 0, after: after}
	file, err := dir.root.Open(".")
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	batch, err := readBatch(file)
	if err != nil {
		return nil, false, err
	}
	if len(batch) < scanBatch {
		c.forget(key)
		slices.Sort(batch)
		x.names = batch
		return x.from(after), false, nil
	}

	select {
	case c.scanning <- struct{}{}:
		defer func() { <-c.scanning }()
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	if x := c.find(key, dir.info, after); x != nil {
		return x.from(after), x.more, nil
	}
	c.forget(key)
	for len(batch) > 0 {
		x.add(batch)
		if x.bytes > c.budget*3/4 {
			x.cut(c.budget / 2)
		}
		if batch, err = readBatch(file); err != nil || ctx.Err() != nil {
			return nil, false, errors.Join(err, ctx.Err())
		}
	}
	x.cut(c.budget / 2)
	c.keep(x)
	return x.names, x.more, nil
}

func readBatch(dir *os.File) ([]string, error) {
	names, err := dir.Readdirnames(scanBatch)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return names, err
}

// find gives a first page only an index that is still exact. A later page takes
// the index that its listing began with, or a newer one, so that a busy directory
// is not read again for every page.
func (c *indexCache) find(key indexKey, dir fs.FileInfo, after string) *index {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, x := range c.kept {
		covers := x.key == key && x.after <= after && (!x.more || len(x.from(after)) > 0)
		if covers && (after != "" && os.SameFile(x.dir, dir) || x.settled && unchanged(x.dir, dir)) {
			return x
		}
	}
	return nil
}

func (c *indexCache) keep(x *index) {
	bytes, count := x.bytes, 1
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, old := range slices.Backward(c.kept) {
		if bytes+old.bytes > c.budget || count == maxIndexes {
			c.remove(i)
		} else {
			bytes, count = bytes+old.bytes, count+1
		}
	}
	x.expiry = time.AfterFunc(indexLife, func() { c.drop(func(old *index) bool { return old == x }) })
	c.kept = append(c.kept, x)
}

func (c *indexCache) forget(key indexKey) {
	c.drop(func(x *index) bool { return x.key == key })
}

func (c *indexCache) drop(which func(*index) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.kept, which); i >= 0 {
		c.remove(i)
	}
}

func (c *indexCache) remove(i int) {
	c.kept[i].expiry.Stop()
	c.kept = slices.Delete(c.kept, i, i+1)
}

func (x *index) from(after string) []string {
	i, found := slices.BinarySearch(x.names, after)
	if found {
		i++
	}
	return x.names[i:]
}

// add takes the names that belong to this run.
func (x *index) add(names []string) {
	for _, name := range names {
		if name > x.after && (!x.more || name < x.last) {
			x.names = append(x.names, name)
			x.bytes += len(name) + nameOverhead
		}
	}
}

// cut sorts the names and keeps as many of the first as fit.
func (x *index) cut(budget int) {
	slices.Sort(x.names)
	x.names = slices.Compact(x.names) // A name that is made again in mid-scan can be read twice.
	x.bytes = 0
	for i, name := range x.names {
		if x.bytes += len(name) + nameOverhead; x.bytes > budget {
			x.names, x.more, x.last = slices.Delete(x.names, i+1, len(x.names)), true, name
			return
		}
	}
}
