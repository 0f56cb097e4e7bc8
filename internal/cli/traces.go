package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// flushTimeout is how long a receiver that is away may hold up an exit.
const flushTimeout = 3 * time.Second

// tracesWanted reads the variables that OpenTelemetry's Go SDK leaves to the program.
func tracesWanted(getenv func(string) string) (bool, error) {
	setting := func(name string) string {
		return cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporter, endpoint, protocol := strings.ToLower(getenv("OTEL_TRACES_EXPORTER")), setting("ENDPOINT"), setting("PROTOCOL")
	switch {
	case strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && endpoint == "":
		return false, nil
	case exporter != "" && exporter != "otlp":
		return false, usagef("OTEL_TRACES_EXPORTER is %q; use otlp or none", exporter)
	case protocol != "" && !strings.EqualFold(protocol, "grpc"):
		return false, usagef("the OTLP protocol is %q, and traces go only over gRPC; set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=grpc, or OTEL_TRACES_EXPORTER=none", protocol)
	}
	// The exporter would take HOST:PORT for a scheme and a path, and send nothing.
	if parsed, err := url.Parse(endpoint); endpoint != "" && (err != nil || parsed.Host == "" && parsed.Scheme != "unix") {
		return false, usagef("the OTLP endpoint %q is not a URL; use http://HOST:4317, or https:// for TLS", endpoint)
	}
	return true, nil
}

// startTraces gives a nil provider unless the environment asks for traces. The provider
// is not made global, where the embedded etcd would find it.
func startTraces(ctx context.Context, getenv func(string) string, log *slog.Logger) (_ trace.TracerProvider, flush func(), _ error) {
	if wanted, err := tracesWanted(getenv); !wanted {
		return nil, func() {}, err
	}
	self, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "ringward"), attribute.String("service.version", version())),
		resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, nil, usagef("OTEL_RESOURCE_ATTRIBUTES: %w; use NAME=VALUE,...", err)
	}
	warn := func(err error) { log.Warn("traces are being lost", "error", err) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	exporter, err := otlptracegrpc.New(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("start the export of traces: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(self), sdktrace.WithBatcher(withoutMessages{exporter}))
	return provider, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			warn(err)
		}
	}, nil
}

// withoutMessages exports errors by their code alone: a message may quote a key.
type withoutMessages struct{ sdktrace.SpanExporter }

func (e withoutMessages) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	bare := make([]sdktrace.ReadOnlySpan, len(spans))
	for i, span := range spans {
		bare[i] = bareSpan{span}
	}
	return e.SpanExporter.ExportSpans(ctx, bare)
}

type bareSpan struct{ sdktrace.ReadOnlySpan }

func (s bareSpan) Status() sdktrace.Status {
	return sdktrace.Status{Code: s.ReadOnlySpan.Status().Code}
}
