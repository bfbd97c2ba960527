package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/internal/notes"
)

const partSize = 1 << 20

var errGone = errors.New("it is gone")

// addFile takes a file of at least that size.
func (w *writer) addFile(name, place string, size int64) error {
	file, err := os.Open(place)
	if errors.Is(err, fs.ErrNotExist) {
		return errGone
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	} else if info.Size() < size {
		return errGone
	}
	return w.add(name, info.Size(), file)
}

func (w *writer) addData(name string) error {
	return fs.WalkDir(os.DirFS(w.Dir), name, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			err = w.addFile(dataPrefix+file, filepath.Join(w.Dir, file), 0)
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errGone) {
			return nil
		}
		return err
	})
}

// addBundle writes parts, because tar wants each size first, and git cannot tell it.
func (w *writer) addBundle(name, place string) error {
	p := &parts{writer: w, name: name}
	buffered := bufio.NewWriterSize(p, partSize)
	err := notes.At(place).Bundle(w.ctx, buffered)
	if failure, failed := errors.AsType[*git.Error](err); failed && w.absent[strings.TrimPrefix(name, bundlesPrefix)].Path != "" {
		return failure
	} else if failed || errors.Is(err, fs.ErrNotExist) {
		return errGone // or half so, which only the next snapshot can tell from damage
	}
	if err == nil {
		err = buffered.Flush()
	}
	if err == nil && p.number == 0 {
		_, err = p.Write(nil)
	}
	return err
}

type parts struct {
	*writer
	name   string
	number int
}

func (p *parts) Write(part []byte) (int, error) {
	p.number++
	return len(part), p.add(path.Join(p.name, partName(p.number-1)), int64(len(part)), bytes.NewReader(part))
}

func (w *writer) addJSON(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return w.add(name, int64(len(text)), bytes.NewReader(text))
}

func (w *writer) add(name string, size int64, content io.Reader) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.Created}); err != nil {
		return err
	}
	_, err := io.CopyN(w.tar, content, size)
	return err
}
