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

	"github.com/agentteam/agentteam/api/endpoint"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "diff MACHINE:FOLDER[/PATH]", Short: "Show what changed in a folder, as a patch", Args: takes("MACHINE:FOLDER"), GroupID: groupClient,
		Example: "  agentteam diff laptop:app\n  agentteam diff laptop:app/src --point latest\n  agentteam diff laptop:app | git apply",
	}
	sides := sidesFlags(cmd)
	colour := cmd.Flags().Bool("color", false, "colour and escape the patch as for a terminal, to page it with less -R")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		at, err := parseFolder(args[0])
		if err != nil {
			return err
		}
		c, err := connect(cmd)
		if err != nil {
			return err
		}
		patch, err := c.Diff(cmd.Context(), at, *sides)
		if err != nil {
			return err
		}
		defer patch.Close()
		forPeople := *colour || isTerminal(os.Stdout)
		printer := patchPrinter{escape: forPeople, colour: *colour || forPeople && os.Getenv("NO_COLOR") == ""}
		return printer.print(cmd.OutOrStdout(), cmd.ErrOrStderr(), patch)
	}
	return cmd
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
