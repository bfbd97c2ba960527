package doctor

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

// clockTolerance is far above what a Date header and a slow line can add.
const clockTolerance = time.Minute

// judge states each cause once: a carrier that failed for a reason that has a
// check of its own only points there.
func (o *observations) judge() []Check {
	checks := []Check{
		o.dns(), o.viaProxy(), o.trust(), o.udp(),
		o.carrier(quictransport.QUIC, o.quic), o.carrier(quictransport.WebSocket, o.websocket), o.carrier(quictransport.HTTP2, o.http2),
		o.mtu(), o.clock(),
	}
	for i := range checks {
		if checks[i].Result == Failed && o.reachable() {
			checks[i].Result = Warning
		}
	}
	return checks
}

// tcpFailure returns the failure of a TCP carrier, if it has one of the causes.
func (o *observations) tcpFailure(causes ...quictransport.Cause) *quictransport.DialError {
	for _, failure := range []*quictransport.DialError{o.websocket.failure, o.http2.failure} {
		if failure != nil && slices.Contains(causes, failure.Cause) {
			return failure
		}
	}
	return nil
}

func (o *observations) dns() Check {
	host := o.url.Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return Check{"dns", Skipped, "the URL has an address, not a name", ""}
	}
	switch {
	case o.lookup == nil:
		var found []string
		for _, address := range o.addresses {
			found = append(found, address.Unmap().String())
		}
		return Check{"dns", OK, host + " is " + strings.Join(found, ", "), ""}
	case o.overTCP():
		return Check{"dns", Warning, host + " resolves only for the proxy", "Nothing is needed. QUIC would need this machine's DNS to know the name."}
	}
	return Check{"dns", Failed, o.lookup.Error(), `Check this machine's network, DNS and VPN. If the server has a new name, run "agentteam move URL".`}
}

func (o *observations) viaProxy() Check {
	if o.proxy == nil {
		return Check{"proxy", Skipped, "none is set for this server", ""}
	}
	proxy := o.proxy.Host // The rest may hold a password.
	if o.tcpFailure(quictransport.CauseProxyAuth) != nil {
		detail := proxy + " wants a user name and password (407)"
		if o.proxy.User != nil {
			detail = proxy + " refused the user name and password"
		}
		return Check{"proxy", Failed, detail, "Set HTTPS_PROXY=http://USER:PASSWORD@" + proxy + ", with special characters percent-encoded."}
	}
	if failure := o.tcpFailure(quictransport.CauseProxy); failure != nil {
		return Check{"proxy", Failed, fmt.Sprintf("%s gave no way to the server: %v", proxy, failure.Err),
			"Check HTTPS_PROXY, and that the proxy allows CONNECT to port " + o.port() + ". Or add the server to NO_PROXY."}
	}
	if !o.overTCP() {
		return Check{"proxy", Skipped, "TCP is sent to " + proxy + ", but the server was not reached", ""}
	}
	return Check{"proxy", OK, "TCP goes through " + proxy, ""}
}

func (o *observations) trust() Check {
	const rejoin = `If the server has a new identity, run "agentteam leave" and join it again.`
	if failure := o.tcpFailure(quictransport.CauseUntrusted); failure != nil {
		return Check{"trust", Failed, fmt.Sprintf("what answers on TCP is not trusted: %v", failure.Err),
			"If this network has a captive portal, sign in to it. If it inspects TLS, name its CA in AGENTTEAM_CA_FILE. " + rejoin}
	}
	if failure := o.quic.failure; failure != nil && failure.Cause == quictransport.CauseUntrusted {
		return Check{"trust", Failed, "what answers on UDP does not have the pinned key", "If a reverse proxy serves HTTP/3 on this port, pass UDP through to the server instead. " + rejoin}
	}
	switch certificate := o.web.certificate; {
	case !o.secure():
		return Check{"trust", Skipped, "plain HTTP on loopback", ""}
	case certificate != nil && quictransport.Pin(sha256.Sum256(certificate.RawSubjectPublicKeyInfo)) != o.pin:
		return Check{"trust", OK, fmt.Sprintf("TCP is answered with a certificate from %q, valid until %s", certificate.Issuer, certificate.NotAfter.Format(time.DateOnly)), ""}
	case certificate != nil || o.quic.failure == nil:
		return Check{"trust", OK, "the server has the pinned key", ""}
	}
	return Check{"trust", Skipped, "no certificate was seen", ""}
}

