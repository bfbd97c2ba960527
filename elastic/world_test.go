package elastic

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/elastic/desktop"
	"github.com/agentteam/agentteam/elastic/grant"
	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/transporttest"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	rtt       = 40 * time.Millisecond
	machineID = "machine-4711"
)

type conditions = transporttest.Conditions

// job tells the tests' one handler what to do.
type job struct {
	Wait time.Duration
	Size int
	Text bool
	Fail string
}

type endpoint = remote.Endpoint[job, int]

func define(id string, policy remote.LinkPolicy, safety remote.Safety, adjust func(*remote.Descriptor)) endpoint {
	d := remote.Descriptor{ID: id, Version: 1, Policy: policy, SafeRetry: safety == remote.ReadOnly, Warm: remote.WarmMetadata{Safety: safety}}
	if policy == remote.ElasticPreferred {
		d.Warm = remote.WarmMetadata{Eligible: true, Profile: remote.DefaultProfile, Safety: safety, Rationale: "It only looks."}
	}
	if adjust != nil {
		adjust(&d)
	}
	return endpoint{Descriptor: d}
}

var (
	read     = define("read", remote.ElasticPreferred, remote.ReadOnly, func(d *remote.Descriptor) { d.Resumable = true })
	list     = define("list", remote.ElasticPreferred, remote.ReadOnly, func(d *remote.Descriptor) { d.Limits.ResponseBody = 16 << 20 })
	search   = define("search", remote.SessionPreferred, remote.ReadOnly, nil)
	mutate   = define("mutate", remote.ElasticDemand, remote.NonIdempotent, func(d *remote.Descriptor) { d.Limits.RequestBody = 8 << 20 })
	isolated = define("isolated", remote.ElasticRequired, remote.ReadOnly, nil)
	once     = define("once", remote.ElasticRequired, remote.NonIdempotent, nil)
	all      = []endpoint{read, list, search, mutate, isolated, once}
)

var noise = func() []byte {
	b := make([]byte, 24<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}()

var prose = func() []byte {
	var b []byte
	for i := 0; len(b) < 2<<20; i++ {
		b = fmt.Appendf(b, "line %d holds the number %d\n", i, noise[i])
	}
	return b
}()

func (j job) content() []byte {
	if j.Text {
		return prose[:j.Size]
	}
	return noise[:j.Size]
}

// world is a server and one daemon.
type world struct {
	*testing.T
	setup
	line     *transporttest.Line
	site     *transporttest.Site
	sessions *session.Server
	inv      *Invoker
	client   *session.Client
	links    *desktop.Links
	reader   *sdkmetric.ManualReader
	spans    *tracetest.SpanRecorder
	stop     func()

	runs, cancelled, openBodies atomic.Int32
	version                     atomic.Int32
}

type setup struct {
	conditions conditions
	carrier    qt.Carrier
	policy     func(*Policy)
	// daemon replaces desktop.Attach.
	daemon func(*world)
	// offer sees each offer of a request link first.
	offer func(*qt.Offer)
}

var plain = setup{conditions: conditions{RoundTrip: rtt}}

func simulate(t *testing.T, s setup, test func(*world)) {
	synctest.Test(t, func(t *testing.T) { test(newWorld(t, s, transporttest.NewLine(s.conditions))) })
}

func onEveryCarrier(t *testing.T, s setup, test func(*world)) {
	for _, s.carrier = range transporttest.Carriers {
		t.Run(string(s.carrier), func(t *testing.T) { simulate(t, s, test) })
	}
}

func newWorld(t *testing.T, s setup, line *transporttest.Line) *world {
	w := &world{T: t, setup: s, line: line, site: transporttest.NewSite(t, line), reader: sdkmetric.NewManualReader(), spans: tracetest.NewSpanRecorder()}
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(w.spans))
	w.sessions = session.NewServer(session.ServerConfig{Authenticate: func(context.Context, string) (session.Peer, error) {
		return session.Peer{Workspace: "workspace-0815", Machine: machineID}, nil
	}})
	executor := remote.NewExecutor(remote.ExecutorConfig{Tracer: tracer})
	var descriptors []remote.Descriptor
	for _, e := range all {
		descriptors = append(descriptors, e.Descriptor)
		remote.Handle(executor, e, w.handle)
	}
	policy := DefaultPolicy()
	if s.policy != nil {
		s.policy(&policy)
	}
	w.inv = must(NewInvoker(Config{
		Sessions: w.sessions, Registry: must(remote.NewRegistry(append(descriptors, newer.Descriptor)...)), Node: "node-a", Policy: policy,
		Meter: sdkmetric.NewMeterProvider(sdkmetric.WithReader(w.reader)), Tracer: tracer,
	}))
	w.site.Start(w.sessions.Accept, func(offer *qt.Offer) {
		if s.offer != nil {
			s.offer(offer)
		}
		w.inv.Accept(offer)
	})
	t.Cleanup(w.sessions.Close)
	t.Cleanup(w.inv.Close)

	w.client = session.NewClient(session.ClientConfig{Dialer: w.site.Dialer(s.carrier), Key: "machine key", Executor: executor})
	if s.daemon != nil {
		s.daemon(w)
	} else {
		w.links = desktop.Attach(w.client)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { w.client.Run(ctx) })
	w.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(w.stop)
	_ = w.client.Await(t.Context())
	if line != nil {
		time.Sleep(time.Second)
	}
	return w
}

