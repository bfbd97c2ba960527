package search

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentteam/agentteam/daemon/folder"
)

const (
	chunkSize = 256 << 10
	// A line that is longer than a chunk is searched in parts that overlap by this.
	overlap = 4 << 10
	// A match shows shownBytes of its line, and starts leadBytes before the hit.
	shownBytes = 240
	leadBytes  = 60
)

var newline = []byte{'\n'}

// scanner searches files of any size in two buffers of fixed size.
type scanner struct{ text, lowered [chunkSize]byte }

var scanners = sync.Pool{New: func() any { return new(scanner) }}

// report takes a matching line, and says whether more are wanted.
type report func(line int, text string) bool

func (s *scanner) file(ctx context.Context, p *pattern, dir *os.Root, info fs.FileInfo, found report) error {
	file, now, err := folder.OpenRegular(dir, info.Name(), info)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.scan(ctx, p, io.LimitReader(file, now.Size()), found)
}

func (s *scanner) scan(ctx context.Context, p *pattern, r io.Reader, found report) error {
	filled, ended, err := fill(r, s.text[:])
	if start := s.text[:filled]; hasByteOrderMark(start) {
		r = transform.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(start)), r), unicode.BOMOverride(transform.Nop))
		filled, ended, err = fill(r, s.text[:])
	}
	for line, reported := 1, 0; err == nil && ctx.Err() == nil; {
		text := s.text[:filled]
		if bytes.IndexByte(text, 0) >= 0 {
			return nil // It is binary.
		}
		rest := filled
		if !ended {
			if rest = bytes.LastIndexByte(text, '\n') + 1; rest > 0 {
				text = text[:rest]
			} else {
				rest = filled - overlap
			}
		}
		more := s.lines(p, text, line, func(line int, text string) bool {
			again := line == reported
			reported = line
			return again || found(line, text)
		})
		if ended || !more {
			return nil
		}
		line += bytes.Count(text, newline)
		kept := copy(s.text[:], s.text[rest:filled])
		filled, ended, err = fill(r, s.text[kept:])
		filled += kept
	}
	return err
}

func fill(r io.Reader, buffer []byte) (filled int, ended bool, err error) {
	filled, err = io.ReadFull(r, buffer)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return filled, true, nil
	}
	return filled, false, err
}

func hasByteOrderMark(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\xef\xbb\xbf")) || bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
}

// lines reports the matches in a text whose first line has the given number.
func (s *scanner) lines(p *pattern, text []byte, number int, found report) (more bool) {
	places := candidates{needles: p.needles, text: lower(s.lowered[:], text)}
	for offset, counted := 0, 0; offset < len(text); {
		at := places.from(offset)
		if at == len(text) {
			break
		}
		start := bytes.LastIndexByte(text[:at], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], newline)
		offset = start + len(line) + 1
		line = bytes.TrimSuffix(line, []byte{'\r'})
		if hit := p.exact.FindIndex(line); hit != nil {
			number, counted = number+bytes.Count(text[counted:start], newline), start
			if !found(number, excerpt(line, hit[0])) {
				return false
			}
		}
	}
	return true
}

func excerpt(line []byte, hit int) string {
	if len(line) <= shownBytes {
		return string(line)
	}
	start := max(0, min(hit-leadBytes, len(line)-shownBytes))
	text := strings.ToValidUTF8(string(line[start:start+shownBytes]), "")
	if start > 0 {
		text = "…" + text
	}
	if start+shownBytes < len(line) {
		text += "…"
	}
	return text
}
