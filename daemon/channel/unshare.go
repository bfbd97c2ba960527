package channel

import (
	"context"
	"io"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/session/remote"
)

var errStillUnsharing = remote.Errorf(remote.CodeOutcomeUnknown, "The daemon was interrupted while it changed its profile. List the machine's folders to see whether it finished.")

// unshare lets a server give up a folder that no agent uses. Only the machine's owner,
// on the machine, can share it again.
func (c *channel) unshare(apply func(profile.Change) (string, error)) func(context.Context, endpoint.FolderInput, io.Reader) (remote.Answer[struct{}], error) {
	return func(ctx context.Context, in endpoint.FolderInput, _ io.Reader) (none remote.Answer[struct{}], err error) {
		f, err := c.folders.Get(in.Folder)
		if err != nil {
			return none, err
		}
		if err := c.agents.Release(f); err != nil || f.Own {
			return none, folder.Explain(err)
		}
		// A change of the profile may stop this very channel, and wait for its requests.
		done := make(chan error, 1)
		go func() {
			_, err := apply(profile.Change{Server: c.identity.name, Unshare: f.Name})
			done <- err
		}()
		select {
		case err := <-done:
			return none, err
		case <-ctx.Done():
			return none, errStillUnsharing
		}
	}
}
