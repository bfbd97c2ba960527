package tarstream

import (
	"archive/tar"
	"bytes"
	"errors"
	"slices"
	"testing"
	"testing/iotest"
)

func TestOnlyAWholeArchiveEndsWell(t *testing.T) {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, header := range []*tar.Header{{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "x"}}, {Name: "a"}, {Name: "b"}} {
		if err := w.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
	}
	w.Close()
	whole := packed.Bytes()
	read := func(data []byte) (names string, err error) {
		for r := NewReader(iotest.DataErrReader(bytes.NewReader(data))); ; {
			header, err := r.Next()
			if err != nil {
				return names, err
			}
			names += header.Name
		}
	}
	for _, data := range [][]byte{whole, slices.Concat(whole, make([]byte, 9000))} {
		if names, err := read(data); names != "ab" || !errors.Is(err, ErrEnd) {
			t.Errorf("%d bytes gave %q, %v", len(data), names, err)
		}
	}
	for size := range 2*len(whole) + 1 {
		if _, err := read(slices.Concat(whole, whole)[:size]); errors.Is(err, ErrEnd) != (size == len(whole)) {
			t.Errorf("%d of %d bytes gave %v", size, len(whole), err)
		}
	}
}
