package quictransport

import (
	"crypto/tls"
	"testing"
)

func TestATicketThatWasDroppedTwiceIsGone(t *testing.T) {
	tickets := copyingCache{tls.NewLRUClientSessionCache(1)}
	tickets.Put("server", new(tls.ClientSessionState))
	tickets.Put("server", nil)
	tickets.Put("server", nil)
	if _, ok := tickets.Get("server"); ok {
		t.Error("it is still offered")
	}
}
