package release

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// topFolder holds all of an archive.
const topFolder = "agentteam/"

// unpack writes the files of an archive into dir, and returns their names.
func unpack(archive *os.File, p Package, dir string) (names []string, err error) {
	each := eachOfTar
	if strings.HasSuffix(p.Path, ".zip") {
		each = eachOfZip
	}
	err = each(io.NewSectionReader(archive, 0, p.Size), func(entry string, mode fs.FileMode, content io.Reader) error {
		if mode.IsDir() {
			return nil
		}
		name, inside := strings.CutPrefix(entry, topFolder)
		name, err := filepath.Localize(name)
		if err != nil || !inside || !mode.IsRegular() {
			return fmt.Errorf("%q is not a plain file below %s", entry, topFolder)
		}
		names = append(names, name)
		return writeDurably(filepath.Join(dir, name), mode.Perm()&0o755, content)
	})
	return names, err
}

type visitor func(name string, mode fs.FileMode, content io.Reader) error

func eachOfTar(archive *io.SectionReader, visit visitor) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(header.Name, header.FileInfo().Mode(), entries); err != nil {
			return err
		}
	}
}

func eachOfZip(archive *io.SectionReader, visit visitor) error {
	entries, err := zip.NewReader(archive, archive.Size())
	if err != nil {
		return err
	}
	for _, entry := range entries.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(visit(entry.Name, entry.Mode(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// writeDurably reaches the disk, so that a rename cannot outlast the content in a power
// cut. It overrides the umask, since root's would lock users out of a shared installation.
func writeDurably(path string, mode fs.FileMode, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
}
