package folder

import (
	"context"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
)

// Metadata cannot tell a log that was appended to from a database that was rewritten
// and grew. So a file that is being written is read twice: once to its end, for a
// digest of each block, and again as it is sent. Blocks that are the same both times
// are those of the moment in between, whatever has been added since.
const (
	busyFor     = 10 * time.Second
	maxBusySize = 1 << 30
	blockSize   = 64 << 10
	keptPins    = 32
)

var blockSeed = maphash.MakeSeed()

func isBusy(info fs.FileInfo) bool {
	return info.Size() > smallFile && info.Size() <= maxBusySize && time.Since(info.ModTime()).Abs() < busyFor
}

// pin makes the first pass, and returns the version at its end.
func (r *versionReader) pin(ctx context.Context) (fs.FileInfo, error) {
	r.block = make([]byte, blockSize)
	for ctx.Err() == nil {
		start := int64(len(r.digests)) * blockSize
		if start > 2*maxBusySize {
			return nil, errChanged // It grows faster than it can be read.
		}
		n, err := r.file.ReadAt(r.block, start)
		if err == nil {
			r.digests = append(r.digests, maphash.Bytes(blockSeed, r.block))
			continue
		} else if !errors.Is(err, io.EOF) {
			return nil, err
		}
		info, err := r.file.Stat()
		switch {
		case err != nil:
			return nil, err
		case info.Size() < start:
			return nil, errChanged
		case info.Size() == start+int64(n):
			r.digests, r.version = append(r.digests, maphash.Bytes(blockSeed, r.block[:n])), stampOf(info)
			return info, nil
		}
	}
	return nil, context.Cause(ctx)
}

// readPinned fills p from blocks that are as the first pass found them.
func (r *versionReader) readPinned(p []byte, offset int64) bool {
	for len(p) > 0 {
		index := offset / blockSize
		block := r.block[:min(blockSize, r.version.size-index*blockSize)]
		if _, err := r.file.ReadAt(block, index*blockSize); err != nil || maphash.Bytes(blockSeed, block) != r.digests[index] {
			return false
		}
		n := copy(p, block[offset%blockSize:])
		p, offset = p[n:], offset+int64(n)
	}
	return true
}

// pinned is a version that a reader may come back for, since a body changes links as
// it goes and a log has grown by then.
type pinned struct {
	info    fs.FileInfo
	digests []uint64
}

func (f *Folder) remember(version pinned) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pins = append(slices.Clone(f.pins[max(0, len(f.pins)-keptPins+1):]), version)
}

// recall turns to an earlier version and describes it, if the file has only grown since.
func (r *versionReader) recall(ctx context.Context, validator string, now fs.FileInfo) fs.FileInfo {
	if validator == "" {
		return nil
	}
	r.folder.mu.Lock()
	pins := r.folder.pins
	r.folder.mu.Unlock()
	i := slices.IndexFunc(pins, func(p pinned) bool { return validatorOf(p.info) == validator })
	if i < 0 || !os.SameFile(pins[i].info, now) || pins[i].info.Size() >= now.Size() {
		return nil
	}
	earlier := versionReader{r.folder, r.file, stampOf(pins[i].info), pins[i].digests, make([]byte, blockSize)}
	for offset := int64(0); offset < earlier.version.size; offset += blockSize {
		if ctx.Err() != nil || !earlier.readPinned(make([]byte, 1), offset) {
			return nil
		}
	}
	*r = earlier
	return pins[i].info
}
