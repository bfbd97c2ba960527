// Package tarstream reads the tar archives in which trees of files travel, to a
// machine and from it.
//
// To [tar.Reader], an archive that stops between two files is a shorter archive.
// Here it is an error, so that half of a tree never passes for all of it.
package tarstream

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"io"
)

// MediaType is the Content-Type of an archive.
const MediaType = "application/x-tar"

// ErrEnd follows the last entry of a whole archive. It is not io.EOF, which the
// error of a broken connection may wrap.
var ErrEnd = errors.New("the archive has ended")

// Reader is a [tar.Reader] that can tell a whole archive from a part.
type Reader struct {
	*tar.Reader
	source *source
}

// NewReader reads an archive that is all of r.
func NewReader(r io.Reader) *Reader {
	s := &source{buffered: bufio.NewReaderSize(r, 64<<10)}
	return &Reader{tar.NewReader(s), s}
}

// Next goes to the next entry. It returns [ErrEnd] only after the archive's end
// mark, and after r itself has ended without an error. Names are not checked.
func (r *Reader) Next() (*tar.Header, error) {
	for {
		header, err := r.Reader.Next()
		switch {
		case err == io.EOF && r.source.ranOut:
			return nil, io.ErrUnexpectedEOF
		case err == io.EOF:
			return nil, r.source.finish()
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return nil, err
		case header.Typeflag != tar.TypeXGlobalHeader: // git archive starts with one
			return header, nil
		}
	}
}

type source struct {
	buffered *bufio.Reader
	ranOut   bool
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.buffered.Read(p)
	s.ranOut = s.ranOut || err == io.EOF && n < len(p)
	return n, err
}

// finish reads what follows the end mark. Anything but padding would be files
// that nobody unpacks, as when two archives were joined.
func (s *source) finish() error {
	for padding := make([]byte, 4<<10); ; {
		n, err := s.buffered.Read(padding)
		if bytes.Count(padding[:n], []byte{0}) != n {
			return tar.ErrHeader
		}
		if err == io.EOF {
			return ErrEnd
		} else if err != nil {
			return err
		}
	}
}
