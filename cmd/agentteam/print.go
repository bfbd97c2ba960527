package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// printable quotes text that a terminal would act on or could not show.
func printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return text
	}
	return strconv.QuoteToGraphic(text)
}

// printableLines is printable for a message that may have several lines.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(line, "\t", "  "))
	}
	return strings.Join(lines, "\n")
}

// leftRawByJSON is the control characters that JSON need not escape.
var leftRawByJSON = regexp.MustCompile(`[\x{7f}-\x{9f}]`)

func printJSON(w io.Writer, value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, leftRawByJSON.ReplaceAllStringFunc(text.String(), func(control string) string {
		return fmt.Sprintf(`\u%04x`, []rune(control)[0])
	}))
	return err
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

var plainWord = regexp.MustCompile(`^[\w@%+=:,./\\-]+$`)

// shellWord quotes text for a command line that a person will paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(printable(text), "'", `'\''`) + "'"
}

func either(condition bool, ifSo, ifNot string) string {
	if condition {
		return ifSo
	}
	return ifNot
}
