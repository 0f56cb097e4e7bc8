package server

import (
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/store"
)

const tracerName = "github.com/ringward/ringward/internal/server"

// tracedServing is empty without traces, so that they then cost nothing.
func (s *Server) tracedServing() []grpc.ServerOption {
	if s.Traces == nil {
		return nil
	}
	return []grpc.ServerOption{grpc.StatsHandler(otelgrpc.NewServerHandler(s.traceOptions()...))}
}

// tracedDialing carries a trace on to another coordinator.
func (s *Server) tracedDialing() grpc.DialOption {
	if s.Traces == nil {
		return grpc.EmptyDialOption{}
	}
	return grpc.WithStatsHandler(otelgrpc.NewClientHandler(s.traceOptions()...))
}

func (s *Server) traceOptions() []otelgrpc.Option {
	return []otelgrpc.Option{
		otelgrpc.WithTracerProvider(s.Traces), otelgrpc.WithPropagators(propagation.TraceContext{}),
		otelgrpc.WithFilter(filters.ServiceName(pb.CoordinatorService_ServiceDesc.ServiceName)),
	}
}

// traceAttempt gives each sampled caller the attempt's phases as children, so that any
// one trace accounts for its time. Those that share a commit link to the first.
func traceAttempt(a store.Attempt) {
	var first []trace.Link
	for _, caller := range a.Callers {
		call := trace.SpanFromContext(caller.Context)
		if !call.SpanContext().IsSampled() {
			continue
		}
		call.SetAttributes(attribute.String("ringward.ring", a.Ring))
		begin := func(name string, at time.Time, options ...trace.SpanStartOption) trace.Span {
			_, span := call.TracerProvider().Tracer(tracerName).Start(caller.Context, name, append(options, trace.WithTimestamp(at))...)
			return span
		}
		begin("queue", caller.Queued).End(trace.WithTimestamp(a.Began))
		begin("allocate", a.Began).End(trace.WithTimestamp(a.Built))
		commit := begin("commit", a.Built, trace.WithLinks(first...), trace.WithAttributes(
			attribute.String("ringward.outcome", string(a.Outcome)), attribute.Int("ringward.changes", a.Changes)))
		if a.Outcome == store.Failed {
			commit.SetStatus(codes.Error, "")
		}
		commit.End(trace.WithTimestamp(a.Ended))
		if first == nil {
			first = []trace.Link{{SpanContext: commit.SpanContext()}}
		}
	}
}
