package agent

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/agentteam/agentteam/api"
)

func FuzzLines(f *testing.F) {
	for _, seed := range []string{"", "\n", "a\r\nb", "a\x00\xff\n", strings.Repeat("é", 10) + "\r\n", strings.Repeat("x", 21) + "\nok\n", strings.Repeat("x", 64)} {
		f.Add([]byte(seed))
	}
	const limit, skipped = 20, "\x00skipped"
	f.Fuzz(func(t *testing.T, output []byte) {
		var got, want []string
		for line := range strings.Lines(string(output)) {
			if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); len(line) > limit {
				want = append(want, skipped)
			} else {
				want = append(want, api.CleanText(line))
			}
		}
		for line, err := range lines(iotest.HalfReader(bytes.NewReader(output)), limit) {
			if !utf8.Valid(line) || bytes.Contains(line, []byte{0}) {
				t.Errorf("%q is not clean", line)
			}
			if err != nil {
				line = []byte(skipped)
			}
			got = append(got, string(line))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestLineOfExactlyTheLimitIsRead(t *testing.T) {
	var sizes []int
	for line := range Lines(strings.NewReader(strings.Repeat("x", MaxLine) + "\r\n")) {
		sizes = append(sizes, len(line))
	}
	if !slices.Equal(sizes, []int{MaxLine}) {
		t.Errorf("got lines of %v bytes", sizes)
	}
}

func BenchmarkLines(b *testing.B) {
	for name, size := range map[string]int{"100B": 100, "2MB": 2e6, "20MB": 20e6} {
		output := bytes.Repeat(append(bytes.Repeat([]byte("x"), size-1), '\n'), 20e6/size)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				for line := range Lines(bytes.NewReader(output)) {
					_ = line
				}
			}
		})
	}
}
