package recovery

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/agentteam/agentteam/daemon/folder"
)

var errTooLarge = errors.New("the file is too large to save")

// excuse leaves out what cannot be read, so that one such file does not cost the point.
func (w *walk) excuse(n *node, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), folder.Is(err, syscall.ENOTDIR):
	case errors.Is(err, fs.ErrPermission), folder.Is(err, syscall.ETXTBSY), errors.Is(err, errTooLarge):
		w.skipped.Add(1)
		w.note(leftOut, n.path())
	default:
		return err
	}
	return nil
}

func (w *walk) readFile(file *node, info fs.FileInfo, cached records) (err error) {
	if info.Size() > maxFileSize {
		return errTooLarge
	}
	key, known := fileKey(info), false
	if file.id, known = cached.find(key); !known {
		if file.id, err = w.storeContent(file.path(), info); err != nil {
			return err
		}
	}
	if known || folder.SettledBy(info, w.began) {
		file.key = key
	}
	w.files.Add(1)
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		file.mode = modeSymlink
		return nil
	case info.Mode()&0o100 != 0:
		file.mode = modeExecutable
	default:
		file.mode = modeFile
	}
	w.notePermissions(file, file.mode, info)
	return nil
}

func (w *walk) storeContent(path string, listed fs.FileInfo) (objectID, error) {
	if listed.Mode()&fs.ModeSymlink != 0 {
		target, err := w.root.Readlink(path)
		if err != nil {
			return objectID{}, err
		}
		return w.pack.addBytes(kindBlob, []byte(target))
	}
	listed, err := folder.Identify(w.root, path, listed)
	if err != nil {
		return objectID{}, err
	}
	file, err := w.root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // It may be a FIFO by now.
	if err != nil {
		return objectID{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !os.SameFile(info, listed) {
		return objectID{}, errors.Join(err, errUnsteady)
	}
	if info.Size() > 1<<20 {
		return w.pack.add(kindBlob, file, info.Size())
	}
	// Read once, a small file can be rewritten all the time and still be saved.
	content := make([]byte, info.Size())
	n, err := file.ReadAt(content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return objectID{}, err
	}
	return w.pack.addBytes(kindBlob, content[:n])
}

func (w *walk) notePermissions(n *node, mode string, info fs.FileInfo) {
	if bits := info.Mode() & permissionBits; bits != usualPermissions(mode) {
		w.note(fmt.Sprintf("%o", uint32(bits)), n.path())
	}
}

func (w *walk) note(what, path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notes = append(w.notes, what+" "+path+"\x00")
}
