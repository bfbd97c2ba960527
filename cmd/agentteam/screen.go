package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
)

const (
	// titleWidth and resultLines bound what is shown of a tool call and of its result.
	titleWidth  = 160
	resultLines = 3
)

// screen shows an agent's events as text. What the agent says goes to reply, and all
// else to notes, so that a pipe gets only the former.
type screen struct {
	reply, notes io.Writer
	colour       bool // of notes
	// full shows tool calls and results whole.
	full bool
	// open is the kind of text whose last line has not ended.
	open api.AgentEventKind
	// spoke says that some speaker has been named.
	spoke bool
}

func newScreen(cmd *cobra.Command) *screen {
	return &screen{reply: cmd.OutOrStdout(), notes: cmd.ErrOrStderr(), colour: takesColour(os.Stderr)}
}

func (s *screen) event(event api.AgentEvent) {
	switch event.Kind {
	case api.AgentText, api.AgentThinking:
		s.text(event.Kind, event.Text)
	case api.AgentToolCall:
		tool := event.Tool
		if s.full {
			s.note(styleBold, strings.TrimSpace("> "+tool.Name+" "+cmp.Or(tool.Input, subjectOf(*tool))))
		} else {
			s.note(styleBold, strings.TrimSpace("> "+oneLine(tool.Name, titleWidth)+" "+oneLine(subjectOf(*tool), titleWidth)))
		}
	case api.AgentToolResult:
		s.result(*event.Tool)
	case api.AgentNotice:
		s.note(styleFaint, event.Text)
	}
}

func subjectOf(tool api.ToolCall) string {
	if tool.Title != "" && tool.Title != tool.Name {
		return tool.Title
	}
	return either(tool.Input == "{}", "", tool.Input)
}

func (s *screen) text(kind api.AgentEventKind, text string) {
	if text == "" {
		return
	} else if s.open != kind {
		s.endLine()
	}
	if kind == api.AgentText {
		fmt.Fprint(s.reply, prose(text))
	} else {
		fmt.Fprint(s.notes, styled(s.colour, styleFaint, prose(text)))
	}
	if s.open = kind; strings.HasSuffix(text, "\n") {
		s.open = ""
	}
}

func (s *screen) result(tool api.ToolCall) {
	output := strings.TrimSpace(tool.Output)
	if tool.Failed {
		output = "failed" + either(output == "", "", ": ") + output
	}
	if !s.full {
		lines := strings.SplitN(output, "\n", resultLines+1)
		for i, line := range lines {
			if lines[i] = oneLine(line, titleWidth); i == resultLines {
				lines[i] = fmt.Sprintf("… and %d more", strings.Count(line, "\n")+1)
			}
		}
		output = strings.Join(lines, "\n")
	}
	if output != "" {
		s.note(either(tool.Failed, styleRed, styleFaint), strings.TrimSuffix(indented("  ", output), "\n"))
	}
}

// note puts text on lines of its own.
func (s *screen) note(style, text string) {
	s.endLine()
	fmt.Fprintln(s.notes, styled(s.colour, style, prose(text)))
}

// speaker names whose words follow, in the reply, where several may speak.
func (s *screen) speaker(name string) {
	s.endLine()
	fmt.Fprintf(s.reply, "%s%s:\n", either(s.spoke, "\n", ""), printable(name))
	s.spoke = true
}

func (s *screen) endLine() {
	switch s.open {
	case api.AgentText:
		fmt.Fprintln(s.reply)
	case api.AgentThinking:
		fmt.Fprintln(s.notes)
	}
	s.open = ""
}
