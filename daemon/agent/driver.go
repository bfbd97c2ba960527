package agent

import (
	"context"
	"fmt"

	"github.com/agentteam/agentteam/api"
)

// Launch is everything that decides how a runtime is started.
type Launch struct {
	Runtime string
	// Dir is where the agent works.
	Dir string
	// StateDir is the agent's own, outside Dir. It lasts as long as the agent, and all
	// of the agent's processes share it.
	StateDir string
	// Instructions are added to the runtime's own and the owner's.
	Instructions string
	// Model is empty for the runtime's default, a name that the runtime knows, or
	// PROVIDER/MODEL with a provider of the profile.
	Model string
	Mode  api.Mode
	// Resume is an earlier [Process.SessionID], or the ID of a conversation that was
	// begun in a terminal.
	Resume string
	// MCP servers are added to the owner's.
	MCP []MCPServer
	// Skills are added to the owner's. Of two with one name, the first counts. They
	// need a StateDir.
	Skills []Skill
	// Env holds more variables, as NAME=value.
	Env []string
	// Bin is a directory to put last on the PATH.
	Bin string
}

// Driver adapts one kind of runtime.
type Driver interface {
	Info() Info
	// Login finds out, without asking a model, whether the program has credentials.
	Login(ctx context.Context, program Program) api.LoginState
	// Open starts the runtime with [Host.Spawn] and returns once it can take a turn.
	// ctx covers only that. If Launch.Resume cannot be resumed, the error is
	// [Host.ResumeFailed]. After an error, the host ends whatever was spawned.
	Open(ctx context.Context, host *Host) (Session, error)
}

// Info is how a runtime is found, and what a person is told when it is not ready.
type Info struct {
	// Name is what people choose the runtime by.
	Name string
	// Program is looked up on the owner's PATH, unless it is an absolute path.
	Program string
	// MinVersion is compared with what --version prints. If it is empty, the program
	// is not asked.
	MinVersion string
	// Install and Login end a sentence of advice, such as `run "codex login"`.
	Install, Login string
}

// Session is one conversation in a running runtime.
type Session interface {
	// ID is what Launch.Resume takes later. It may be called during a turn.
	ID() string
	// Turn sends a prompt, and returns when the runtime has finished with it and all
	// events are emitted. The end of ctx is an interrupt: Turn tells the runtime, and
	// returns when that has stopped. It must also return when its [Child] is done,
	// which the host sees to if an interrupt is ignored. Turns never overlap.
	//
	// A [Failure] keeps its code, and any other error becomes TURN_FAILED.
	Turn(ctx context.Context, prompt string) error
	// Close waits for the driver's goroutines. Its children have ended by then.
	Close()
}

// Failure is an error with one of package api's runtime codes.
type Failure struct {
	Code string
	// Detail is for people: the cause and what to do.
	Detail string
}

func (f *Failure) Error() string { return f.Detail }

// Failf makes a [Failure].
func Failf(code, format string, args ...any) *Failure {
	return &Failure{Code: code, Detail: api.CleanText(fmt.Sprintf(format, args...))}
}
