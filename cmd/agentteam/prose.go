package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// prose is visible for what people and models write: it keeps line ends, and the
// joiners that emoji and some scripts are spelled with.
func prose(text string) string {
	var b strings.Builder
	for text = strings.ReplaceAll(text, "\r\n", "\n"); ; {
		kept := strings.IndexAny(text, "\n\u200c\u200d")
		if kept < 0 {
			return b.String() + visible(text)
		}
		end := kept + len(either(text[kept] == '\n', "\n", "\u200c"))
		b.WriteString(visible(text[:kept]) + text[kept:end])
		text = text[end:]
	}
}

// indented puts a margin before each line, and ends the last.
func indented(margin, text string) string {
	return margin + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+margin) + "\n"
}

// oneLine is the start of a text, on one line of about that many characters.
func oneLine(text string, width int) string {
	var line []rune
	for _, r := range strings.TrimSpace(text) {
		switch {
		case len(line) == width:
			return prose(string(line)) + "…"
		case !unicode.IsSpace(r):
			line = append(line, r)
		case line[len(line)-1] != ' ':
			line = append(line, ' ')
		}
	}
	return prose(string(line))
}

// Styles of a terminal.
const (
	styleBold  = "1"
	styleFaint = "2"
	styleRed   = "31"
)

func takesColour(f *os.File) bool { return isTerminal(f) && os.Getenv("NO_COLOR") == "" }

func styled(colour bool, style, text string) string {
	return either(colour, "\x1b["+style+"m"+text+"\x1b[0m", text)
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// textTable is a table whose cells stay text.
type textTable struct{ *tabwriter.Writer }

func newTable(w io.Writer, headings ...string) textTable {
	t := textTable{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	t.row(headings...)
	return t
}

func (t textTable) row(cells ...string) {
	for i, cell := range cells {
		fmt.Fprint(t, printable(cmp.Or(cell, "-")), either(i < len(cells)-1, "\t", "\n"))
	}
}
