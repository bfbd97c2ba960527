package folder

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

func (s *Set) archive(ctx context.Context, in endpoint.PathInput, _ io.Reader) (answer remote.Answer[endpoint.ArchiveOutput], err error) {
	f, err := s.Open(ctx, in.Folder)
	if err != nil {
		return answer, err
	}
	answer.Size = remote.UnknownSize
	answer.Body, answer.Output, err = f.Archive(ctx, in.Path)
	return answer, err
}

// Archive streams the files, directories and links below a path as a tar archive,
// and says how many bytes its files have. The stream fails if a file changes
// while it is read.
func (f *Folder) Archive(ctx context.Context, p string) (body io.ReadCloser, about endpoint.ArchiveOutput, err error) {
	place, err := f.ResolveDirectory(p)
	if err != nil {
		return nil, about, err
	}
	// Once bytes have gone out, an HTTP client can be told only that they broke
	// off. So whatever cannot be opened is looked for first.
	err = f.eachEntry(ctx, place, func(dir *os.Root, _ string, info fs.FileInfo) error {
		if !info.Mode().IsRegular() {
			return nil
		}
		about.Bytes += info.Size()
		file, _, err := openCurrent(dir, info)
		if err != nil {
			return err
		}
		return file.Close()
	})
	if err != nil {
		place.Close()
		return nil, about, err
	}
	about.Mode = uint32(place.Info.Mode().Perm())
	reader, writer := io.Pipe()
	go func() {
		defer place.Close()
		writer.CloseWithError(f.pack(ctx, place, writer))
	}()
	return reader, about, nil
}

// eachEntry calls do for all that is below top and not private. For a directory,
// dir is that directory. What vanishes meanwhile is no error.
func (f *Folder) eachEntry(ctx context.Context, top Place, do func(dir *os.Root, name string, info fs.FileInfo) error) error {
	return f.Walk(ctx, top, func(v *Visit) error {
		if errors.Is(v.Err, ErrPrivate) {
			return nil
		}
		if v.Err == nil && v.Info != nil {
			v.Err = do(v.Dir, v.Path+"/", v.Info)
		}
		if v.Err != nil {
			return ExplainAt(v.Path, v.Err)
		}
		for _, info := range v.Entries {
			if info.IsDir() {
				continue
			}
			name := path.Join(v.Path, info.Name())
			if err := do(v.Dir, name, info); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return ExplainAt(name, err)
			}
		}
		return nil
	})
}

// openCurrent opens a listed file, or the one that an editor has saved over it.
func openCurrent(dir *os.Root, listed fs.FileInfo) (*os.File, fs.FileInfo, error) {
	file, info, err := OpenRegular(dir, listed.Name(), listed)
	if errors.Is(err, errChanged) {
		if now, err := dir.Lstat(listed.Name()); err == nil && now.Mode().IsRegular() {
			return OpenRegular(dir, listed.Name(), now)
		}
	}
	return file, info, err
}

func (f *Folder) pack(ctx context.Context, top Place, w io.Writer) error {
	buffered, chunk := bufio.NewWriterSize(w, 128<<10), make([]byte, 128<<10)
	archive := tar.NewWriter(buffered)
	err := f.eachEntry(ctx, top, func(dir *os.Root, name string, info fs.FileInfo) (err error) {
		// The GNU format takes names of any bytes and length.
		header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatGNU}
		switch KindOf(info.Mode()) {
		case endpoint.KindDirectory:
			header.Typeflag = tar.TypeDir
			return archive.WriteHeader(header)
		case endpoint.KindSymlink:
			header.Typeflag = tar.TypeSymlink
			if header.Linkname, err = dir.Readlink(info.Name()); err != nil {
				return err
			}
			return archive.WriteHeader(header)
		case endpoint.KindOther:
			return nil
		}
		file, info, err := openCurrent(dir, info)
		if err != nil {
			return err
		}
		defer file.Close()
		version := &versionReader{folder: f, file: file, version: stampOf(info)}
		if isBusy(info) {
			if info, err = version.pin(ctx); err != nil {
				return err
			}
		}
		header.Size = info.Size()
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err = io.CopyBuffer(archive, io.NewSectionReader(version, 0, info.Size()), chunk)
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), buffered.Flush())
}
