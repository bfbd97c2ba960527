package httpapi

import (
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// traced opens the span under which a request's calls to machines hang. It records
// the route's pattern and never the URL, which holds users' file names.
func traced(provider trace.TracerProvider, routes *http.ServeMux, next http.Handler) http.Handler {
	if provider == nil {
		return next
	}
	tracer := provider.Tracer("github.com/agentteam/agentteam/server/httpapi")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, pattern := routes.Handler(r)
		_, route, known := strings.Cut(pattern, " ")
		if !known {
			next.ServeHTTP(w, r)
			return
		}
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := tracer.Start(ctx, r.Method+" "+route, trace.WithSpanKind(trace.SpanKindServer),
			trace.WithAttributes(attribute.String("http.request.method", r.Method), attribute.String("http.route", route)))
		recorder := &statusRecorder{w, http.StatusOK}
		aborted := true
		defer func() {
			span.SetAttributes(attribute.Int("http.response.status_code", recorder.status))
			if aborted || recorder.status >= http.StatusInternalServerError {
				span.SetStatus(codes.Error, "")
			}
			span.End()
		}()
		next.ServeHTTP(recorder, r.WithContext(ctx))
		aborted = false
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (s *statusRecorder) WriteHeader(status int) {
	s.status = status
	s.ResponseWriter.WriteHeader(status)
}

func (s *statusRecorder) Unwrap() http.ResponseWriter { return s.ResponseWriter }
