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

// joinCrowd notes a failure that all daemons of a large server meet at once. A silent or
// missing path may be this machine's alone, and is retried as briskly as ever.
func (o *outage) joinCrowd(err error, spread time.Duration) {
	failure, dialled := errors.AsType[*quictransport.DialError](err)
	if kind := kindOf(err); kind == CodeStopping || kind == CodeUnavailable || dialled && failure.TurnedAway() {
		o.spread = spread
	}
}

// turnInCrowd is the least pause. It widens with the outage, in case the server is slower than it said.
func (o *outage) turnInCrowd() time.Duration {
	if o.spread == 0 {
		return 0
	}
	return rand.N(max(o.spread, min(time.Since(o.since)/2, maxPause/4)))
}
