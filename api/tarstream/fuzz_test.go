package tarstream

import (
	"archive/tar"
	"bytes"
	"errors"
	"slices"
	"testing"
)

// An archive that ends well has an end mark, and with anything after it no longer does.
func FuzzOnlyAWholeArchiveEndsWell(f *testing.F) {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	_ = w.WriteHeader(&tar.Header{Name: "naïve", Size: 1})
	_, _ = w.Write([]byte("a"))
	_ = w.Close()
	f.Add(packed.Bytes())
	f.Add(packed.Bytes()[:packed.Len()-512])
	whole := func(data []byte) bool {
		for r := NewReader(bytes.NewReader(data)); ; {
			if _, err := r.Next(); err != nil {
				return errors.Is(err, ErrEnd)
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if whole(data) && (!bytes.HasSuffix(data, make([]byte, 1024)) || whole(slices.Concat(data, []byte{1}))) {
			t.Error("it passed for whole")
		}
	})
}
