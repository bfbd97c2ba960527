// Package acptest is a scripted agent that speaks the Agent Client Protocol,
// for tests that need a runtime but no model. A test binary becomes that agent
// when it is started with the command line that [Command] returns, provided
// that its TestMain calls [Main] first.
//
// The last line of a prompt is the script. A line without steps is answered
// with "echo: " and the line. Otherwise its steps run in order:
//
//	[[say TEXT]]         reply with TEXT
//	[[think TEXT]]       think TEXT
//	[[env NAME]]         say the value of a variable, as a line
//	[[stream N]]         reply with "0 ", "1 ", … in N pieces
//	[[clock]]            reply with the time in Unix nanoseconds and a space
//	[[write PATH TEXT]]  ask to write TEXT and a newline to PATH; reply "wrote PATH" or "denied"
//	[[run COMMAND]]      ask to run COMMAND, run nothing; reply "ran COMMAND" or "denied"
//	[[ask QUESTION]]     offer "yes" and "no"; reply "answer: " and the answer
//	[[plan TEXT]]        propose TEXT; reply "approved" or "denied"
//	[[history]]          reply with "turn N", the session's count of prompts
//	[[sleep DURATION]]   pause
//	[[wait PATH]]        pause until PATH exists
//	[[hang]]             pause until the turn is cancelled
//	[[freeze]]           pause for ever, deaf to a cancel
//	[[crash]]            exit with status 3
//	[[fail TEXT]]        end the turn with an error
//	[[logout]]           end the turn as one whose login has expired
//	[[junk]]             print lines that are not JSON, and a tool result of 20 MB
//	[[spawn]]            start a child that outlives the agent; reply with its PID
//
// A turn that ends well used 10 input, 4 cached and 3 output tokens.
package acptest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// A Quirk makes the agent worse at something.
type Quirk string

// The quirks that [Command] takes.
const (
	NoResume     Quirk = "no-resume"      // offers no way to resume a session
	LoadOnly     Quirk = "load-only"      // resumes only by replaying the history
	LoggedOut    Quirk = "logged-out"     // refuses to open a session
	CrashAtStart Quirk = "crash-at-start" // exits before it says anything
	Silent       Quirk = "silent"         // never answers
)

const (
	agentArg = "acptest-agent"
	childArg = "acptest-child"
)

// Command returns the command line of an agent that keeps its sessions and its
// record of prompts in dir.
func Command(dir string, quirks ...Quirk) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	command := []string{self, agentArg, dir}
	for _, quirk := range quirks {
		command = append(command, string(quirk))
	}
	return command
}

// Main returns at once, unless this process was started by [Command]'s command
// line: then it plays the agent and exits.
func Main() {
	switch {
	case len(os.Args) == 2 && os.Args[1] == childArg:
		time.Sleep(2 * time.Minute) // bounded, should a test fail to end it
	case len(os.Args) < 3 || os.Args[1] != agentArg:
		return
	default:
		a := &agent{dir: os.Args[2], quirks: os.Args[3:]}
		switch {
		case a.has(CrashAtStart):
			crash()
		case a.has(Silent):
			_, _ = io.Copy(io.Discard, os.Stdin)
		default:
			a.serve()
		}
	}
	os.Exit(0)
}

func (a *agent) has(quirk Quirk) bool { return slices.Contains(a.quirks, string(quirk)) }

func crash() {
	fmt.Fprintln(os.Stderr, "the scripted agent crashed")
	os.Exit(3)
}

// A Prompt is what the agent was told, and in which circumstances.
type Prompt struct {
	Text       string // all of its blocks, joined by newlines
	Session    string
	PID        int
	Dir        string
	Model      string
	MCPServers []string // their names
}

// Prompts returns each prompt that the agents of dir have got, oldest first. A
// prompt is on record before its first step runs.
func Prompts(t testing.TB, dir string) []Prompt {
	t.Helper()
	prompts, err := readPrompts(dir)
	if err != nil {
		t.Fatal(err)
	}
	return prompts
}

func readPrompts(dir string) ([]Prompt, error) {
	file, err := os.Open(filepath.Join(dir, "prompts.jsonl"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	var prompts []Prompt
	for decoder := json.NewDecoder(file); ; {
		var prompt Prompt
		// The last one may be still on its way.
		if err := decoder.Decode(&prompt); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return prompts, nil
		} else if err != nil {
			return nil, err
		}
		prompts = append(prompts, prompt)
	}
}

// record appends with one write, so that several agents can share dir.
func record(dir string, prompt Prompt) error {
	file, err := os.OpenFile(filepath.Join(dir, "prompts.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(prompt), file.Close())
}
