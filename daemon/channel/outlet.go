package channel

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// Live output is limited, in bytes, so that a runtime that floods cannot fill the
// link's queue ahead of acknowledgements and reports. No model writes that quickly.
const (
	liveRate  = 1 << 20
	liveBurst = 2 << 20
	// liveOverhead stands for the IDs that come with each event.
	liveOverhead = 200
)

// A download that fails while the Session Link is up is tried downloadTries times.
const (
	downloadTries = 5
	downloadPause = time.Second
)

// Outlet is how a server's agents reach it, beside their outbox.
type Outlet struct {
	client    *session.Client
	url       string
	transport *http.Transport
	live      *rate.Limiter
	// credentials has one for each agent, by its ID, and only in memory.
	credentials sync.Map
}

type credential struct{ workspace, token string }

func (o *Outlet) retain(agents []string) {
	sorted := slices.Sorted(slices.Values(agents))
	for id := range o.credentials.Range {
		if _, listed := slices.BinarySearch(sorted, id.(string)); !listed {
			o.credentials.Delete(id)
		}
	}
}

// Show sends a live event, unless the link is down or the limit is spent. The
// trajectory has it either way.
func (o *Outlet) Show(output api.Output) {
	if o.live.AllowN(time.Now(), output.Event.Size()+liveOverhead) {
		_ = command.Live.Send(o.client, output)
	}
}

// Download fetches an attachment with the agent's own token. It waits for a server
// that is away.
func (o *Outlet) Download(ctx context.Context, agent string, attachment api.Attachment, path string) error {
	return o.persist(ctx, func() error { return o.download(ctx, agent, attachment, path) })
}

// Skill fetches one of an agent's skills, as Download does an attachment. It gives the
// zero value if the agent has that skill no longer.
func (o *Outlet) Skill(ctx context.Context, agent, name string) (folder api.SkillFolder, err error) {
	err = o.persist(ctx, func() (err error) {
		folder, err = o.Server(agent, "").AgentSkill(ctx, agent, name)
		return err
	})
	if remote.CodeOf(err) == api.CodeNotFound {
		err = nil
	}
	return folder, err
}

func (o *Outlet) persist(ctx context.Context, fetch func() error) error {
	for tries := 1; ; tries++ {
		if err := o.client.Await(ctx); err != nil {
			return err
		}
		err := fetch()
		if _, local := errors.AsType[*fs.PathError](err); err == nil || local {
			return err
		}
		// A new link brings a new token, so one that is refused may just have been replaced.
		problem, refused := errors.AsType[*api.Problem](err)
		if refused && (tries == downloadTries || problem.Status < http.StatusInternalServerError && problem.Status != http.StatusUnauthorized) {
			return remote.Errorf(remote.Code(problem.Code), "%s", problem.Detail)
		} else if tries == downloadTries {
			return errors.Join(remote.Errorf(remote.CodeLinkFailed, "It needs HTTPS to the server: run `agentteam doctor` on the machine."), err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Duration(tries) * downloadPause):
		}
	}
}

func (o *Outlet) download(ctx context.Context, agent string, attachment api.Attachment, path string) error {
	content, err := o.Server(agent, "").OpenAttachment(ctx, attachment.ID)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, min(attachment.Size, api.MaxAttachment))
	return errors.Join(err, file.Close())
}
