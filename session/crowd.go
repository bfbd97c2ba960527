package session

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

const (
	// returnPace is the time that a server wants for each daemon that comes back to it.
	returnPace = 3 * time.Millisecond
	// crowdStep is how many links make a difference. Fewer may all dial at once.
	crowdStep = 250
)

// returnWithin tells a daemon over how long it and all the others should spread their
// dials if the server goes away. Were they all to dial at once, and again and again,
// most handshakes would time out half done.
var returnWithin = Command[time.Duration]{Name: "session:return-within", Control: true}

// tellCrowd sends news of how many links the server has.
func (l *Link) tellCrowd() {
	spread := time.Duration(l.crowd.Load()/crowdStep*crowdStep) * returnPace
	if told := time.Duration(l.toldSpread.Swap(int64(spread))); told != spread {
		_ = returnWithin.Send(l, spread) // The daemon only dials sooner without it.
	}
}

func (c *Client) hearCrowd(_ *Generation, spread time.Duration) {
	c.spread.Store(int64(min(max(spread, 0), maxPause)))
}

// turnInCrowd is the least pause after a failure that all daemons of the server meet.
// A silent or missing path may be this machine's alone, so that is still retried at once.
func (c *Client) turnInCrowd(err error) time.Duration {
	failure, dialled := errors.AsType[*quictransport.DialError](err)
	if kind := kindOf(err); kind == CodeStopping || kind == CodeUnavailable || dialled && failure.TurnedAway() {
		return rand.N(time.Duration(c.spread.Load()) + 1)
	}
	return 0
}
