package recovery

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/daemon/folder"
)

// cache knows the objects of the last snapshot, so that a file whose metadata is
// the same is not read again. It lies on disk: an idle daemon holds none of it.
// The ref lastRef keeps its objects from being pruned.
type cache struct {
	old map[cacheKey]objectID

	mu   sync.Mutex
	next []byte
}

type cacheKey [16]byte

const (
	lastRef     = "refs/last"
	cacheRecord = len(cacheKey{}) + len(objectID{})
)

// loadCache takes a missing or damaged file for an empty one.
func loadCache(dir string) *cache {
	data, _ := os.ReadFile(filepath.Join(dir, "cache"))
	c := &cache{old: make(map[cacheKey]objectID, len(data)/cacheRecord), next: make([]byte, 0, len(data)+4096)}
	if end := len(data) - crc32.Size; end%cacheRecord == 0 && binary.BigEndian.Uint32(data[end:]) == crc32.ChecksumIEEE(data[:end]) {
		for record := range slices.Chunk(data[:end], cacheRecord) {
			c.old[cacheKey(record)] = objectID(record[len(cacheKey{}):])
		}
	}
	return c
}

func (c *cache) save(dir string) error {
	return os.WriteFile(filepath.Join(dir, "cache"), binary.BigEndian.AppendUint32(c.next, crc32.ChecksumIEEE(c.next)), 0o600)
}

func (c *cache) remember(key cacheKey, id objectID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next = append(append(c.next, key[:]...), id[:]...)
}

// An object that is no file is remembered under the start of its own ID.
func ownKey(id objectID) cacheKey { return cacheKey(id[:]) }

func (c *cache) has(id objectID) bool { return c.old[ownKey(id)] == id }

func fileKey(path string, info fs.FileInfo) cacheKey {
	var buffer [256]byte
	sum := sha256.Sum256(append(folder.Fingerprint(buffer[:0], info), path...))
	return cacheKey(sum[:])
}
