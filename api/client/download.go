package client

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/api/tarstream"
	"github.com/agentteam/agentteam/session/remote"
)

// Download is a file or a directory that is on its way from a machine. Close it.
type Download struct {
	// Size is that of the file, or of all the files in the directory.
	Size      int64
	Directory bool
	// Files and Bytes count what has arrived.
	Files int
	Bytes int64

	file     *File
	progress io.Writer
	buffer   []byte
}

// Download begins to fetch a file, or a whole directory in one answer.
func (c *Client) Download(ctx context.Context, from Location) (*Download, error) {
	d := &Download{Directory: from.Path == ""}
	var err error
	if !d.Directory {
		d.file, err = c.Open(ctx, from, true)
		d.Directory = hasCode(err, endpoint.CodeNotAFile)
	}
	if d.Directory {
		notAFile := err
		if d.file, err = c.open(ctx, c.inFolder("archive", from)); hasCode(err, endpoint.CodeNotADirectory) {
			err = notAFile
		}
	}
	if err != nil {
		return nil, err
	}
	d.Size = d.file.Size
	return d, nil
}

func hasCode(err error, code remote.Code) bool {
	problem, refused := errors.AsType[*api.Problem](err)
	return refused && problem.Code == string(code)
}

// Close gives up whatever has not arrived.
func (d *Download) Close() error { return d.file.Close() }

// SaveAs writes the download to target, and its files' bytes to progress. A
// directory is merged into one that exists. Nothing appears until all has arrived,
// and no name or link that the other side sends leads outside of target.
func (d *Download) SaveAs(target string, overwrite bool, progress io.Writer) (err error) {
	d.progress, d.buffer = progress, make([]byte, 256<<10)
	dir, name := filepath.Dir(target), filepath.Base(target)
	if info, err := os.Stat(target); err == nil && info.IsDir() && d.Directory {
		dir, name = target, "."
	}
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no directory %s: make it first", dir)
	} else if err != nil {
		return err
	}
	defer root.Close()
	if there, err := root.Lstat(name); err == nil && name != "." {
		if err := mayReplace(target, there, overwrite); err != nil {
			return err
		}
	}
	draft := ".agentteam-download-" + rand.Text()[:8]
	defer func() { err = errors.Join(err, root.RemoveAll(draft)) }()
	if d.Directory {
		err = d.unpack(root, draft)
	} else {
		err = d.write(root, draft, cmp.Or(d.file.Mode, 0o666), d.file)
	}
	if _, local := errors.AsType[*fs.PathError](err); err != nil && !local {
		return fmt.Errorf("the download broke off (%w), so nothing was saved. A file may have changed under it, or the machine gone away: try again", err)
	} else if err != nil {
		return err
	}

	var moves [][2]string
	if err := planMoves(root, draft, name, overwrite, &moves); err != nil {
		return err
	}
	for _, move := range moves {
		if err := root.Rename(move[0], move[1]); err != nil {
			return err
		}
	}
	return nil
}

// mayReplace spares /dev/null, /dev/stdout and their like, which a rename would destroy.
func mayReplace(path string, there fs.FileInfo, overwrite bool) error {
	const special = fs.ModeDevice | fs.ModeNamedPipe | fs.ModeSocket
	if final, err := os.Stat(path); err == nil && final.Mode()&special != 0 || there.Mode()&fs.ModeSymlink != 0 && filepath.Dir(path) == "/dev" {
		return fmt.Errorf(`%s is not a regular file, so nothing was saved: to write to it, use "agentteam cat"`, path)
	}
	if !overwrite {
		return fmt.Errorf("%s exists, so nothing was saved: choose another place, or add --force to replace it", path)
	}
	return nil
}

func (d *Download) write(dir *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	written, err := io.CopyBuffer(io.MultiWriter(file, d.progress), struct{ io.Reader }{content}, d.buffer)
	d.Files, d.Bytes = d.Files+1, d.Bytes+written
	return errors.Join(err, file.Close())
}

// unpack writes only through an [os.Root] of a new directory, and replaces nothing.
func (d *Download) unpack(root *os.Root, draft string) error {
	if err := root.Mkdir(draft, cmp.Or(d.file.Mode, 0o777)|0o700); err != nil {
		return err
	}
	top, err := root.OpenRoot(draft)
	if err != nil {
		return err
	}
	defer top.Close()
	// Files come directory by directory, so the last one stays open.
	parent, parentName := top, "."
	leave := func() {
		if parent != top {
			parent.Close()
		}
		parent = top
	}
	defer leave()
	for archive := tarstream.NewReader(d.file); ; {
		header, err := archive.Next()
		if errors.Is(err, tarstream.ErrEnd) {
			return nil
		} else if err != nil {
			return err
		}
		name := filepath.Clean(filepath.FromSlash(header.Name))
		if !filepath.IsLocal(name) {
			return &fs.PathError{Op: "save", Path: header.Name, Err: errors.New("the machine sent a name that has no place inside the target")}
		}
		if filepath.Dir(name) != parentName {
			leave()
			next, err := top.OpenRoot(filepath.Dir(name))
			if err != nil {
				return err
			}
			parent, parentName = next, filepath.Dir(name)
		}
		switch mode := fs.FileMode(header.Mode).Perm(); header.Typeflag {
		case tar.TypeDir:
			err = parent.Mkdir(filepath.Base(name), mode|0o700)
		case tar.TypeSymlink:
			err = parent.Symlink(header.Linkname, filepath.Base(name))
		case tar.TypeReg:
			err = d.write(parent, filepath.Base(name), mode, archive)
		default:
			err = &fs.PathError{Op: "save", Path: header.Name, Err: errors.New("the machine sent what is no file, directory or symbolic link")}
		}
		if err != nil {
			return err
		}
	}
}

// planMoves finds the renames that merge from into to. It goes through no link.
func planMoves(root *os.Root, from, to string, overwrite bool, moves *[][2]string) error {
	arrived, err := root.Lstat(from)
	if err != nil {
		return err
	}
	there, err := root.Lstat(to)
	switch shown := filepath.Join(root.Name(), to); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case there.IsDir() != arrived.IsDir():
		return fmt.Errorf("%s is a directory on one side only, so nothing was saved: move it away, or choose another place", shown)
	case there.IsDir():
		dir, err := root.Open(from)
		if err != nil {
			return err
		}
		names, err := dir.Readdirnames(0)
		err = errors.Join(err, dir.Close())
		for i := 0; i < len(names) && err == nil; i++ {
			err = planMoves(root, filepath.Join(from, names[i]), filepath.Join(to, names[i]), overwrite, moves)
		}
		return err
	default:
		if err := mayReplace(shown, there, overwrite); err != nil {
			return err
		}
		if there.Mode().IsRegular() && arrived.Mode().IsRegular() {
			_ = root.Chmod(from, there.Mode().Perm()) // A secret stays secret, on a disk that has modes.
		}
	}
	*moves = append(*moves, [2]string{from, to})
	return nil
}
