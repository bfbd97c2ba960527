package endpoint

import (
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	// RuntimeTrajectoryHistory gives one page of what an agent did.
	RuntimeTrajectoryHistory = remote.Endpoint[TrajectoryInput, api.Trajectory]{Descriptor: remote.Descriptor{
		ID: "runtime_access.trajectory_history", Version: 1, Policy: remote.ElasticPreferred, SafeRetry: true,
		Warm: warmRead("A person waits for it when they open a conversation or scroll in it, and it only reads."),
	}}
	// RuntimeTrajectoryEvent gives one event uncut. Its body is an [api.Output] as JSON.
	RuntimeTrajectoryEvent = remote.Endpoint[TrajectoryEventInput, struct{}]{Descriptor: sessionRead("runtime_access.trajectory_event", 0)}
	// RuntimeUsage gives the model tokens that the asking server's agents have used.
	RuntimeUsage = remote.Endpoint[UsageInput, UsageOutput]{Descriptor: sessionRead("runtime_access.usage", 0)}
	// RuntimeLaunches gives the processes of those agents, each with its tokens.
	RuntimeLaunches = remote.Endpoint[LaunchesInput, api.Launches]{Descriptor: sessionRead("runtime_access.launches", 0)}
	// MachineRuntimes says which runtimes are installed and logged in. It runs each of
	// them, which can take seconds.
	MachineRuntimes = remote.Endpoint[struct{}, RuntimesOutput]{Descriptor: sessionRead("machine.runtimes", 90*time.Second)}
)

// The codes of agents' turns and folders, beside those of runtimes in package api.
const (
	// CodeFolderInUse is a folder that an agent has, or is in the middle of a turn in.
	CodeFolderInUse remote.Code = "FOLDER_IN_USE"
	// CodeCrashLoop is a turn whose runtime has failed too often to be started again yet.
	CodeCrashLoop remote.Code = "CRASH_LOOP"
	// CodeAttachmentFailed is a turn whose files did not reach the machine.
	CodeAttachmentFailed remote.Code = "ATTACHMENT_FAILED"
	// CodeDaemonStopped is a turn that was cut.
	CodeDaemonStopped remote.Code = "DAEMON_STOPPED"
)

// The sizes of a page of a trajectory, in events. A page of long ones is cut
// shorter, so that it fits one frame.
const (
	DefaultTrajectoryPage = 200
	MaxTrajectoryPage     = 1000
)

// TrajectoryInput names an agent by its ID, and a place in its history. Without
// Forward, the page is the newest that matches; with it, the oldest.
type TrajectoryInput struct {
	Agent string `cbor:"1,keyasint"`
	// Conversation and Turn, if set, leave out the events of others.
	Conversation string `cbor:"2,keyasint,omitempty"`
	Turn         string `cbor:"3,keyasint,omitempty"`
	// Cursor is left out of the page. Zero means the end that the page starts from.
	Cursor  int64 `cbor:"4,keyasint,omitempty"`
	Forward bool  `cbor:"5,keyasint,omitempty"`
	// Limit is zero for [DefaultTrajectoryPage].
	Limit int `cbor:"6,keyasint,omitempty"`
}

// TrajectoryEventInput names one event.
type TrajectoryEventInput struct {
	Agent  string `cbor:"1,keyasint"`
	Cursor int64  `cbor:"2,keyasint"`
}

// UsageInput narrows a report. Each field may be empty.
type UsageInput struct {
	Agent string `cbor:"1,keyasint,omitempty"`
	// Since is the first day, such as 2027-01-31.
	Since string `cbor:"2,keyasint,omitempty"`
}

// MaxLaunchPage is the most launches on a page.
const MaxLaunchPage = 500

// LaunchesInput narrows a list of launches. Each field may be empty.
type LaunchesInput struct {
	UsageInput
	// ID asks for one launch, and Before for those that are older than one.
	ID     string `cbor:"3,keyasint,omitempty"`
	Before string `cbor:"4,keyasint,omitempty"`
	Limit  int    `cbor:"5,keyasint,omitempty"`
}

// UsageOutput is in the order of days, then agents, then models.
type UsageOutput struct {
	Usage []api.DailyUsage `cbor:"1,keyasint"`
}

// RuntimesOutput lists every runtime that the machine knows of, installed or not.
type RuntimesOutput struct {
	Runtimes []api.Runtime `cbor:"1,keyasint"`
}
