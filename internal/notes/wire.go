package notes

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// The services of git's smart HTTP protocol. Both speak in packets: four hexadecimal
// digits of length, then a line. A packet "0000" ends a section.
//
// To fetch, a client sends "want NEW", an end, "have OLD" and "done", and gets "ACK" or
// "NAK" and a pack. To push, it sends "OLD NEW REF", an end and a pack, and gets
// "unpack ok", then "ok REF" or "ng REF REASON", and an end.
const (
	UploadPack  = "git-upload-pack"
	ReceivePack = "git-receive-pack"
)

const (
	sectionEnd = "0000"
	noCommit   = "0000000000000000000000000000000000000000"
)

var (
	commitID    = regexp.MustCompile(`^[0-9a-f]{40}$`)
	errNoPacket = errors.New("that is not git's protocol")
)

func packet(format string, args ...any) string {
	line := fmt.Sprintf(format, args...)
	return fmt.Sprintf("%04x%s\n", len(line)+5, line)
}

// readPacket returns a line without its line feed, or "" at the end of a section.
func readPacket(r io.Reader) (string, error) {
	var digits [4]byte
	if _, err := io.ReadFull(r, digits[:]); err != nil {
		return "", err
	}
	length, err := strconv.ParseUint(string(digits[:]), 16, 16)
	switch {
	case err != nil || length > 0 && length <= 4:
		return "", errNoPacket
	case length == 0:
		return "", nil
	}
	line := make([]byte, length-4)
	_, err = io.ReadFull(r, line)
	return strings.TrimSuffix(string(line), "\n"), err
}

func onWire(commit string) string { return cmp.Or(commit, noCommit) }
