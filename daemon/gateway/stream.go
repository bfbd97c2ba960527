package gateway

import (
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// recheck bounds how long a stream outlives its bearer after a sleep, during which timers stand still.
const recheck = 30 * time.Second

func isWebSocket(r *http.Request) bool {
	return strings.EqualFold(r.Header.Get("Upgrade"), "websocket")
}

// streamSelection sends the window's [ActiveServer] now and at each change. It takes a
// bad bearer too, since a page can read a close code but not the status of a refusal.
func (g *Gateway) streamSelection(w http.ResponseWriter, r *http.Request, v visit) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // crossOrigin has judged the origin
	if err != nil {
		return
	}
	defer conn.CloseNow() //nolint:errcheck // It may be closed already.
	ctx := conn.CloseRead(r.Context())
	if v.window != nil && g.restore(ctx, v.window) != nil {
		_ = conn.Close(websocket.StatusTryAgainLater, CodeLoginUnavailable)
		return
	}
	var sent *ActiveServer
	for {
		if _, _, good := g.config.Sessions.Lookup(v.bearer); !good {
			_ = conn.Close(CloseUnauthorized, CodeUISessionInvalid)
			return
		}
		active, changed := g.active(v.window)
		if !reflect.DeepEqual(sent, &active) {
			if sent = &active; wsjson.Write(ctx, conn, active) != nil {
				return
			}
		}
		select {
		case <-changed:
		case <-v.window.session.Context().Done():
		case <-time.After(min(recheck, time.Until(v.expires))):
		case <-ctx.Done():
			return
		}
	}
}
