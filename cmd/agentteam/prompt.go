package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/agentteam/agentteam/api"
)

// prompter asks a person at a terminal. A script gives passwords as lines of standard
// input, and never as arguments, which other users can read.
type prompter struct {
	cmd *cobra.Command
	// keys is nil if nobody is there.
	keys  *keyboard
	piped *bufio.Reader
}

func newPrompter(cmd *cobra.Command) prompter {
	p := prompter{cmd: cmd, keys: findKeyboard()}
	if !isTerminal(os.Stdin) {
		p.piped = bufio.NewReader(io.LimitReader(os.Stdin, 8<<10))
	}
	return p
}

// line gives the usual answer if there is no other, or nobody to ask.
func (p prompter) line(prompt, usual string) (string, error) {
	if p.keys == nil {
		return usual, nil
	}
	typed, err := p.keys.read(p.cmd.Context(), p.cmd.ErrOrStderr(), prompt)
	return cmp.Or(typed, usual), err
}

func (p prompter) password(prompt string) (string, error) {
	if p.piped != nil {
		line, _ := p.piped.ReadString('\n') // The last line needs no end.
		if line = strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), "\r\n"); line == "" {
			return "", errors.New("a password is missing: give it as a line of standard input, or run this in a terminal")
		}
		return line, nil
	}
	device := int(os.Stdin.Fd())
	before, err := term.MakeRaw(device)
	if err != nil {
		return "", err
	}
	defer term.Restore(device, before) //nolint:errcheck // there is nothing else to try
	typed, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, p.cmd.ErrOrStderr()}, "").ReadPassword(prompt)
	if err == io.EOF { // Ctrl-C or Ctrl-D
		p.cmd.PrintErr("\r\n")
		err = errors.New("no password was given")
	}
	return typed, err
}

func (p prompter) newPassword() (string, error) {
	password, err := p.password(fmt.Sprintf("Password (%d characters or more): ", api.MinPassword))
	if err != nil || p.piped != nil {
		return password, err
	}
	again, err := p.password("The same again: ")
	if err == nil && again != password {
		err = errors.New("the two passwords differ, so nothing was changed")
	}
	return password, err
}
