package store

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestANoticeOfAnyLengthArrivesWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.StringN(1, 8, -1).Draw(t, "unit"), rapid.IntRange(1, 9000).Draw(t, "times"))
		var pieces joiner
		var whole []byte
		seen := map[string]bool{}
		for _, piece := range split(text) {
			if whole != nil || seen[piece] || len(piece) >= 8000 || !utf8.ValidString(piece) {
				t.Fatalf("PostgreSQL would refuse or drop the piece %.20q of %d bytes, or it came after the end", piece, len(piece))
			}
			seen[piece], whole = true, pieces.add(piece)
		}
		if string(whole) != text {
			t.Fatalf("%d bytes arrived as %d", len(text), len(whole))
		}
	})
}
