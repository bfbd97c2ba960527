package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
)

// typedAhead is how long the terminal must be quiet before a prompt. What was typed
// before a request was shown is no answer to it.
const typedAhead = 100 * time.Millisecond

// keyboard takes a person's decisions.
type keyboard struct {
	// lines starts reading at its first call, so that a turn with no request leaves the terminal alone.
	lines func() <-chan string
}

// findKeyboard returns nil unless a person can both see a prompt and answer it.
func findKeyboard() *keyboard {
	in := os.Stdin
	if !isTerminal(os.Stderr) {
		return nil
	} else if !isTerminal(in) {
		var err error
		if in, err = os.Open(either(runtime.GOOS == "windows", "CONIN$", "/dev/tty")); err != nil {
			return nil
		}
	}
	return &keyboard{lines: sync.OnceValue(func() <-chan string {
		lines := make(chan string)
		go func() {
			defer close(lines)
			for scanner := bufio.NewScanner(in); scanner.Scan(); {
				lines <- strings.TrimSpace(scanner.Text())
			}
		}()
		return lines
	})}
}

func (k *keyboard) decide(ctx context.Context, w io.Writer, request api.AgentRequest) (api.Decision, error) {
	for stale := true; stale; {
		select {
		case _, stale = <-k.lines():
		case <-time.After(typedAhead):
			stale = false
		}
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
	select {
	case line, ok := <-k.lines():
		if !ok {
			fmt.Fprintln(w)
			return "", io.EOF
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
