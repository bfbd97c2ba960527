package client

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
)

// Bundle is local files that go to a machine together. The zero value is empty.
type Bundle struct {
	Files int
	Bytes int64
	// LeftOut has a path and a reason for each thing that a machine would refuse.
	LeftOut [][2]string

	members []member
}

type member struct {
	local, name string
	mode        fs.FileMode
}

// Add takes in a file, or a directory with all that is in it, under a name. The
// name "." stands for the place to which the bundle goes.
func (b *Bundle) Add(local, name string) error {
	info, err := os.Stat(local)
	if err != nil {
		return err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a file nor a directory: save it as a file first", local)
	}
	return b.add(local, name, info)
}

func (b *Bundle) add(local, name string, info fs.FileInfo) error {
	if reason := unwanted(local, name, info); reason != "" {
		b.LeftOut = append(b.LeftOut, [2]string{local, reason})
		return nil
	}
	b.members = append(b.members, member{local, name, info.Mode()})
	if !info.IsDir() {
		if b.Files, b.Bytes = b.Files+1, b.Bytes+info.Size(); b.Files > endpoint.MaxSeedFiles || b.Bytes > endpoint.MaxSeedBytes {
			return fmt.Errorf("one upload may hold %d files and %d GiB: copy it in parts", endpoint.MaxSeedFiles, endpoint.MaxSeedBytes>>30)
		}
		return nil
	}
	entries, err := os.ReadDir(local)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil {
			err = b.add(filepath.Join(local, entry.Name()), path.Join(name, entry.Name()), info)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func unwanted(local, name string, info fs.FileInfo) (reason string) {
	switch {
	case strings.EqualFold(path.Base(name), ".git"):
		return "git's own data"
	case info.Mode()&fs.ModeSymlink != 0:
		return "a symbolic link"
	case info.Mode().IsRegular():
		return ""
	case !info.IsDir():
		return "not a regular file"
	}
	if _, err := os.Lstat(filepath.Join(local, endpoint.PrivateMarker)); err == nil {
		return "AgentTeam's own state"
	}
	return ""
}

// Upload writes all of a bundle into a directory, or none of it. It writes the
// files' bytes to progress as they leave.
func (c *Client) Upload(ctx context.Context, dir Location, bundle *Bundle, overwrite bool, progress io.Writer) (api.Change, error) {
	reader, writer := io.Pipe()
	body := archiveBody{reader, make(chan error, 1)}
	go func() {
		err := bundle.pack(writer, progress)
		writer.CloseWithError(err)
		body.packed <- err
	}()
	change, err := mutate[api.Change](ctx, c, http.MethodPost, c.inFolder("archive", dir)+overwriting(overwrite), body)
	if failure := body.wait(); failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		return change, fmt.Errorf("%w; nothing was uploaded", failure)
	}
	return change, err
}

// archiveBody is an archive that is packed as it is sent.
type archiveBody struct {
	*io.PipeReader
	packed chan error
}

// wait ends the packing, and says how it ended. It may be called again.
func (a archiveBody) wait() error {
	_ = a.Close()
	err := <-a.packed
	a.packed <- err
	return err
}

// stop reports whether all of the archive left. If not, nothing was written.
func (a archiveBody) stop() (whole bool) { return a.wait() == nil }

func (b *Bundle) pack(w, progress io.Writer) error {
	buffered, chunk := bufio.NewWriterSize(w, 256<<10), make([]byte, 256<<10)
	archive := tar.NewWriter(buffered)
	for _, m := range b.members {
		if err := m.pack(archive, progress, chunk); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), buffered.Flush())
}

func (m member) pack(archive *tar.Writer, progress io.Writer, chunk []byte) error {
	// The GNU format takes names of any bytes and length.
	header := &tar.Header{Name: m.name, Mode: int64(m.mode.Perm()), Format: tar.FormatGNU}
	if m.mode.IsDir() {
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	}
	file, err := os.Open(m.local)
	if err != nil {
		return err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return err
	}
	header.Size = before.Size()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	written, err := io.CopyBuffer(io.MultiWriter(archive, progress), io.LimitReader(file, header.Size), chunk)
	if err != nil {
		return err
	}
	if after, err := file.Stat(); err != nil || written != after.Size() || !after.ModTime().Equal(before.ModTime()) {
		return fmt.Errorf("%s changed while it was being read: try again", m.local)
	}
	return nil
}
