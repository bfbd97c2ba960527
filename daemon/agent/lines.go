package agent

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
)

// MaxLine is the longest line of a runtime's output that is read.
const MaxLine = 64 << 20

// ErrLineTooLong stands for a line that [Lines] has skipped.
var ErrLineTooLong = errors.New("the runtime printed a line of more than 64 MiB, which was skipped")

// Lines yields r's lines without their ends, until r ends or fails. Each is the
// caller's to keep. NUL and invalid UTF-8 become U+FFFD, so that they spoil no JSON
// string. The only error is [ErrLineTooLong], and reading goes on after it.
func Lines(r io.Reader) iter.Seq2[[]byte, error] { return lines(r, MaxLine) }

func lines(r io.Reader, limit int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReaderSize(r, min(limit, 64<<10))
		for {
			line, size, err := readLine(reader, limit+len("\r\n"))
			line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
			switch {
			case size == 0:
				return
			case size > limit+len("\r\n") || len(line) > limit:
				if !yield(nil, ErrLineTooLong) {
					return
				}
			case !yield(cleanBytes(line), nil):
				return
			}
			if err != nil {
				return
			}
		}
	}
}

// readLine keeps nothing of a line of more than keep bytes.
func readLine(reader *bufio.Reader, keep int) (line []byte, size int, err error) {
	var pieces [][]byte
	for {
		piece, err := reader.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		switch size += len(piece); {
		case size > keep:
			pieces = nil
		case more:
			pieces = append(pieces, bytes.Clone(piece))
		default:
			pieces = append(pieces, piece)
		}
		if !more {
			return bytes.Join(pieces, nil), size, err
		}
	}
}
