package notes

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a note as UTF-8 without a byte order mark, unless it is binary.
func Text(content []byte) (text string, ok bool) {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content) // What is invalid is replaced.
	text = string(decoded)
	return text, !strings.Contains(text, "\x00")
}
