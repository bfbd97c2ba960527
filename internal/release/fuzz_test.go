package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzUnpackWritesOnlyPlainFilesInside(f *testing.F) {
	f.Add(topFolder+"bin/agentteam", byte(tar.TypeReg), int64(0o4777))
	f.Add(topFolder+"../out", byte(tar.TypeReg), int64(0o644))
	f.Add(topFolder+"link", byte(tar.TypeSymlink), int64(0o644))
	f.Fuzz(func(t *testing.T, name string, kind byte, mode int64) {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		entries := tar.NewWriter(zipped)
		if entries.WriteHeader(&tar.Header{Name: name, Typeflag: kind, Mode: mode, Linkname: "a"}) != nil || entries.Close() != nil || zipped.Close() != nil {
			return
		}
		archive, err := os.Create(filepath.Join(t.TempDir(), "archive"))
		if err != nil {
			t.Fatal(err)
		}
		defer archive.Close()
		_, _ = archive.Write(packed.Bytes())
		around := t.TempDir()
		inside := filepath.Join(around, "a", "b", "c")
		_, _ = unpack(archive, Package{Size: int64(packed.Len())}, inside)
		_ = filepath.Walk(around, func(path string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() && (!strings.HasPrefix(path, inside) || info.Mode()&^fs.ModePerm != 0) {
				t.Errorf("it wrote %q as %s", path, info.Mode())
			}
			return nil
		})
	})
}
