package elastic

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/transporttest"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// withGrant runs a test, on every carrier, that holds an unused warm grant.
func withGrant(t *testing.T, test func(w *world, token string, claims grant.Claims)) {
	for _, carrier := range transporttest.Carriers {
		t.Run(string(carrier), func(t *testing.T) {
			opens := make(chan grant.Open, 1)
			simulate(t, setup{conditions: plain.conditions, carrier: carrier, daemon: deaf(opens)}, func(w *world) {
				w.fetch(w.person(), search, job{})
				w.runs.Store(0)
				var claims grant.Claims
				w.inv.pool.each(func(l *link) { claims = l.claims() })
				test(w, (<-opens).Token, claims)
			})
		})
	}
}

// redeem dials with a token, and returns the link or the code of the refusal.
func (w *world) redeem(token string, as grant.Claims) (*qt.Link, *qt.Refusal) {
	hello := must(remote.Encode(grant.Hello{Protocol: session.Protocol, Registry: as.Registry, Generation: as.Generation}))
	link, err := w.site.Dialer(w.carrier).DialRequest(w.Context(), qt.Hello{Bearer: token, Payload: hello}, rtt)
	if refusal, ok := errors.AsType[*qt.Refusal](err); ok {
		return nil, refusal
	}
	w.Cleanup(func() { _ = link.Close() })
	return must(link, err), nil
}

func (w *world) wantRefusal(token string, as grant.Claims, want grant.Reason) {
	w.Helper()
	_, refusal := w.redeem(token, as)
	if refusal == nil || refusal.Code != string(want) {
		w.Fatalf("got %+v, want %s", refusal, want)
	}
	for _, secret := range []string{token, as.LinkID, as.Machine, as.Workspace, as.Generation, "node-"} {
		if strings.Contains(refusal.Message, secret) {
			w.Errorf("%q gives away %q", refusal.Message, secret)
		}
	}
}

func TestAuthorization_TokenReplayIsRejected(t *testing.T) {
	withGrant(t, func(w *world, token string, claims grant.Claims) {
		if _, refusal := w.redeem(token, claims); refusal != nil {
			w.Fatal(refusal)
		}
		w.wantRefusal(token, claims, grant.TokenRejected)
		if w.wantLinks(1, 0); w.lease().cooldown.failures > 0 {
			w.Error("a stranger's replay started a cooldown")
		}
	})
}

func TestAuthorization_AlteredOrExpiredTokenIsRejected(t *testing.T) {
	withGrant(t, func(w *world, token string, claims grant.Claims) {
		w.wantRefusal(strings.Replace(token, ".e", ".f", 1), claims, grant.TokenRejected)
		w.wantRefusal("machine key", claims, grant.TokenRejected)
		time.Sleep(11 * time.Second)
		w.wantRefusal(token, claims, grant.TokenRejected)
	})
}

func TestAuthorization_LinkWorkspaceMachineSessionNodeRegistryProtocolMismatchIsRejected(t *testing.T) {
	for name, change := range map[string]func(*grant.Claims){
		"link":      func(c *grant.Claims) { c.LinkID += "x" },
		"workspace": func(c *grant.Claims) { c.Workspace += "x" },
		"machine":   func(c *grant.Claims) { c.Machine += "x" },
		"session":   func(c *grant.Claims) { c.Generation += "x" },
		"node":      func(c *grant.Claims) { c.Node += "x" },
		"registry":  func(c *grant.Claims) { c.Registry += "x" },
		"protocol":  func(c *grant.Claims) { c.Protocol++ },
		"purpose":   func(c *grant.Claims) { c.Purpose = grant.Demand },
	} {
		t.Run(name, func(t *testing.T) {
			withGrant(t, func(w *world, _ string, claims grant.Claims) {
				change(&claims)
				want := grant.UnknownLink
				if name == "node" {
					want = grant.NodeMismatch
				}
				w.wantRefusal(must(w.inv.pool.authority.Issue(claims, time.Minute)), claims, want)
				w.wantLinks(0, 0)
			})
		})
	}
	t.Run("the session that the daemon presents", func(t *testing.T) {
		withGrant(t, func(w *world, token string, claims grant.Claims) {
			claims.Generation += "x"
			w.wantRefusal(token, claims, grant.TokenRejected)
		})
	})
}

