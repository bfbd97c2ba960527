package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// telemetry is a process's traces. Its tracer is nil unless the standard
// OpenTelemetry variables ask for them, so that they cost nothing otherwise.
type telemetry struct {
	tracer trace.TracerProvider
	close  func()
}

func newTelemetry(ctx context.Context, service string, logger *slog.Logger) (*telemetry, error) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { logger.Warn("telemetry failed", "error", err) }))
	if wanted, err := tracesWanted(); !wanted {
		return &telemetry{close: func() {}}, err
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	identity, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", service), attribute.String("service.version", version)),
		resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("read OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(identity))
	return &telemetry{tracer: provider, close: func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			logger.Warn("the last traces were not exported", "error", err)
		}
	}}, nil
}

func tracesWanted() (bool, error) {
	env := func(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv("OTEL_" + name))) }
	exporter := env("TRACES_EXPORTER")
	protocol := cmp.Or(env("EXPORTER_OTLP_TRACES_PROTOCOL"), env("EXPORTER_OTLP_PROTOCOL"))
	switch {
	case env("SDK_DISABLED") == "true", exporter == "none",
		cmp.Or(exporter, env("EXPORTER_OTLP_TRACES_ENDPOINT"), env("EXPORTER_OTLP_ENDPOINT")) == "":
		return false, nil
	case exporter != "" && exporter != "otlp":
		return false, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; use otlp or none", exporter)
	case protocol == "grpc":
		return false, fmt.Errorf("traces go out over HTTP, not %s: set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf and the collector's HTTP port, or OTEL_TRACES_EXPORTER=none", protocol)
	}
	return true, nil
}

// newMetrics returns a meter and the page on which Prometheus reads it.
func newMetrics() (*sdkmetric.MeterProvider, http.Handler, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	exporter, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo(), otelprometheus.WithoutTargetInfo())
	if err != nil {
		return nil, nil, err
	}
	page := promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}) // the API compresses
	return sdkmetric.NewMeterProvider(sdkmetric.WithReader(exporter)), page, nil
}
