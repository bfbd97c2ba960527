package backup

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// The archive around the fuzzed entry is sound, or its checksum would turn every input away.
func FuzzUnpackStaysInside(f *testing.F) {
	for _, name := range []string{"data/identity.pem", "blobs/../x", "bundles/m/000000", "bundles/.", "tables/0"} {
		f.Add(name, "\xa0", `{"dropped":["m"]}`)
	}
	packer, _ := zstd.NewWriter(nil)
	f.Fuzz(func(t *testing.T, name, content, end string) {
		var plain bytes.Buffer
		entries := tar.NewWriter(&plain)
		for _, entry := range [][2]string{{manifestEntry, `{"format":1,"schema":1}`}, {name, content}, {contentsEntry, end}, {tablesPrefix + "0", content}} {
			if entries.WriteHeader(&tar.Header{Name: entry[0], Size: int64(len(entry[1]))}) != nil {
				return
			}
			_, _ = entries.Write([]byte(entry[1]))
		}
		_ = entries.Close()
		r, err := Open(bytes.NewReader(packer.EncodeAll(plain.Bytes(), nil)))
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		around := t.TempDir()
		dir, blobs := filepath.Join(around, "a", "data"), filepath.Join(around, "a", "blobs")
		if r.Unpack(t.Context(), dir, blobs) == nil {
			for _, err := range r.Pages() {
				t.Log(err)
			}
		}
		_ = filepath.WalkDir(around, func(path string, entry fs.DirEntry, err error) error {
			inside := func(dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
			if err == nil && !entry.IsDir() && !inside(dir) && !inside(blobs) {
				t.Errorf("it wrote %q", path)
			}
			return nil
		})
	})
}
