package server_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/server"
	"github.com/ringward/ringward/internal/store"
)

func exhausted(t *testing.T, err error, reason pb.Reason, naming string) {
	t.Helper()
	require.ErrorContains(t, err, naming)
	assert.Equal(t, codes.ResourceExhausted, status.Code(err))
	assert.Equal(t, reason, ring.ReasonOf(err))
}

func TestRequestSizes(t *testing.T) {
	t.Parallel()
	c, ctx := coordinatortest.Embedded(t), t.Context()
	add(t, c, "a")
	const over = pb.Reason_REASON_LIMIT_REACHED

	for _, options := range [][]grpc.CallOption{nil, {grpc.UseCompressor(gzip.Name)}} {
		_, err := c.API.Lookup(ctx, byKey(strings.Repeat("k", 1<<20)), options...)
		exhausted(t, err, over, "limit of 1 MiB for Lookup")
		_, err = c.API.Lookup(ctx, byKey(strings.Repeat("k", ring.MaxKeyBytes)), options...)
		require.NoError(t, err)
	}
	// Two bytes each on the wire.
	_, err := c.API.ApplyRing(ctx, &pb.ApplyRingRequest{Nodes: slices.Repeat([]*pb.Node{{}}, 700_000)})
	exhausted(t, err, over, "decoded, over the limit of 128 MiB for ApplyRing")
	_, err = c.API.LookupBatch(ctx, &pb.LookupBatchRequest{Keys: slices.Repeat([]*pb.Key{{Kind: &pb.Key_Key{Key: strings.Repeat("k", 41)}}}, 100_000)})
	require.NoError(t, err, "the largest legal batch")

	post := func(path string, body io.Reader) error {
		response, err := http.Post("http://"+c.HTTPAddr+"/v1/rings/default"+path, "application/json", body)
		require.NoError(t, err)
		defer func() { assert.NoError(t, response.Body.Close()) }()
		if response.StatusCode == http.StatusOK {
			return nil
		}
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		var refusal spb.Status
		require.NoError(t, protojson.Unmarshal(text, &refusal))
		return status.ErrorProto(&refusal)
	}
	long := strings.Repeat(" ", 4<<20) + "{}"
	exhausted(t, post("/nodes/add", strings.NewReader(long)), over, "limit of 4 MiB")
	exhausted(t, post("/nodes/add", io.MultiReader(strings.NewReader(long))), over, "limit of 4 MiB")
	require.NoError(t, post("/apply", strings.NewReader(long)))
	exhausted(t, post("/apply", strings.NewReader(`{"nodes":[`+strings.Repeat("{},", 700_000)+"{}]}")), over, "decoded")
	require.NoError(t, post("/lookup-batch", strings.NewReader(`{"text_keys":[`+strings.Repeat(`"\"`+strings.Repeat("{", 60_000)+`",`, 15)+`"k"]}`)),
		"braces inside keys are no messages")

	_, metrics := get(t, c, "/metrics")
	assert.Regexp(t, `grpc_code="ResourceExhausted",grpc_method="Lookup".* 2\n`, metrics)
}

func firstFrame(ctx context.Context, api pb.CoordinatorServiceClient) error {
	stream, err := api.WatchRing(ctx, &pb.WatchRingRequest{Linearizable: true})
	if err == nil {
		_, err = stream.Recv()
	}
	return err
}

func TestStreamLimits(t *testing.T) {
	t.Parallel()
	c := coordinatortest.Start(t, store.Config{DataDir: t.TempDir()}, func(s *server.Server) { s.MaxStreams = 10 })
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	for i := range 5 {
		api := pb.NewCoordinatorServiceClient(coordinatortest.Dial(t, c.Addr))
		require.NoError(t, firstFrame(ctx, api))
		require.NoError(t, firstFrame(ctx, api))
		if i == 0 {
			exhausted(t, firstFrame(ctx, api), pb.Reason_REASON_OVERLOADED, "connection is at its limit of 2 watch streams")
		}
	}
	exhausted(t, firstFrame(ctx, c.API), pb.Reason_REASON_OVERLOADED, "coordinator is at its limit of 10 watch streams")
	code, body := get(t, c, "/v1/rings/default/watch")
	assert.Equal(t, http.StatusTooManyRequests, code, body)
	add(t, c, "a")

	hangUp()
	require.Eventually(t, func() bool { return firstFrame(t.Context(), c.API) == nil }, patience, tick)
}

func TestShutdownDelayFailsReadinessAndGoesOnServing(t *testing.T) {
	t.Parallel()
	c := coordinatortest.Start(t, store.Config{DataDir: t.TempDir()}, func(s *server.Server) { s.ShutdownDelay = 3 * time.Second })
	code, _ := get(t, c, "/readyz")
	require.Equal(t, http.StatusOK, code)
	go c.Stop()
	require.Eventually(t, func() bool {
		code, body := get(t, c, "/readyz")
		return fmt.Sprint(code, body) == "503stopping\n"
	}, patience, tick)
	add(t, c, "a")
	require.NoError(t, firstFrame(t.Context(), c.API))
}
