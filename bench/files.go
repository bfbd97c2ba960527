package bench

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// file is one that the contenders serve: its pattern, repeated up to its size.
type file struct {
	name    string
	size    int64
	pattern func() ([]byte, error)
}

const (
	sourceSize = 8 << 20
	randomSize = 256 << 20
)

var (
	smallFile  = file{"small.txt", 4 << 10, standardLibrary}
	mediumFile = file{"medium.txt", 256 << 10, standardLibrary}
	sourceFile = file{"source.txt", sourceSize, standardLibrary}
	randomFile = file{"random.bin", randomSize, randomBytes}
	hugeFile   = file{"huge.bin", 4 << 30, randomBytes}
)

// randomBytes has an odd length, so that an offset that is wrong by a power of two reads other bytes.
var randomBytes = sync.OnceValues(func() ([]byte, error) {
	data := make([]byte, randomSize+1)
	_, err := rand.NewChaCha8([32]byte{}).Read(data)
	return data, err
})

// generated marks tables and the like, which would compress far better than what people write.
var generated = regexp.MustCompile(`(?m)^// Code generated .* DO NOT EDIT\.$`)

// standardLibrary is the start of Go's own source, in the order of its paths.
var standardLibrary = sync.OnceValues(func() ([]byte, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("find Go's source, which the text files are made of: %w", err)
	}
	tree := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	var text []byte
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(text) >= sourceSize:
			return fs.SkipAll
		case entry.IsDir() && slices.Contains([]string{"cmd", "testdata", "vendor"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(tree, path)
		if !generated.Match(source[:min(len(source), 1<<10)]) {
			text = append(text, source...)
		}
		return err
	})
	if err == nil && len(text) < sourceSize {
		err = errors.New("this installation of Go lacks the standard library's source")
	}
	return text, err
})

// create writes the file into folder, unless it is there.
func (f file) create(ctx context.Context, folder string) error {
	pattern, err := f.pattern()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(filepath.Join(folder, f.name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for left := f.size; left > 0 && err == nil; left -= int64(len(pattern)) {
		_, err = out.Write(pattern[:min(left, int64(len(pattern)))])
		err = errors.Join(err, ctx.Err())
	}
	// Left to the kernel, writing back would fall into some contender's time.
	// A file that was only just written may still be growing, and is read with more care.
	return errors.Join(err, out.Sync(), out.Close(), os.Chtimes(out.Name(), time.Time{}, time.Now().Add(-time.Hour)))
}

// gzipped is the size of a text file under gzip, the measure of what must cross the line.
func (f file) gzipped() int {
	pattern, _ := f.pattern() // create has reported any error
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(pattern[:f.size])
	_ = packer.Close()
	return packed.Len()
}

// verifier is an io.Writer that accepts only the file's own bytes, in order.
type verifier struct {
	file    file
	pattern []byte
	offset  int64
}

var errWrongBytes = errors.New("wrong bytes")

func (f file) verifier() *verifier {
	pattern, _ := f.pattern() // create has reported any error
	return &verifier{file: f, pattern: pattern}
}

func (v *verifier) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		want := v.pattern[v.offset%int64(len(v.pattern)):]
		n := min(len(want), len(rest))
		if v.offset+int64(n) > v.file.size || !bytes.Equal(rest[:n], want[:n]) {
			return 0, fmt.Errorf("%w in %s within %d of offset %d", errWrongBytes, v.file.name, n, v.offset)
		}
		v.offset, rest = v.offset+int64(n), rest[n:]
	}
	return len(data), nil
}

func (v *verifier) complete() error {
	if v.offset != v.file.size {
		return fmt.Errorf("%s ended after %d of %d bytes: %w", v.file.name, v.offset, v.file.size, io.ErrUnexpectedEOF)
	}
	return nil
}