func TestAuthorization_WrongNodeIsRejectedAndRedacted(t *testing.T) {
	withGrant(t, func(w *world, _ string, claims grant.Claims) {
		claims.Node = "node-b"
		w.wantRefusal(must(grant.NewAuthority("node-b").Issue(claims, time.Minute)), claims, grant.NodeMismatch)
		w.wantMetric(1, "grant.refusals", "reason=node_mismatch")
	})
}

func TestAuthorization_CarrierTokenAloneCannotAuthorizeEndpointExecution(t *testing.T) {
	t.Run("an open link runs nothing, and takes nothing but an envelope", func(t *testing.T) {
		onEveryCarrier(t, plain, func(w *world) {
			w.warmUp()
			w.runs.Store(0)
			for _, opening := range []string{"GET /etc/passwd HTTP/1.1\r\n\r\n", "\x04\x00\x00\x01x", "\x01\x00\x00\x03cut"} {
				stream := must(w.onlyLink().OpenStream(w.Context()))
				must(stream.Write([]byte(opening)))
				if answer := must(io.ReadAll(stream)); !bytes.Contains(answer, []byte("PROTOCOL_ERROR")) && !bytes.Contains(answer, []byte("TOO_LARGE")) {
					w.Errorf("%q was answered with %q", opening, answer)
				}
				_ = stream.Close()
			}
			if time.Sleep(10 * time.Second); w.runs.Load() > 0 {
				w.Error("an endpoint ran")
			}
			w.expect(w.person(), read, Warm)
		})
	})
}

func TestAuthorization_AssignmentEndpointVersionDeadlineCancelAndLimitsAreEnforced(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		conn := w.machine().session.Streams().Conn()
		for want, change := range map[remote.Code][]func(*remote.Envelope){
			remote.CodeUnsupported: {func(e *remote.Envelope) { e.Endpoint.ID = "shell" }, func(e *remote.Envelope) { e.Endpoint.Version = 2 }},
			remote.CodeDeadline:    {func(e *remote.Envelope) { e.TimeLeft = 1 }, func(e *remote.Envelope) { e.TimeLeft = time.Second }},
			remote.CodeTooLarge:    {func(e *remote.Envelope) { e.Limits.ResponseBody = 99 }},
			remote.CodeBadRequest:  {func(e *remote.Envelope) { e.Input = must(remote.Encode("no job")) }},
			remote.CodeCancelled: {func(e *remote.Envelope) {
				time.AfterFunc(time.Second, func() { w.machine().session.Cancel(e.Ticket) })
			}},
		} {
			for _, apply := range change {
				envelope := envelopeFor(read, job{Wait: 2 * time.Second, Size: 100})
				apply(&envelope)
				w.wantCode(w.force(conn, envelope), want)
			}
		}
		// The daemon's own limits hold even if the envelope is silent about them.
		w.wantCode(w.force(conn, envelopeFor(list, job{Size: 17 << 20})), remote.CodeTooLarge)
		_, err := w.call(w.Context(), search, job{}, Options{Body: strings.NewReader("x")})
		w.wantCode(err, remote.CodeBadRequest)
		_, err = w.call(w.Context(), mutate, job{}, Options{Body: bytes.NewReader(make([]byte, 8<<20+1))})
		w.wantCode(err, remote.CodeTooLarge)
	})
}

func TestAuthorization_CancelRequiresMatchingCancelToken(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		w.warmUp()
		envelope := envelopeFor(read, job{Wait: 5 * time.Second})
		time.AfterFunc(time.Second, func() {
			w.machine().session.Cancel(remote.Ticket{ID: envelope.Ticket.ID})
			w.machine().session.Cancel(remote.Ticket{ID: envelope.Ticket.ID, Token: envelope.Ticket.Token + 1})
		})
		if err := w.force(w.onlyLink(), envelope); err != nil {
			w.Errorf("a wrong token: %v", err)
		}
		time.AfterFunc(time.Second, func() { w.machine().session.Cancel(envelope.Ticket) })
		w.wantCode(w.force(w.onlyLink(), envelope), remote.CodeCancelled)
	})
}
