// Package terms cuts text into what a full-text index holds.
//
// That happens here and not in a database, so that all of them find the same and none
// sees an operator. A term is in lower case and NFKC, and has only letters, digits and
// marks. Scripts that put no spaces between words give each character and each pair of
// neighbours.
package terms

import (
	"maps"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxTerm is how many bytes of a word count. An index takes no endless key.
const maxTerm = 96

// Kind says how a term came about.
type Kind uint8

const (
	// Word stands by itself.
	Word Kind = iota
	// Camel is a word such as "parseURL". Its parts have come just before it, each a Hump.
	Camel
	// Hump is a part of a Camel.
	Hump
	// Joined is the words of an identifier such as "parse_url" or "net.Dial" run together,
	// so that it equals the Camel of the same name.
	Joined
)

// Words returns each Word and Camel of a text once.
func Words(text string) []string {
	words := map[string]bool{}
	Scan(text, func(term []byte, kind Kind) {
		if kind == Word || kind == Camel {
			words[string(term)] = true
		}
	})
	return slices.Collect(maps.Keys(words))
}

// Unspaced reports whether a term is of a script that puts no spaces between words.
func Unspaced(term []byte) bool {
	r, _ := utf8.DecodeRune(term)
	return r >= utf8.RuneSelf && classOf(r) == unspaced
}

type class uint8

const (
	space class = iota
	small       // or a letter without case, or a mark
	capital
	digit
	glue // joins the words of a name
	dot  // joins names
	unspaced
)

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range classes {
		classes[r] = classOf(rune(r))
	}
	return classes
}()

func classOf(r rune) class {
	switch {
	case r == '_' || r == '-':
		return glue
	case r == '.':
		return dot
	case !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark):
		return space
	case r == 'ー' || r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	case unicode.IsUpper(r):
		return capital
	case unicode.IsDigit(r):
		return digit
	}
	return small
}

// Scan gives each term of a text in order. A term is valid only during the call.
func Scan(text string, emit func(term []byte, kind Kind)) {
	s := scanner{emit: emit, run: make([]byte, 0, maxTerm)}
	for _, r := range norm.NFKC.String(text) {
		if r < utf8.RuneSelf {
			s.take(r, asciiClasses[r])
		} else {
			s.take(r, classOf(r))
		}
	}
	s.take(' ', space)
}

// scanner holds the identifier that it is in, without its glue and dots.
type scanner struct {
	emit func([]byte, Kind)
	run  []byte
	// These are where in run the present name, word, hump and last letter begin.
	name, word, hump, letter int
	// words counts those of the present name, and names those of the identifier.
	words, names     int
	last, beforeLast class
}

func (s *scanner) take(r rune, now class) {
	switch now {
	case small, capital, digit:
		s.takeLetter(r, now)
	case unspaced:
		if s.last != unspaced {
			s.end(space)
		}
		s.run = append(s.run[:0], s.run[s.letter:]...)
		s.letter = len(s.run)
		s.run = utf8.AppendRune(s.run, r)
		if s.emit(s.run[s.letter:], Word); s.letter > 0 {
			s.emit(s.run, Word)
		}
	default:
		if s.last == glue || s.last == dot || s.last == unspaced {
			now = space
		}
		if s.last != space {
			s.end(now)
		}
	}
	s.last, s.beforeLast = now, s.last
}

func (s *scanner) takeLetter(r rune, now class) {
	switch {
	case s.last == unspaced:
		s.end(space)
	case now == capital && (s.last == small || s.last == digit):
		s.endHump(len(s.run))
	case now == small && s.last == capital && s.beforeLast == capital && r != 's':
		s.endHump(s.letter) // as in HTTPServer, but not in URLs
	}
	s.letter = len(s.run)
	switch {
	case r < utf8.RuneSelf:
		s.run = append(s.run, byte(r)|0x20) // Digits have that bit.
	case r == 'ς':
		s.run = append(s.run, "σ"...) // Both are Σ.
	default:
		s.run = utf8.AppendRune(s.run, unicode.ToLower(r))
	}
}

func (s *scanner) endHump(at int) {
	s.give(s.run[s.hump:at], Hump)
	s.hump = at
}

// end closes the word, and whatever else does not go on past that character.
func (s *scanner) end(by class) {
	if end := len(s.run); end > s.word && s.last != unspaced {
		kind := Word
		if s.hump > s.word {
			s.endHump(end)
			kind = Camel
		}
		s.give(s.run[s.word:], kind)
		s.word, s.hump, s.words = end, end, s.words+1
	}
	if by != glue && s.words > 0 {
		if s.words > 1 {
			s.give(s.run[s.name:], Joined)
		}
		s.name, s.words, s.names = len(s.run), 0, s.names+1
	}
	if by == space {
		if s.names > 1 {
			s.give(s.run, Joined)
		}
		s.run, s.name, s.word, s.hump, s.letter, s.names = s.run[:0], 0, 0, 0, 0, 0
	}
}

func (s *scanner) give(term []byte, kind Kind) {
	end := min(len(term), maxTerm)
	for end < len(term) && !utf8.RuneStart(term[end]) {
		end--
	}
	s.emit(term[:end], kind)
}