func (o *observations) udp() Check {
	switch failure := o.quic.failure; {
	case !o.secure():
		return Check{"udp", Skipped, "an http URL has no UDP", ""}
	case o.lookup != nil:
		return Check{"udp", Skipped, "see dns", ""}
	case failure == nil && o.proxy != nil:
		return Check{"udp", Warning, "port " + o.port() + " answers, but links use the proxy", "Add the server to NO_PROXY to use QUIC, if this network's rules allow."}
	case failure == nil || failure.Lasting():
		return Check{"udp", OK, "port " + o.port() + " answers", ""}
	}
	fix := "Allow UDP to that port in this network's firewall and in the server's, and pass it through any reverse proxy."
	if o.overTCP() {
		fix += " Until then links use TCP."
	}
	return Check{"udp", Failed, "no answer from port " + o.port(), fix}
}

func (o *observations) carrier(carrier quictransport.Carrier, p probe) Check {
	name := string(carrier)
	if p.failure == nil {
		return Check{name, OK, "round trip " + p.RoundTrip.Round(100*time.Microsecond).String(), ""}
	}
	switch cause := p.failure.Cause; {
	case cause == quictransport.CauseDNS:
		return Check{name, Skipped, "see dns", ""}
	case cause == quictransport.CauseUntrusted:
		return Check{name, Skipped, "see trust", ""}
	case cause == quictransport.CauseProxy || cause == quictransport.CauseProxyAuth:
		return Check{name, Skipped, "see proxy", ""}
	case carrier == quictransport.QUIC && !p.failure.Lasting():
		return Check{name, Skipped, "see udp", ""}
	case carrier == quictransport.HTTP2 && o.websocket.failure != nil && o.websocket.failure.Cause == cause:
		return Check{name, Skipped, "see websocket", ""}
	}
	return o.failedCarrier(carrier, p.failure)
}

func (o *observations) failedCarrier(carrier quictransport.Carrier, failure *quictransport.DialError) Check {
	check := Check{string(carrier), Failed, failure.Err.Error(),
		"Check that the server runs, and that no firewall blocks TCP port " + o.port() + `. If the server has moved, run "agentteam move URL".`}
	if o.proxy == nil {
		check.Fix += " If only a proxy leads out of this network, set HTTPS_PROXY."
	}
	switch failure.Cause {
	case quictransport.CauseTimeout:
		check.Detail = "no answer from TCP port " + o.port()
	case quictransport.CauseNotAgentTeam:
		check.Detail = "something other than the server answered: " + check.Detail
		check.Fix = "If this network has a captive portal, sign in to it. Otherwise check the URL, and that any reverse proxy passes /link/ to the server, with the Upgrade and Connection headers."
	}
	switch {
	case carrier == quictransport.WebSocket && o.http2.failure == nil:
		check.Fix = "Nothing is needed, since http2 works. For this carrier, each proxy on the way must pass the Upgrade and Connection headers."
	case carrier == quictransport.HTTP2 && o.websocket.failure == nil:
		check.Detail = "TCP works, but a streaming HTTP/2 request does not get through"
		check.Fix = "Nothing is needed, since websocket works. For this carrier, each proxy on the way must speak HTTP/2 and buffer neither requests nor responses."
	}
	return check
}

func (o *observations) mtu() Check {
	switch {
	case o.overTCP() && (o.websocket.failure != nil || o.websocket.Narrow) && (o.http2.failure != nil || o.http2.Narrow):
		return Check{"mtu", Warning, "large packets vanish on this path, and only small ones get through",
			"Links adapt by themselves. To mend the path, lower the MTU of the VPN or the interface, or let ICMP through."}
	case o.overTCP():
		// Our TLS hello alone is longer than an Ethernet frame.
		return Check{"mtu", OK, "full-sized TCP segments get out", ""}
	case o.reachable():
		return Check{"mtu", OK, "QUIC's 1,200-byte packets get through", ""}
	}
	return Check{"mtu", Skipped, "the server was not reached", ""}
}

func (o *observations) clock() Check {
	ahead := o.web.ahead
	switch {
	case !o.web.dated:
		return Check{"clock", Skipped, "the server's time is not known", ""}
	case ahead.Abs() < clockTolerance:
		return Check{"clock", OK, "within a minute of the server's", ""}
	}
	side := "ahead of"
	if ahead < 0 {
		side = "behind"
	}
	return Check{"clock", Warning, fmt.Sprintf("%s %s the server's", ahead.Abs().Round(time.Second), side),
		"Turn on automatic time on whichever is wrong. Pinned links do not depend on it; certificates from a CA do."}
}

func (o *observations) port() string {
	if o.secure() {
		return cmp.Or(o.url.Port(), "443")
	}
	return cmp.Or(o.url.Port(), "80")
}
