package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/line"
)

// Client makes and times plain HTTP requests from a host. It keeps its
// connections, asks for no compression and never retries a failed answer.
type Client struct {
	transport *http.Transport
	token     string
}

// NewClient returns a client that presents token, if there is one.
func NewClient(host *line.Host, token string) *Client {
	transport := &http.Transport{DialContext: host.DialContext, DisableCompression: true, MaxIdleConnsPerHost: 256}
	return &Client{transport: transport, token: token}
}

// Close closes the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Background is the header of a request that no person waits for.
func Background() http.Header {
	header := http.Header{}
	header.Set(api.OriginHeader, "background")
	return header
}

// RoundTrip sends any request with the token, so that the API's own client can use it.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return c.transport.RoundTrip(request)
}

// Open sends a GET and returns the response unread. A status of 400 or more
// is an error, which wraps an *api.Problem if the server sent one.
func (c *Client) Open(ctx context.Context, url string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	response, err := c.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	problem := new(api.Problem)
	if json.NewDecoder(response.Body).Decode(problem) != nil {
		return nil, fmt.Errorf("the answer was %s", response.Status)
	}
	return nil, fmt.Errorf("%s: %w", problem.Code, problem)
}

// Answer describes one finished request.
type Answer struct {
	Status int
	Header http.Header
	Bytes  int64
	Took   time.Duration // until the last byte
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// Get sends a GET and copies the body to sink.
func (c *Client) Get(ctx context.Context, url string, header http.Header, sink io.Writer) (Answer, error) {
	began := time.Now()
	response, err := c.Open(ctx, url, header)
	if err != nil {
		return Answer{Took: time.Since(began)}, err
	}
	defer response.Body.Close()
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	size, err := io.CopyBuffer(sink, response.Body, buffer[:])
	return Answer{Status: response.StatusCode, Header: response.Header, Bytes: size, Took: time.Since(began)}, err
}

// Route is how an answer crossed to the desktop, by its Server-Timing header.
type Route struct {
	Link, Carrier string
	Assign        time.Duration
}

// Route reads the answer's Server-Timing. What the header does not say stays zero.
func (a Answer) Route() Route {
	var route Route
	for metric := range strings.SplitSeq(strings.Join(a.Header.Values("Server-Timing"), ","), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(metric), "="); name {
		case "link;desc":
			route.Link = value
		case "carrier;desc":
			route.Carrier = value
		case "assign;dur":
			route.Assign, _ = time.ParseDuration(value + "ms")
		}
	}
	return route
}
