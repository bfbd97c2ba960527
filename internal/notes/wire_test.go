package notes

import (
	"strings"
	"testing"
)

func FuzzPacketsAreReadToTheirLength(f *testing.F) {
	f.Add(packet("want %s", noCommit) + sectionEnd)
	f.Add("0004")
	f.Fuzz(func(t *testing.T, text string) {
		r := strings.NewReader(text)
		if line, err := readPacket(r); err == nil && strings.TrimSuffix(text[4:len(text)-r.Len()], "\n") != line {
			t.Errorf("it read %q and left %d bytes", line, r.Len())
		}
	})
}
