package folder

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// smallFile is the size up to which a file is read at once. Such a file cannot
// change under its reader, and its validator is a digest of its bytes.
const smallFile = 64 << 10

// Content is one version of a file.
type Content struct {
	// Body never gives a byte of another version: it fails instead.
	Body     io.ReadSeekCloser
	Size     int64
	Modified time.Time
	// Validator differs whenever the bytes do.
	Validator string
	Mode      fs.FileMode
}

// Read opens the regular file at a path.
func (f *Folder) Read(ctx context.Context, path string) (Content, error) {
	return f.readVersion(ctx, path, "")
}

// readVersion gives the version that has the validator if it can, and else the present one.
func (f *Folder) readVersion(ctx context.Context, path, validator string) (Content, error) {
	content, err := persist(func() (Content, error) {
		file, info, err := f.openRegular(path)
		if err != nil {
			return Content{}, err
		}
		body := &versionReader{folder: f, file: file, version: stampOf(info)}
		if info.Size() <= smallFile {
			defer file.Close()
			return body.whole(info)
		}
		if earlier := body.recall(ctx, validator, info); earlier != nil {
			return body.content(earlier), nil
		}
		content, err := body.streamed(ctx, info)
		if err != nil {
			file.Close()
		}
		return content, err
	})
	return content, Explain(err)
}

func (f *Folder) openRegular(path string) (*os.File, fs.FileInfo, error) {
	place, err := f.Resolve(path)
	if err != nil {
		return nil, nil, err
	}
	defer place.Close()
	if place.Info.IsDir() {
		return nil, nil, errIsDirectory
	}
	if !place.Info.Mode().IsRegular() {
		return nil, nil, errSpecial
	}
	return OpenRegular(place.Dir, place.Name, place.Info)
}

// OpenRegular opens a name in dir that was a regular file when it was looked at.
func OpenRegular(dir *os.Root, name string, looked fs.FileInfo) (*os.File, fs.FileInfo, error) {
	// The name may have become a FIFO or a link since we looked. So do not block,
	// and keep only the very file that we looked at.
	file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && (!os.SameFile(looked, info) || !info.Mode().IsRegular()) {
		err = errChanged
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// versionReader reads a file for as long as it has the bytes of one version.
type versionReader struct {
	folder  *Folder
	file    *os.File
	version stamp
	// A busy file has the digests of its blocks, and a buffer for one.
	digests []uint64
	block   []byte
}

// ReadAt checks the file after each read and not just after the last, since only
// the caller knows which bytes are the last of its range.
func (r *versionReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		return 0, errChanged // Callers ask only for bytes that the version has.
	}
	if err != nil {
		return 0, Explain(err)
	}
	now, err := r.file.Stat()
	if err != nil || !r.holds(stampOf(now), p, offset) {
		return 0, errChanged
	}
	if r.folder.withdrawn.Load() {
		return 0, errUnshared
	}
	return n, nil
}

// holds reports whether p, which it may read again, has the version's bytes.
func (r *versionReader) holds(now stamp, p []byte, offset int64) bool {
	return now == r.version || r.digests != nil && now.links == r.version.links && r.readPinned(p, offset)
}

func (r *versionReader) whole(info fs.FileInfo) (Content, error) {
	data := make([]byte, info.Size())
	if _, err := r.ReadAt(data, 0); err != nil {
		return Content{}, err
	}
	return Content{memoryBody{bytes.NewReader(data)}, info.Size(), info.ModTime(), digest(data), info.Mode()}, nil
}

// streamed makes a validator from the stamp. For that to be strong, a file that
// was only just written is left until any further write would show.
func (r *versionReader) streamed(ctx context.Context, info fs.FileInfo) (Content, error) {
	if wait := untilSettled(info); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Content{}, ctx.Err()
		}
		var err error
		if info, err = r.file.Stat(); err != nil {
			return Content{}, err
		}
		r.version = stampOf(info)
	}
	if isBusy(info) {
		var err error
		if info, err = r.pin(ctx); err != nil {
			return Content{}, err
		}
		r.folder.remember(pinned{info, r.digests})
	}
	return r.content(info), nil
}

func (r *versionReader) content(info fs.FileInfo) Content {
	body := fileBody{io.NewSectionReader(r, 0, info.Size()), r.file}
	return Content{body, info.Size(), info.ModTime(), validatorOf(info), info.Mode()}
}

func validatorOf(info fs.FileInfo) string { return "s" + digest(fmt.Append(nil, stampOf(info))) }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

type memoryBody struct{ *bytes.Reader }

func (memoryBody) Close() error { return nil }

type fileBody struct {
	io.ReadSeeker
	io.Closer
}
