package dispatcher

import (
	"errors"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/session/remote"
)

// After maxCrashes in a row, an agent's turns fail at once for crashPause. So a long
// inbox does not start a broken runtime over and over.
const (
	maxCrashes = 3
	crashPause = time.Minute
)

// crashes are those of an agent's runtime since its last good turn, stop or change.
type crashes struct {
	count  int
	last   time.Time
	detail string
}

func (c crashes) refusal(runtime string) error {
	if c.count < maxCrashes || time.Since(c.last) >= crashPause {
		return nil
	}
	return remote.Errorf(endpoint.CodeCrashLoop, "%s has failed %d times in a row, so it was not started for this message. Mend it, then wait a minute or stop the agent, and send the message again. The last time: %s", runtime, c.count, c.detail)
}

func (t *turn) countCrash(err error) {
	t.team.mu.Lock()
	defer t.team.mu.Unlock()
	failure, failed := errors.AsType[*agent.Failure](err)
	if failed && (failure.Code == api.CodeRuntimeCrashed || failure.Code == api.CodeRuntimeSilent) {
		t.crashes = crashes{t.crashes.count + 1, time.Now(), failure.Detail}
	} else if err == nil {
		t.crashes = crashes{}
	}
}
