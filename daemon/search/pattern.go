package search

import (
	"bytes"
	"encoding/binary"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/session/remote"
)

const maxQueryBytes = 1000

// pattern is a compiled query. Package regexp is too slow to be shown every line,
// so it sees only those that hold a needle.
type pattern struct {
	exact *regexp.Regexp
	// needles are in lower case, and each match holds one. There may be none.
	needles [][]byte
	// wholePath makes names match with their directories.
	wholePath bool
}

func compile(query string, isRegexp bool) (*pattern, error) {
	if query == "" || len(query) > maxQueryBytes || strings.Contains(query, "\n") {
		return nil, remote.Errorf(remote.CodeBadRequest, "The query must be one line of 1 to %d bytes.", maxQueryBytes)
	}
	expression := query
	if !isRegexp {
		expression = regexp.QuoteMeta(query)
	}
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, remote.Errorf(remote.CodeBadRequest, "The query is not valid (%v). Correct it, or search for it as plain text.", err)
	}
	if !hasCapital(parsed) {
		expression = "(?i)" + expression
		if parsed, err = syntax.Parse(expression, syntax.Perl); err != nil {
			return nil, err
		}
	}
	exact, err := regexp.Compile(expression)
	return &pattern{exact: exact, needles: needlesOf(parsed), wholePath: strings.Contains(query, "/")}, err
}

// hasCapital does not count the likes of \S and [A-Z].
func hasCapital(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0 && slices.ContainsFunc(re.Rune, unicode.IsUpper) ||
		slices.ContainsFunc(re.Sub, hasCapital)
}

// needlesOf returns texts of which every match holds one, or nil if it knows none.
func needlesOf(re *syntax.Regexp) (needles [][]byte) {
	switch re.Op {
	case syntax.OpLiteral:
		// Only ASCII is lowered, so a needle ends at any other letter that has cases.
		var longest string
		for part := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool {
			return r == unicode.ReplacementChar || r > unicode.MaxASCII && re.Flags&syntax.FoldCase != 0 && unicode.SimpleFold(r) != r
		}) {
			if len(part) > len(longest) {
				longest = part
			}
		}
		if longest != "" {
			needles = [][]byte{lower(make([]byte, len(longest)), []byte(longest))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return needlesOf(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if these := needlesOf(sub); shortest(these) > shortest(needles) {
				needles = these
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			these := needlesOf(sub)
			if these == nil {
				return nil
			}
			needles = append(needles, these...)
		}
	}
	return needles
}

func shortest(needles [][]byte) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b []byte) int { return len(a) - len(b) }))
}

// lower copies text to dst with its ASCII letters in lower case, eight at a time.
// Unlike bytes.ToLower it keeps every offset.
func lower(dst, text []byte) []byte {
	const each, high = 0x0101010101010101, 0x8080808080808080
	dst = dst[:len(text)]
	to, from := dst, text
	for ; len(from) >= 8 && len(to) >= 8; to, from = to[8:], from[8:] {
		word := binary.LittleEndian.Uint64(from)
		low := word &^ high
		capitals := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & high
		binary.LittleEndian.PutUint64(to, word|capitals>>2)
	}
	for i, b := range from {
		if to[i] = b; 'A' <= b && b <= 'Z' {
			to[i] += 'a' - 'A'
		}
	}
	return dst
}

func (p *pattern) matchesName(dir, name string) bool {
	if p.wholePath {
		name = path.Join(dir, name)
	}
	return p.exact.MatchString(name)
}

// candidates finds, in order, the places of a lowered text where a needle is.
type candidates struct {
	needles [][]byte
	text    []byte
	// next is where each needle was last found, so that none is looked for twice.
	next []int
}

// from returns the first place at or after offset, or the text's length.
func (c *candidates) from(offset int) int {
	if c.needles == nil {
		return offset
	}
	first := len(c.text)
	for i, needle := range c.needles {
		if i == len(c.next) {
			c.next = append(c.next, -1)
		}
		if c.next[i] < offset {
			if at := bytes.Index(c.text[offset:], needle); at >= 0 {
				c.next[i] = offset + at
			} else {
				c.next[i] = len(c.text)
			}
		}
		first = min(first, c.next[i])
	}
	return first
}
