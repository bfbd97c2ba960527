// Command model is the scripted model for tests that are not written in Go. It reads a
// JSON object of steps by cue, prints its URL, and runs until its input ends.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

// step has at most one of Shell and Tool.
type step struct {
	Thinking, Text string
	Hang           bool
	Status         int
	Shell, Tool    string
	Input          any
}

func (s step) scripted() (out modeltest.Step) {
	if s.Shell != "" {
		out = modeltest.Shell(s.Shell)
	} else if s.Tool != "" {
		out = modeltest.Use(s.Tool, s.Input)
	}
	out.Thinking, out.Text, out.Hang, out.Status = s.Thinking, s.Text, s.Hang, s.Status
	return out
}

func main() {
	var script map[string][]step
	if err := json.NewDecoder(os.Stdin).Decode(&script); err != nil {
		log.Fatal(err)
	}
	model, stop := modeltest.Listen()
	defer stop()
	for cue, steps := range script {
		var scripted []modeltest.Step
		for _, s := range steps {
			scripted = append(scripted, s.scripted())
		}
		model.On(cue, scripted...)
	}
	fmt.Println(model.URL)
	_, _ = io.Copy(io.Discard, os.Stdin) // However it ends, the test is over.
}
