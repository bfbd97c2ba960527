package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/agentteam/agentteam/server"
)

func TestTraceContinuesTheCallersAndNamesNoFile(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	r := start(t, server.Config{Tracer: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))})
	r.connectLaptop()
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	r.get(filesRoute+"digits", "traceparent", "00-"+traceID+"-b7ad6b7169203331-01").want(t, 200, digits)
	r.stop()

	spans := slices.DeleteFunc(recorder.Ended(), func(s sdktrace.ReadOnlySpan) bool { return s.SpanContext().TraceID().String() != traceID })
	root := slices.IndexFunc(spans, func(s sdktrace.ReadOnlySpan) bool { return strings.HasSuffix(s.Name(), "/files/{path...}") })
	if root < 0 || !slices.ContainsFunc(spans, func(s sdktrace.ReadOnlySpan) bool { return s.Parent().SpanID() == spans[root].SpanContext().SpanID() }) {
		t.Fatalf("no span of the API with one of the call under it, among %d", len(spans))
	}
	for _, span := range spans {
		if text := fmt.Sprint(span.Name(), span.Attributes()); strings.Contains(text, "digits") || strings.Contains(text, r.token) {
			t.Errorf("a span holds user data: %s", text)
		}
	}
}
