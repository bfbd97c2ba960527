package search

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/api"
)

const (
	// A section is cut at the first blank line past softChunk bytes, and at the first
	// line past hardChunk. So is a line that is longer by itself.
	softChunk = 1200
	hardChunk = 3000
	// Past maxSections headings stop cutting, so a note of nothing else stays cheap.
	maxSections = 20_000
	maxHeading  = 200
)

// chunk is a passage of a note. The chunks of a text, in order, are that text.
type chunk struct {
	line int
	// trail has the headings above it, and title the last of them if it begins with that.
	trail, title string
	text         string
}

var hashHeading = regexp.MustCompile(`^(#{1,6})[ \t]+(.*?)[ \t#]*$`)

// headingOf knows Markdown's headings, and the underlined ones that reStructuredText has too.
func headingOf(line, rest string) (level int, title string) {
	if strings.HasPrefix(line, "#") {
		if match := hashHeading.FindStringSubmatch(line); match != nil {
			return len(match[1]), match[2]
		}
	}
	if len(rest) < 3 || line == "" || line[0] == ' ' || len(line) > maxHeading {
		return 0, ""
	}
	if level = strings.IndexByte("=-~^", rest[0]) + 1; level == 0 {
		return 0, ""
	}
	next, _, _ := strings.Cut(rest, "\n")
	if next = strings.TrimSpace(next); len(next) < 3 || strings.Trim(next, rest[:1]) != "" {
		return 0, ""
	}
	return level, line
}

// chunksOf gives at least one chunk, so that an empty note is found by its name.
func chunksOf(text string) (chunks []chunk) {
	var titles [7]string // by level
	current, start, at, number := chunk{line: 1}, 0, 0, 1
	cut := func() {
		if at > start {
			current.text = text[start:at]
			chunks = append(chunks, current)
			current, start = chunk{line: number, trail: current.trail}, at
		}
	}
	fence := "" // what will end the code or the front matter that we are in
	for whole := range strings.Lines(text) {
		line := strings.TrimRight(whole, " \t\r\n")
		level, title := 0, ""
		switch code := strings.TrimLeft(line, " "); {
		case fence != "":
			if strings.HasPrefix(code, fence) {
				fence = ""
			}
		case strings.HasPrefix(code, "```") && !strings.Contains(strings.TrimLeft(code, "`"), "`"):
			fence = code[:len(code)-len(strings.TrimLeft(code, "`"))]
		case at == 0 && line == "---" && strings.Contains(text, "\n---"):
			fence = line
		case len(chunks) < maxSections:
			level, title = headingOf(line, text[at+len(whole):])
		}
		if level > 0 || at-start >= hardChunk || at-start >= softChunk && line == "" {
			cut()
		}
		if level > 0 {
			clear(titles[level:])
			titles[level] = api.Shorten(title, maxHeading)
			current.title, current.trail = titles[level], trailOf(titles[:])
		}
		for len(whole) > hardChunk {
			end := breakIn(whole)
			at, whole = at+end, whole[end:]
			cut()
		}
		at, number = at+len(whole), number+1
	}
	if cut(); len(chunks) == 0 {
		return []chunk{current}
	}
	return chunks
}

func trailOf(titles []string) (trail string) {
	for _, title := range titles {
		if title != "" {
			trail += " > " + title
		}
	}
	return strings.TrimPrefix(trail, " > ")
}

// breakIn finds where to cut a long line: between words, if it has any.
func breakIn(line string) int {
	if at := strings.LastIndexAny(line[softChunk:hardChunk], " \t,。、，"); at >= 0 {
		return softChunk + at
	}
	return runeStart(line, hardChunk)
}

func runeStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}
