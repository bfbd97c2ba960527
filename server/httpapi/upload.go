package httpapi

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// lastRead is how long a refused upload may take to finish the read that it is in.
// To break that off at once would reset the connection before the refusal is read.
const lastRead = time.Second

var errUploadCut = remote.Errorf(remote.CodeLinkFailed, "The link to the machine broke before the upload was whole, so nothing was written. Send it again.")

// uploadBody lends a request's body to the transport, whose reading can outlast
// the handler. It drops a client that stalls, and knows if the body came whole.
type uploadBody struct {
	body       io.Reader
	connection *http.ResponseController
	ended      atomic.Bool

	mu      sync.Mutex // held during a read
	whole   bool
	allowed time.Time
}

func (u *uploadBody) Read(p []byte) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if now := time.Now(); !u.ended.Load() && now.Sub(u.allowed) > time.Second {
		u.allowed = now
		_ = u.connection.SetReadDeadline(now.Add(stallLimit)) // If it fails, so does the read.
	}
	// Coming second, this check keeps a read from outliving the deadline that end sets.
	if u.ended.Load() {
		return 0, io.ErrClosedPipe
	}
	n, err := u.body.Read(p)
	if u.whole = err == io.EOF; u.whole {
		_ = u.connection.SetReadDeadline(time.Time{})
		u.ended.Store(true)
	}
	return n, err
}

// end stops all reading. Unless it reports a whole body, the machine has not seen
// one and never will, so it has changed nothing.
func (u *uploadBody) end() (whole bool) {
	if !u.ended.Swap(true) {
		_ = u.connection.SetReadDeadline(time.Now().Add(lastRead))
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.whole
}
