package cli

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

const callSpan = "ringward.v1.CoordinatorService/"

// spanReceiver is an OTLP endpoint.
type spanReceiver struct {
	collectorpb.UnimplementedTraceServiceServer
	mu    sync.Mutex
	spans []*tracepb.Span
	// wire is all that arrived, as text.
	wire string
}

func (r *spanReceiver) Export(_ context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wire += request.String()
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			r.spans = append(r.spans, scope.GetSpans()...)
		}
	}
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

// tracedShell's coordinators export only as they exit. The SDK reads the real environment.
func tracedShell(t *testing.T) (shell, *spanReceiver) {
	listener := nettest.Listen(t)
	receiver, server := &spanReceiver{}, grpc.NewServer()
	collectorpb.RegisterTraceServiceServer(server, receiver)
	go func() { _ = server.Serve(listener) }() // the spans show whether it serves
	t.Cleanup(server.Stop)
	const variable = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
	endpoint := "http://" + listener.Addr().String()
	t.Setenv(variable, endpoint)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "3600000")
	return offlineShell(t).with(variable, endpoint), receiver
}

// tree lists a trace's spans, each after its ancestors, as in "AddNode > commit".
func (r *spanReceiver) tree(traceID string) (paths []string) {
	var path func(id []byte) []string
	path = func(id []byte) []string {
		i := slices.IndexFunc(r.spans, func(s *tracepb.Span) bool { return slices.Equal(s.GetSpanId(), id) })
		if i < 0 {
			return nil
		}
		return append(path(r.spans[i].GetParentSpanId()), strings.TrimPrefix(r.spans[i].GetName(), callSpan))
	}
	for _, span := range r.spans {
		if hex.EncodeToString(span.GetTraceId()) == traceID {
			paths = append(paths, strings.Join(path(span.GetSpanId()), " > "))
		}
	}
	return paths
}

func printedAfter(j *job, label string) string {
	return regexp.MustCompile(label + ` +(\S+)`).FindStringSubmatch(j.stdout.String())[1]
}

func TestATraceGoesFromAGoCallerThroughTheCommitAndOnToTheLeader(t *testing.T) {
	sh, received := tracedShell(t)
	flags := "--etcd " + etcdtest.Start(t).Endpoint
	leader := sh.serve(flags)
	leader.stderr.await(t, "elected leader")
	follower := sh.serve(flags)
	provider := sdktrace.NewTracerProvider()
	traced := otelgrpc.NewClientHandler(otelgrpc.WithTracerProvider(provider), otelgrpc.WithPropagators(propagation.TraceContext{}))
	c, err := client.New(printedAfter(follower, "gRPC"), client.WithDialOptions(grpc.WithStatsHandler(traced)))
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Close()) }()

	// Changes are sent together until some share a commit.
	for round, shared := 0, false; !shared; round++ {
		require.Less(t, round, 20)
		var adding errgroup.Group
		counts := make([]uint32, 16)
		for i := range counts {
			adding.Go(func() error {
				response, err := c.API().AddNode(t.Context(), &pb.AddNodeRequest{Node: &pb.Node{Id: fmt.Sprint(round, "-", i), Address: "a:1"}})
				counts[i] = response.GetResult().GetRequestCount()
				return err
			})
		}
		require.NoError(t, adding.Wait())
		shared = slices.Max(counts) > 1
	}
	changing, change := provider.Tracer("").Start(t.Context(), "change")
	_, err = c.API().RemoveNode(changing, &pb.RemoveNodeRequest{Ids: []string{"0-0"}})
	require.NoError(t, err)
	_, err = c.API().GetLoad(t.Context(), &pb.GetLoadRequest{})
	require.NoError(t, err, "by now the follower knows the leader")
	asking, ask := provider.Tracer("").Start(t.Context(), "ask")
	_, err = c.API().GetLoad(asking, &pb.GetLoadRequest{})
	require.NoError(t, err)
	require.Equal(t, exitOK, follower.stop())
	require.Equal(t, exitOK, leader.stop())

	assert.ElementsMatch(t, []string{"RemoveNode", "RemoveNode > queue", "RemoveNode > allocate", "RemoveNode > commit"}, received.tree(change.SpanContext().TraceID().String()))
	assert.ElementsMatch(t, []string{"GetLoad", "GetLoad > GetLoad", "GetLoad > GetLoad > GetLoad"}, received.tree(ask.SpanContext().TraceID().String()))
	linked := slices.IndexFunc(received.spans, func(s *tracepb.Span) bool { return len(s.GetLinks()) > 0 })
	require.NotEqual(t, -1, linked)
	link := received.spans[linked].GetLinks()[0]
	assert.NotEqual(t, received.spans[linked].GetTraceId(), link.GetTraceId())
	assert.Contains(t, received.tree(hex.EncodeToString(link.GetTraceId())), "AddNode > commit")
}

func TestHTTPJoinsATraceThatHoldsNoKeyOrToken(t *testing.T) {
	sh, received := tracedShell(t)
	coordinator := sh.serve("--demo")
	const traceID, private = "0af7651916cd43dd8448eb211c80319c", "private-text"
	for path, code := range map[string]int{"default/lookup?key=" + private: http.StatusOK, private + "/lookup?key=k": http.StatusNotFound} {
		request, err := http.NewRequest(http.MethodGet, printedAfter(coordinator, "HTTP")+"/v1/rings/"+path, nil)
		require.NoError(t, err)
		request.Header.Set("Traceparent", "00-"+traceID+"-b7ad6b7169203331-01")
		request.Header.Set("Authorization", "Bearer "+private)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, code, response.StatusCode)
	}
	require.Equal(t, exitOK, coordinator.stop())
	assert.Equal(t, []string{"Lookup", "Lookup"}, received.tree(traceID))
	assert.Contains(t, received.wire, `"ringward"`)
	assert.NotContains(t, received.wire, private)
}

func TestSpansLeaveWithoutTheirErrorMessages(t *testing.T) {
	t.Parallel()
	exported := tracetest.NewInMemoryExporter()
	_, span := sdktrace.NewTracerProvider(sdktrace.WithSyncer(withoutMessages{exported})).Tracer("").Start(t.Context(), "call")
	span.SetStatus(codes.Error, `key "user:42"`)
	span.End()
	assert.Equal(t, sdktrace.Status{Code: codes.Error}, exported.GetSpans()[0].Status)
}

func TestTracesAreOnOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4317 "
	for variables, want := range map[string]string{
		"": "false", "SERVICE_NAME=x": "false", endpoint: "true", "TRACES_EXPORTER=otlp": "true",
		endpoint + "SDK_DISABLED=TRUE":    "false",
		endpoint + "TRACES_EXPORTER=none": "false",
		endpoint + "EXPORTER_OTLP_PROTOCOL=http/protobuf EXPORTER_OTLP_TRACES_PROTOCOL=grpc": "true",
		endpoint + "EXPORTER_OTLP_PROTOCOL=http/protobuf":                                    "only over gRPC",
		"TRACES_EXPORTER=zipkin":                "use otlp or none",
		"EXPORTER_OTLP_ENDPOINT=localhost:4317": "is not a URL",
	} {
		env := map[string]string{}
		for setting := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(setting, "=")
			env["OTEL_"+name] = value
		}
		wanted, err := tracesWanted(func(name string) string { return env[name] })
		if want == "true" || want == "false" {
			require.NoError(t, err, variables)
			assert.Equal(t, want, fmt.Sprint(wanted), variables)
		} else {
			assert.ErrorContains(t, err, want, variables)
		}
	}
}
