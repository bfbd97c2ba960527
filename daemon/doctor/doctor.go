// Package doctor finds out what stands between a machine and its server.
//
// It presents no machine key and takes no lock, so it works with or without a
// running daemon and cannot disturb one. [Examine] first observes, with all probes
// at once, and then judges what it saw.
package doctor

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

// Result grades a check.
type Result string

// Warning means that the machine can connect in spite of it.
const (
	OK      Result = "ok"
	Warning Result = "warning"
	Failed  Result = "failed"
	Skipped Result = "skipped"
)

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
	Detail string `json:"detail"`
	// Fix says what to do about a warning or a failure.
	Fix string `json:"fix,omitempty"`
}

// Report is all findings on one server.
type Report struct {
	Server string `json:"server,omitempty"`
	URL    string `json:"url"`
	// Reachable is set if at least one carrier gets through.
	Reachable bool    `json:"reachable"`
	Checks    []Check `json:"checks"`
}

// patience is how long a probe should get: enough for a satellite line.
const patience = 6 * time.Second

// observations are what the probes saw.
type observations struct {
	url   *url.URL
	pin   quictransport.Pin
	proxy *url.URL

	addresses []netip.Addr
	lookup    error
	quic      probe
	websocket probe
	http2     probe
	web       webAnswer
}

type probe struct {
	quictransport.ProbeResult
	failure *quictransport.DialError
}

// webAnswer is what a plain request to the server shows.
type webAnswer struct {
	certificate *x509.Certificate
	// ahead is by how much this machine's clock leads the server's, if dated is set.
	ahead time.Duration
	dated bool
}

// Examine probes one server until ctx ends. It fails only if config is unusable.
func Examine(ctx context.Context, config quictransport.DialerConfig) (Report, error) {
	dialer, err := quictransport.NewDialer(config)
	if err != nil {
		return Report{}, err
	}
	o := &observations{pin: config.Pin, proxy: dialer.Proxy()}
	if o.url, err = url.Parse(config.URL); err != nil {
		return Report{}, err
	}
	// The request waits for a TCP carrier, from which the dialer learns the path.
	askOnce := sync.OnceFunc(func() { o.web = ask(ctx, dialer, o.url) })
	try := func(carrier quictransport.Carrier) probe {
		result, err := dialer.Probe(ctx, carrier)
		if err != nil {
			return probe{failure: quictransport.Explain(err)}
		}
		if carrier != quictransport.QUIC {
			askOnce()
		}
		return probe{ProbeResult: result}
	}
	var probes sync.WaitGroup
	probes.Go(func() { o.addresses, o.lookup = net.DefaultResolver.LookupNetIP(ctx, "ip", o.url.Hostname()) })
	probes.Go(func() { o.websocket = try(quictransport.WebSocket) })
	probes.Go(func() { o.http2 = try(quictransport.HTTP2) })
	if o.secure() {
		probes.Go(func() { o.quic = try(quictransport.QUIC) })
	} else {
		o.quic.failure = quictransport.Explain(errors.ErrUnsupported)
	}
	probes.Wait()
	return Report{URL: config.URL, Reachable: o.reachable(), Checks: o.judge()}, nil
}

// ask gives nothing if it fails, and the checks that need it are skipped.
func ask(ctx context.Context, dialer *quictransport.Dialer, server *url.URL) (answer webAnswer) {
	transport := dialer.HTTPTransport()
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.JoinPath("healthz").String(), nil)
	if err != nil {
		return answer
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return answer
	}
	defer response.Body.Close()
	if response.TLS != nil {
		answer.certificate = response.TLS.PeerCertificates[0]
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		answer.ahead, answer.dated = time.Since(date), true
	}
	return answer
}

func (o *observations) secure() bool { return o.url.Scheme == "https" }

// reachable does not count QUIC beside a proxy, which links never go around.
func (o *observations) reachable() bool {
	return o.quic.failure == nil && o.proxy == nil || o.overTCP()
}

func (o *observations) overTCP() bool { return o.websocket.failure == nil || o.http2.failure == nil }
