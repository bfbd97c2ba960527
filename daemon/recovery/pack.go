package recovery

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zlib"
)

type objectID [sha1.Size]byte

func (id objectID) String() string { return hex.EncodeToString(id[:]) }

// kind is an object's type, by its number in a pack.
type kind byte

const (
	kindCommit kind = iota + 1
	kindTree
	kindBlob
)

func newHash(k kind, size int64) hash.Hash {
	h := sha1.New()
	fmt.Fprintf(h, "%s %d\x00", [...]string{kindCommit: "commit", kindTree: "tree", kindBlob: "blob"}[k], size)
	return h
}

// pack gathers new objects in one file. As loose objects, the first point of a
// large folder would cost a file and a sync for each.
type pack struct {
	// stored are objects that the store is known to have.
	stored func(objectID) bool

	mu     sync.Mutex
	file   *os.File
	out    *bufio.Writer
	deflat *zlib.Writer
	added  map[objectID]bool
}

const packHeader = "PACK\x00\x00\x00\x02\x00\x00\x00\x00"

// newPack reuses one name, so a crash leaves no more than one file behind.
func newPack(dir string, stored func(objectID) bool) (*pack, error) {
	file, err := os.Create(filepath.Join(dir, "incoming"))
	if err != nil {
		return nil, err
	}
	p := &pack{stored: stored, file: file, out: bufio.NewWriterSize(file, 64<<10), added: map[objectID]bool{}}
	_, err = p.out.WriteString(packHeader)
	return p, err
}

func (p *pack) discard() {
	_ = p.file.Close()
	_ = os.Remove(p.file.Name())
}

func (p *pack) addBytes(k kind, content []byte) (objectID, error) {
	h := newHash(k, int64(len(content)))
	h.Write(content)
	if id := objectID(h.Sum(nil)); p.stored(id) {
		return id, nil
	}
	return p.add(k, bytes.NewReader(content), int64(len(content)))
}

// errUnsteady is content that changed as it was read. The pack is useless after it.
var errUnsteady = errors.New("a file changed while it was being saved")

// add reads content twice, as the pack must hold no object twice.
func (p *pack) add(k kind, content io.ReaderAt, size int64) (objectID, error) {
	pass := func(w io.Writer) (objectID, error) {
		h := newHash(k, size)
		n, err := io.CopyBuffer(io.MultiWriter(h, w), io.NewSectionReader(content, 0, size), make([]byte, min(size+1, 64<<10)))
		if err == nil && n != size {
			err = errUnsteady
		}
		return objectID(h.Sum(nil)), err
	}
	id, err := pass(io.Discard)
	if err != nil {
		return id, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.added[id] {
		return id, nil
	}
	p.added[id] = true
	header := []byte{byte(k)<<4 | byte(size&15)}
	if size > 15 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, uint64(size>>4))
	}
	if _, err := p.out.Write(header); err != nil {
		return id, err
	}
	if p.deflat == nil {
		p.deflat, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed) // fails only on a bad level
	}
	p.deflat.Reset(p.out)
	again, err := pass(p.deflat)
	if err == nil && again != id {
		err = errUnsteady
	}
	return id, errors.Join(err, p.deflat.Close())
}

// commit hands the objects to git, which checks them and makes them durable.
func (p *pack) commit(ctx context.Context, s *Store) error {
	if len(p.added) == 0 {
		return nil
	}
	if err := p.out.Flush(); err != nil {
		return err
	}
	if _, err := p.file.WriteAt(binary.BigEndian.AppendUint32(nil, uint32(len(p.added))), int64(len(packHeader)-4)); err != nil {
		return err
	}
	sum := sha1.New()
	whole := func() io.Reader { return io.NewSectionReader(p.file, 0, 1<<62) }
	if _, err := io.Copy(sum, whole()); err != nil {
		return err
	}
	_, err := s.git.Output(ctx, io.MultiReader(whole(), bytes.NewReader(sum.Sum(nil))), "index-pack", "--stdin")
	return err
}
