package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/agentteam/agentteam/api"
)

// keyboard takes a person's decisions. It reads only while it prompts.
type keyboard struct {
	in    *os.File
	lines *bufio.Reader
	// reading is the outcome of a read, which may outlive its prompt. It closes at the input's end.
	reading chan string
}

// findKeyboard returns nil unless a person can both see a prompt and answer it.
func findKeyboard() *keyboard {
	in := os.Stdin
	if !isTerminal(os.Stderr) {
		return nil
	} else if !isTerminal(in) {
		var err error
		if in, err = os.OpenFile(terminalDevice, os.O_RDWR, 0); err != nil {
			return nil
		}
	}
	return &keyboard{in: in, lines: bufio.NewReader(in)}
}

func (k *keyboard) decide(ctx context.Context, w io.Writer, request api.AgentRequest) (api.Decision, error) {
	// What was typed before a request was shown is no answer to it.
	if err := discardTyped(k.in); err != nil {
		return api.Decision{}, err
	}
	select {
	case <-k.reading:
		k.reading = nil
	default:
	}
	if request.Kind == api.RequestQuestion {
		return k.answer(ctx, w, request.Questions)
	}
	prompt := either(request.Kind == api.RequestPlan, "Go ahead? [y]es, [n]o: ", "Allow? [y]es, for this [s]ession, [n]o: ")
	for {
		typed, err := k.read(ctx, w, prompt)
		if err != nil {
			return api.Decision{}, err
		}
		switch strings.ToLower(typed) {
		case "y", "yes":
			return api.Decision{Verdict: api.AllowOnce}, nil
		case "s", "session":
			return api.Decision{Verdict: api.AllowSession}, nil
		case "n", "no":
			reason, err := k.read(ctx, w, "Tell it why (Enter for no reason): ")
			return api.Decision{Verdict: api.Deny, Reason: reason}, err
		}
	}
}

func (k *keyboard) answer(ctx context.Context, w io.Writer, questions []api.Question) (api.Decision, error) {
	decision := api.Decision{Verdict: api.AllowOnce}
	for len(decision.Answers) < len(questions) {
		question := questions[len(decision.Answers)]
		prompt := either(len(questions) > 1, oneLine(question.Text, 40), "Answer") + either(len(question.Options) > 0, " (a number, or your own words): ", ": ")
		typed, err := k.read(ctx, w, prompt)
		if err != nil {
			return api.Decision{}, err
		} else if typed != "" {
			decision.Answers = append(decision.Answers, readAnswer(question, typed))
		}
	}
	return decision, nil
}

func (k *keyboard) read(ctx context.Context, w io.Writer, prompt string) (string, error) {
	fmt.Fprint(w, prompt)
	if k.reading == nil {
		k.reading = make(chan string, 1)
		go func(reading chan<- string) {
			defer close(reading)
			if line, err := k.lines.ReadString('\n'); err == nil {
				reading <- strings.TrimSpace(line)
			}
		}(k.reading)
	}
	select {
	case line, ok := <-k.reading:
		if k.reading = nil; !ok {
			fmt.Fprintln(w)
			return "", io.EOF
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
