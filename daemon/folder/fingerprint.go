package folder

import (
	"encoding/binary"
	"io/fs"
	"time"
)

// Fingerprint appends to buffer what differs after a file was written or replaced.
func Fingerprint(buffer []byte, info fs.FileInfo) []byte {
	s := stampOf(info)
	for _, field := range [...]uint64{uint64(s.size), uint64(s.modified), uint64(s.changed), s.file, uint64(info.Mode())} {
		buffer = binary.LittleEndian.AppendUint64(buffer, field)
	}
	return buffer
}

// SettledBy reports whether any write after t is sure to change the [Fingerprint].
func SettledBy(info fs.FileInfo, t time.Time) bool {
	changed := time.Unix(0, stampOf(info).changed)
	return t.Sub(changed) > coarseTick || changed.Nanosecond() != 0 && t.Sub(changed) > fineTick
}