// newer is known to the server alone.
var newer = define("read", remote.ElasticPreferred, remote.ReadOnly, func(d *remote.Descriptor) { d.Version = 2 })

// handle answers with the length of the request's body.
func (w *world) handle(ctx context.Context, j job, body io.Reader) (answer remote.Answer[int], err error) {
	w.runs.Add(1)
	n, err := io.Copy(io.Discard, body)
	if err != nil {
		return answer, err
	}
	// Go's race detector can crash when goroutines of one bubble select at once on timers that are already due.
	if j.Wait > 0 {
		select {
		case <-time.After(j.Wait):
		case <-ctx.Done():
			w.cancelled.Add(1)
			return answer, ctx.Err()
		}
	}
	switch j.Fail {
	case "public":
		return answer, remote.Errorf("NOT_FOUND", "There is no /home/secret/file.")
	case "private":
		return answer, errors.New("open /home/secret/file: denied")
	case "panic":
		panic("at /home/secret/file")
	}
	answer.Output = int(n)
	if j.Size > 0 {
		w.openBodies.Add(1)
		answer.Body, answer.Size, answer.Validator = &file{bytes.NewReader(j.content()), w}, int64(j.Size), fmt.Sprint(w.version.Load())
	}
	return answer, nil
}

type file struct {
	*bytes.Reader
	w *world
}

func (f *file) Close() error {
	f.w.openBodies.Add(-1)
	return nil
}

func (w *world) person() context.Context {
	return remote.WithOrigin(w.Context(), remote.OriginUserInteractive, remote.CauseWebAPI)
}

func (w *world) call(ctx context.Context, e endpoint, j job, options ...Options) (Reply[int], error) {
	return Call(ctx, w.inv, machineID, e, j, append(options, Options{})[0])
}

// fetch makes a request that must succeed, checks every byte, and returns its route.
func (w *world) fetch(ctx context.Context, e endpoint, j job, options ...Options) Route {
	w.Helper()
	reply, err := w.call(ctx, e, j, options...)
	if err != nil {
		w.Errorf("%s: %v", e.ID, err)
	} else if j.Size > 0 {
		defer reply.Body.Close()
		if got, err := io.ReadAll(reply.Body); err != nil || !bytes.Equal(got, j.content()) {
			w.Errorf("%s: %d of %d bytes, %v", e.ID, len(got), j.Size, err)
		}
	}
	return reply.Route
}

func (w *world) expect(ctx context.Context, e endpoint, want LinkKind, options ...Options) {
	w.Helper()
	if got := w.fetch(ctx, e, job{Size: 4096}, options...); got.Link != want {
		w.Errorf("%s went over a %q link, want %q", e.ID, got.Link, want)
	}
}

// background runs work that the test waits for by calling the result.
func background(work func()) (wait func()) {
	var running sync.WaitGroup
	running.Go(work)
	return running.Wait
}

func (w *world) warmUp() {
	w.Helper()
	w.fetch(w.person(), search, job{})
	time.Sleep(time.Second)
	w.wantLinks(1, 0)
}

func (w *world) wantLinks(warm, demand int) {
	w.Helper()
	if got := w.inv.Links(machineID); got != (LinkCounts{warm, demand}) {
		w.Errorf("the server has %+v, want %d warm and %d demand", got, warm, demand)
	}
	if w.links != nil && len(w.links.Open()) != warm+demand {
		w.Errorf("the daemon has %+v, want %d", w.links.Open(), warm+demand)
	}
}

func (w *world) wantCode(err error, want remote.Code) {
	w.Helper()
	if got := remote.CodeOf(err); got != want || !remote.IsPublic(err) {
		w.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func (w *world) machine() machine { return w.inv.machine(w.sessions.Link(machineID)) }

func (w *world) lease() (l lease) {
	w.inv.warm.mu.Lock()
	defer w.inv.warm.mu.Unlock()
	for _, found := range w.inv.warm.leases {
		l = *found
	}
	return l
}

// series calls visit for each series of each metric.
func (w *world) series(visit func(name string, labels attribute.Set, value int64)) {
	var collected metricdata.ResourceMetrics
	if err := w.reader.Collect(w.Context(), &collected); err != nil {
		w.Fatal(err)
	}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		var points []metricdata.DataPoint[int64]
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			points = data.DataPoints
		case metricdata.Gauge[int64]:
			points = data.DataPoints
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				visit(m.Name, p.Attributes, int64(p.Count))
			}
		}
		for _, p := range points {
			visit(m.Name, p.Attributes, p.Value)
		}
	}
}

// metric sums the series that have all the given labels, each as key=value.
func (w *world) metric(name string, labels ...string) (sum int64) {
	w.series(func(found string, set attribute.Set, value int64) {
		for _, label := range labels {
			key, want, _ := strings.Cut(label, "=")
			if got, _ := set.Value(attribute.Key(key)); got.AsString() != want {
				return
			}
		}
		if found == "agentteam."+name {
			sum += value
		}
	})
	return sum
}

func (w *world) wantMetric(want int64, name string, labels ...string) {
	w.Helper()
	if got := w.metric(name, labels...); got != want {
		w.Errorf("%s%v is %d, want %d", name, labels, got, want)
	}
}

// deaf is a daemon that announces request links and hands the grants to the test.
func deaf(opens chan grant.Open) func(*world) {
	return func(w *world) {
		w.client.Announce(grant.Capability)
		grant.OpenLink.Handle(w.client, func(_ *session.Generation, open grant.Open) {
			select {
			case opens <- open:
			default:
			}
		})
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
