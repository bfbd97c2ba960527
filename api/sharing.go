package api

import "regexp"

const (
	// Everyone stands for all of a workspace's members, present and future, where a
	// route takes the member of a grant.
	Everyone = "*"
)

// Access is what a person may do with a folder or an agent.
type Access string

// Writing includes reading, and approving includes talking.
const (
	AccessOwner   Access = "owner"
	AccessRead    Access = "read"
	AccessWrite   Access = "write"
	AccessTalk    Access = "talk"
	AccessApprove Access = "approve"
)

// Grant opens a folder or an agent to a guest: someone other than its machine's owner.
type Grant struct {
	Machine Ref    `json:"machine"`
	Folder  string `json:"folder,omitempty" doc:"In lower case. Absent if it is an agent that is opened."`
	Agent   *Ref   `json:"agent,omitempty"`
	Member  *Ref   `json:"member,omitempty" doc:"Absent for everyone in the workspace."`
	Access  Access `json:"access" enum:"read,write,talk,approve"`
}

// Grants are what the caller has opened, by machine, then folder or agent, then member.
type Grants struct {
	Grants []Grant `json:"grants" nullable:"false"`
}

// FolderOpening says how far a folder is opened.
type FolderOpening struct {
	Access Access `json:"access" enum:"read,write"`
}

// AgentOpening says how far an agent is opened.
type AgentOpening struct {
	Access Access `json:"access" enum:"talk,approve" doc:"Only a named member can approve."`
}

// Presence says that a machine has lost its link, or has one again.
type Presence struct {
	Machine Ref  `json:"machine"`
	Online  bool `json:"online"`
}

// ForGuest is the agent without what tells of its owner's files and wishes.
func (a Agent) ForGuest(access Access, conversation string) Agent {
	a.Access, a.Conversation = access, conversation
	a.Folder, a.Branch, a.Base, a.Instructions = "", "", "", ""
	return a
}

// ForGuest is the turn without the names of files and recovery points.
func (t Turn) ForGuest() Turn {
	t.Files, t.Before, t.After = nil, "", ""
	return t
}

// ForGuest keeps what the agent says, and which tools it uses. All that may quote a file
// goes, but the event stays, so that cursors have no gaps.
func (o Output) ForGuest() Output {
	whole := o.Event
	switch whole.Kind {
	case AgentText, AgentNotice, AgentTurnEnd:
		return o
	default:
	}
	o.Event, o.Cut = AgentEvent{Kind: whole.Kind, Usage: whole.Usage}, false
	if tool := whole.Tool; tool != nil {
		o.Event.Tool = &ToolCall{ID: tool.ID, Failed: tool.Failed}
		// Some runtimes have no name for a tool but a title, which holds its arguments.
		if plainWord.MatchString(tool.Name) {
			o.Event.Tool.Name = tool.Name
		}
	}
	if request := whole.Request; request != nil {
		o.Event.Request = &AgentRequest{ID: request.ID, Kind: request.Kind}
	}
	return o
}

var plainWord = regexp.MustCompile(`^[\w-]+$`)
