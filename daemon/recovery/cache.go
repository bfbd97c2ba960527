package recovery

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"github.com/agentteam/agentteam/daemon/folder"
)

// cache knows the objects of the last snapshot, so that a file whose metadata is
// the same is not read again. It lies on disk: an idle daemon holds none of it.
// The snapshot's point, or else lastRef, keeps its objects from being pruned.
//
// The file has a section for each directory, since one map of all files is slow
// to fill and to search: a hash of its path, its tree, a count, and that many records.
type cache struct {
	directories map[uint64]records
	trees       map[objectID]bool
	next        []byte
}

// records are sorted. Each is a [fileKey] and the file's ID.
type records []byte

const (
	cacheFile   = "/cache"
	lastRef     = "refs/last"
	recordSize  = 8 + len(objectID{})
	sectionHead = recordSize + 4
)

// loadCache takes a missing or damaged file for an empty one.
func loadCache(store string) *cache {
	data, _ := os.ReadFile(store + cacheFile)
	c := &cache{directories: map[uint64]records{}, trees: map[objectID]bool{}, next: make([]byte, 0, len(data)+4096)}
	end := len(data) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return c
	}
	for data = data[:end]; len(data) >= sectionHead; data = data[end:] {
		end = min(len(data), sectionHead+recordSize*int(binary.BigEndian.Uint32(data[recordSize:])))
		c.directories[binary.BigEndian.Uint64(data)], c.trees[objectID(data[8:])] = data[sectionHead:end], true
	}
	return c
}

func (c *cache) save(store string) error {
	return os.WriteFile(store+cacheFile, binary.BigEndian.AppendUint32(c.next, crc32.ChecksumIEEE(c.next)), 0o600)
}

func (c *cache) in(prefix string) records { return c.directories[xxhash.Sum64String(prefix)] }

func (c *cache) has(id objectID) bool { return c.trees[id] }

func (r records) find(key uint64) (id objectID, found bool) {
	count := len(r) / recordSize
	i := sort.Search(count, func(i int) bool { return binary.BigEndian.Uint64(r[i*recordSize:]) >= key })
	if i == count || binary.BigEndian.Uint64(r[i*recordSize:]) != key {
		return id, false
	}
	return objectID(r[i*recordSize+8:]), true
}

// remember adds a directory, with those of its files that have a key. It uses up dir.children.
func (c *cache) remember(dir *node) {
	files := slices.DeleteFunc(dir.children, func(n *node) bool { return n.key == 0 })
	slices.SortFunc(files, func(a, b *node) int { return cmp.Compare(a.key, b.key) })
	c.next = append(binary.BigEndian.AppendUint64(c.next, xxhash.Sum64String(dir.prefix+dir.order)), dir.id[:]...)
	c.next = binary.BigEndian.AppendUint32(c.next, uint32(len(files)))
	for _, file := range files {
		c.next = append(binary.BigEndian.AppendUint64(c.next, file.key), file.id[:]...)
	}
	dir.children = nil
}

func fileKey(info fs.FileInfo) uint64 {
	var buffer [128]byte
	return xxhash.Sum64(append(folder.Fingerprint(buffer[:0], info), info.Name()...))
}
