package quictransport

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/quic-go/quic-go"
)

// Cause is the kind of thing that stopped a dial.
type Cause string

// The causes of a [DialError].
const (
	CauseTimeout      Cause = "timeout"
	CauseUnreachable  Cause = "unreachable"
	CauseDNS          Cause = "dns"
	CauseProxy        Cause = "proxy"
	CauseNotAgentTeam Cause = "not_agentteam"
	CauseProxyAuth    Cause = "proxy_auth"
	CauseUntrusted    Cause = "untrusted"
)

// telling orders the causes by how much they explain. When every carrier fails,
// the person is shown the one failure that says most.
var telling = []Cause{CauseTimeout, CauseUnreachable, CauseDNS, CauseProxy, CauseNotAgentTeam, CauseProxyAuth, CauseUntrusted}

// DialError is a failure to reach the server at all, as against a [Refusal].
type DialError struct {
	Carrier Carrier
	Cause   Cause
	Err     error
}

func (e *DialError) Unwrap() error { return e.Err }

// Error names the cause and the way out.
func (e *DialError) Error() string {
	switch e.Cause {
	case CauseTimeout:
		return "the server did not answer in time: check that it runs, and that no firewall drops traffic to its port"
	case CauseDNS:
		return fmt.Sprintf("the server's name did not resolve (%v): check the name and this machine's DNS", e.Err)
	case CauseProxy:
		return fmt.Sprintf("the proxy gave no way to the server (%v): check HTTPS_PROXY, or add the server to NO_PROXY", e.Err)
	case CauseProxyAuth:
		return fmt.Sprintf("the proxy wants a valid user name and password (%v): set HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT", e.Err)
	case CauseNotAgentTeam:
		return fmt.Sprintf("something other than the server answered (%v): sign in to this network if it has a captive portal, or check the server's URL, and that any reverse proxy passes the Upgrade and Connection headers", e.Err)
	case CauseUntrusted:
		return fmt.Sprintf("the server is not trusted: %v. If this network has a captive portal, sign in to it; if it inspects TLS, name its CA in AGENTTEAM_CA_FILE; if the server has a new identity, join it again", e.Err)
	}
	return fmt.Sprintf("the server cannot be reached (%v): check that it runs at this address", e.Err)
}

// Lasting reports whether trying again soon would meet the same failure.
func (e *DialError) Lasting() bool {
	return slices.Index(telling, e.Cause) >= slices.Index(telling, CauseNotAgentTeam)
}

// TurnedAway reports whether the dial reached the server's host, where the server is
// down or has no room.
func (e *DialError) TurnedAway() bool {
	_, proxied := errors.AsType[foreignAnswerError](e.Err)
	refused, _ := errors.AsType[*quic.TransportError](e.Err)
	return e.Cause == CauseUnreachable && (proxied || refused != nil && refused.ErrorCode == quic.ConnectionRefused ||
		isAny(e.Err, refusals) || errors.Is(e.Err, io.EOF))
}

// foreignAnswerError is the status of a response that our server did not write.
type foreignAnswerError int

func (e foreignAnswerError) Error() string {
	return fmt.Sprintf("HTTP %d %s", int(e), http.StatusText(int(e)))
}

// proxyAnswerError is the status with which a proxy turned down CONNECT.
type proxyAnswerError int

func (e proxyAnswerError) Error() string { return foreignAnswerError(e).Error() }

// Explain classifies an error from a dial, or from a request made through
// [Dialer.HTTPTransport].
func Explain(err error) *DialError {
	if explained, ok := errors.AsType[*DialError](err); ok {
		return explained
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if untrusted, ok := errors.AsType[untrustedError](err); ok {
		return &DialError{Cause: CauseUntrusted, Err: untrusted}
	}
	return &DialError{Cause: causeOf(err), Err: err}
}

func causeOf(err error) Cause {
	if status, ok := errors.AsType[proxyAnswerError](err); ok {
		// tinyproxy answers a wrong password with 401.
		if status == http.StatusProxyAuthRequired || status == http.StatusUnauthorized {
			return CauseProxyAuth
		}
		return CauseProxy
	}
	if status, ok := errors.AsType[foreignAnswerError](err); ok {
		if status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout {
			return CauseUnreachable // a reverse proxy whose server is down
		}
		return CauseNotAgentTeam
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return CauseNotAgentTeam
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return CauseProxy
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return CauseDNS
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return CauseTimeout
	}
	return CauseUnreachable
}
