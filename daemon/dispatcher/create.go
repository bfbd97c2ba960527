package dispatcher

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/workdir"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

// sessionID keeps a server from naming a path or an option in a conversation's place.
var sessionID = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9_-]*)?$`)

// create leaves nothing behind if it fails.
func (t *Team) create(ctx context.Context, in endpoint.AgentCreateInput) (out endpoint.AgentCreateOutput, err error) {
	if !sessionID.MatchString(in.Resume) {
		return out, remote.Errorf(api.CodeResumeFailed, "%.80q is not the ID of a conversation. Give the ID that the runtime shows, and not a path.", in.Resume)
	}
	runtimes := t.machine.config.Runtimes
	wanted := agent.Launch{Runtime: in.Agent.Runtime, Model: in.Agent.Model, Mode: in.Agent.Mode, Resume: in.Resume}
	if out.Warning, err = runtimes.Vet(ctx, wanted); err != nil {
		return out, err
	}
	t.changing.Lock()
	defer t.changing.Unlock()
	made, err := t.furnish(ctx, in)
	if made != nil {
		in.Agent.Folder = made.Name
		defer func() {
			if err != nil {
				t.destroy(t.afterlife, *made)
			}
		}()
	}
	if err != nil {
		return out, err
	}
	f, err := t.writable(in.Agent.Folder)
	if err != nil {
		return out, err
	}
	top, err := f.Resolve("")
	if err != nil {
		return out, err
	}
	top.Close()
	out.Folder, in.Agent.Folder, out.Base = f.Name, f.Name, f.Base
	if dir := t.findOwn(f.Name); dir != nil && dir.Worktree != nil {
		out.Branch = dir.Worktree.Branch
	} else if dir == nil {
		out.Base = head(ctx, f)
	}
	if in.Resume != "" {
		if err := t.tryResume(ctx, in, f); err != nil {
			_ = os.RemoveAll(t.stateDir(in.Agent.ID))
			return out, err
		}
	}
	_, err = t.enlist(ctx, in.Agent, func(tx *journal.Tx, key journal.Key) {
		tx.PutSession(key, in.Conversation, journal.Session{Resume: in.Resume})
	})
	return out, err
}

// furnish makes the folder that a new agent needs, if it needs one, and returns
// that even with an error.
func (t *Team) furnish(ctx context.Context, in endpoint.AgentCreateInput) (*workdir.Dir, error) {
	var source *folder.Folder
	var err error
	switch old := t.findOwn(in.Agent.Folder); {
	case in.Worktree && (in.Agent.Folder == "" || old != nil):
		return nil, remote.Errorf(remote.CodeBadRequest, "A worktree needs a folder that the machine's owner has shared. Name one.")
	case in.Worktree:
		if source, err = t.writable(in.Agent.Folder); err != nil {
			return nil, err
		}
	case old != nil && old.Expires != 0:
		old.Expires = 0
		return nil, t.setOwn(old.Name, old)
	case in.Agent.Folder != "":
		return nil, nil
	}
	dir, err := t.machine.dirs.Plan(ctx, in.Agent.Name, source, func(name string) bool { return t.findOwn(name) != nil })
	if err != nil {
		return nil, err
	}
	// On record first, so that a kill leaves nothing that a scan would not show.
	if err := t.addOwn(dir); err != nil {
		return nil, err
	}
	return &dir, t.machine.dirs.Make(ctx, dir)
}

// head is empty if the folder has no commit, or git cannot say: agents need neither.
func head(ctx context.Context, f *folder.Folder) string {
	tree, err := git.Open(ctx, f.Dir)
	if err != nil {
		return ""
	}
	state, _ := tree.State(ctx)
	return state.Head
}

// tryResume finds a mistyped conversation now. At the first turn it would be taken for
// a lost one, and the agent would start afresh.
func (t *Team) tryResume(ctx context.Context, in endpoint.AgentCreateInput, f *folder.Folder) error {
	if err := t.machine.admission.enter(ctx, func() {}); err != nil {
		return err
	}
	defer t.machine.admission.leave()
	launch := t.launch(in.Agent, f)
	launch.Resume = in.Resume
	process, err := t.machine.config.Runtimes.Start(ctx, launch)
	if err == nil {
		process.Stop()
	}
	return err
}

func (t *Team) remove(ctx context.Context, in endpoint.AgentRemoveInput) (out endpoint.AgentRemoveOutput, err error) {
	t.changing.Lock()
	defer t.changing.Unlock()
	m := t.member(in.Agent)
	if m == nil {
		return out, nil
	}
	if err := t.unlist(ctx, func(id string) bool { return id == in.Agent }); err != nil {
		return out, err
	}
	t.mu.Lock()
	name, conversations := m.record.Folder, slices.Collect(maps.Values(m.conversations))
	t.mu.Unlock()
	for _, c := range conversations {
		select {
		case <-c.done:
		case <-ctx.Done():
			return out, ctx.Err()
		}
	}
	if err := t.book.Update(func(tx *journal.Tx) { tx.Erase(m.key) }); err != nil {
		return out, err
	}
	if err := os.RemoveAll(t.stateDir(m.id)); err != nil {
		t.logger.Warn("cannot remove all of an agent's state", "error", err)
	}
	dir := t.findOwn(name)
	if dir == nil || len(t.users(name, "")) > 0 {
		return out, nil
	}
	why := t.machine.dirs.Clear(ctx, *dir)
	if why == "" {
		return out, t.forget(*dir)
	}
	out.Kept = fmt.Sprintf("The folder %s was kept, because it %s.", name, why)
	if dir.Worktree != nil {
		out.Kept = fmt.Sprintf("The worktree %s and its branch %s were kept, because it %s.", name, dir.Worktree.Branch, why)
	}
	return out, nil
}
