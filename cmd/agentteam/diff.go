package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "diff [AGENT|TURN|MACHINE:FOLDER[/PATH]]", Short: "Show what changed in a folder or in an agent's turn, as a patch", Args: takesAtMostOne, GroupID: groupClient,
		Long:    "Shows what changed in a folder or in an agent's turn, as a patch.\n\n" + turnHelp,
		Example: "  agentteam diff fixer\n  agentteam diff fixer --all\n  agentteam diff laptop:app\n  agentteam diff laptop:app/src --point latest\n  agentteam diff laptop:app | git apply",
	}
	subject := reviewSubject(cmd)
	colour := cmd.Flags().Bool("color", false, "colour and escape the patch as for a terminal, to page it with less -R")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		at, sides, err := subject(c, args)
		if err != nil {
			return err
		}
		patch, err := c.Diff(cmd.Context(), at, sides)
		if err != nil {
			return err
		}
		defer patch.Close()
		printer := patchPrinter{escape: *colour || isTerminal(os.Stdout), colour: *colour || takesColour(os.Stdout)}
		return printer.print(cmd.OutOrStdout(), cmd.ErrOrStderr(), patch)
	})
}

// patchPrinter with neither option copies a patch byte for byte.
type patchPrinter struct{ escape, colour bool }

var errPatchCut = errors.New(`the patch is not whole, so git apply will refuse it: a file's diff is over 8 MiB. Fetch that file with "agentteam cp"`)

func (p patchPrinter) print(w, notes io.Writer, patch io.Reader) (outcome error) {
	in, out := bufio.NewReaderSize(patch, 64<<10), bufio.NewWriterSize(w, 64<<10)
	for inHunks, inBinary := false, false; ; {
		line, readErr := in.ReadString('\n')
		switch {
		case strings.HasPrefix(line, "diff --git "):
			inHunks, inBinary = false, false
		case strings.HasPrefix(line, "@@"):
			inHunks = true
		case strings.HasPrefix(line, endpoint.LeftOutPrefix) && !p.escape:
			fmt.Fprintln(notes, printable(strings.TrimSpace(line[1:])))
		}
		var err error
		switch {
		case !p.escape:
			_, err = out.WriteString(line)
			if line == endpoint.CutLine {
				outcome = errPatchCut
			}
		case line == "GIT binary patch\n":
			inBinary = true
			_, err = out.WriteString("Binary file, not shown\n")
		case line != "" && !inBinary:
			_, err = out.WriteString(p.style(line, inHunks))
		}
		if readErr == io.EOF || err != nil {
			return errors.Join(out.Flush(), outcome)
		} else if readErr != nil {
			_ = out.Flush()
			return fmt.Errorf("the patch broke off (%w): a file changed, or the machine or the server went away. Try again", readErr)
		}
	}
}

func (p patchPrinter) style(line string, inHunks bool) string {
	text := visible(strings.TrimSuffix(line, "\n"))
	code := "1"
	if inHunks {
		code = map[byte]string{'+': "32", '-': "31", '@': "36"}[line[0]]
	}
	if !p.colour || code == "" {
		return text + "\n"
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m\n"
}

// visible escapes what a terminal would act on or hide, and leaves the rest of a
// line of code as it is.
func visible(text string) string {
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == '\t' || strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(text[:size])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return b.String()
}
