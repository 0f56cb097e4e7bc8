package server_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	testpb "google.golang.org/grpc/interop/grpc_testing"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/grpcring"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/member"
)

const fleetSize = 4

// fleet is members that serve and meter gRPC calls, and a caller that reaches them by the ring.
type fleet struct {
	t      *testing.T
	ring   *client.Ring
	caller testpb.TestServiceClient
	// steps has each step of handoff that was done, as "prepare ID SHARD".
	steps sync.Map
}

func startFleet(t *testing.T, c *coordinatortest.Coordinator, settings *pb.Settings, log *slog.Logger) *fleet {
	t.Helper()
	apply(t, c, settings, 0)
	rings := coordinatortest.Client(t, c.Addr, client.WithLogger(log))
	f := &fleet{t: t}
	for i := range fleetSize {
		n := &fleetNode{id: fmt.Sprint("m", i), fleet: f, guarded: settings.GetHandoff()}
		n.start(rings, log)
	}
	require.Eventually(t, func() bool {
		progress := describe(t, c).GetProgress()
		return progress.GetMovesLeft()+progress.GetStepsPending() == 0
	}, patience, tick)
	var err error
	f.ring, err = rings.Watch(t.Context(), "")
	require.NoError(t, err)
	require.NoError(t, f.ring.WaitForVersion(t.Context(), describe(t, c).GetVersion()))
	f.steps.Clear()
	conn, err := grpcring.NewClient(rings, "default", grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	f.caller = testpb.NewTestServiceClient(conn)
	return f
}

// skewedKeys is a turn of traffic in which the keys of one node come three times each.
func (f *fleet) skewedKeys() (keys []string) {
	planned := tally{}
	for i := range 400 {
		key := fmt.Sprint(keyPrefix, i)
		node, err := f.ring.Lookup(key)
		require.NoError(f.t, err)
		times := 1
		if node.ID == "m0" {
			times = 3
		}
		planned[node.ID] += times
		keys = append(keys, slices.Repeat([]string{key}, times)...)
	}
	require.Greater(f.t, busiest(planned), 1.7)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys
}

// tally counts calls by the node that answered.
type tally map[string]int

// busiest is the ratio of the busiest node's calls to the mean.
func busiest(served tally) float64 {
	total := 0
	for _, calls := range served {
		total += calls
	}
	return float64(slices.Max(slices.Collect(maps.Values(served)))*fleetSize) / float64(total)
}

// send makes one call for each key, and none may fail.
func (f *fleet) send(keys []string) tally {
	f.t.Helper()
	served := tally{}
	for _, key := range keys {
		ctx := grpcring.WithAnyReader(grpcring.WithKey(f.t.Context(), key))
		reply, err := f.caller.UnaryCall(ctx, &testpb.SimpleRequest{Payload: &testpb.Payload{Body: []byte(key)}})
		require.NoError(f.t, err)
		served[reply.GetServerId()]++
	}
	return served
}

func (f *fleet) sendUntil(keys []string, goal string, reached func(tally) bool) {
	f.t.Helper()
	start := time.Now()
	for served := f.send(keys); !reached(served); served = f.send(keys) {
		require.Less(f.t, time.Since(start), 2*patience, "waiting until %s; calls are %v", goal, served)
	}
	f.t.Logf("%s after %v", goal, time.Since(start))
}

type fleetNode struct {
	testpb.UnimplementedTestServiceServer
	id      string
	fleet   *fleet
	guarded bool
	member  *member.Member
	meter   *member.Meter
}

func (n *fleetNode) start(rings *client.Client, log *slog.Logger) {
	t := n.fleet.t
	listener := nettest.Listen(t)
	options := []member.Option{member.WithLease(time.Minute), member.WithLogger(log)}
	if n.guarded {
		options = append(options, member.WithHandler(n))
	}
	var err error
	n.member, err = member.Join(t.Context(), rings, "", client.Node{ID: n.id, Address: listener.Addr().String()}, options...)
	require.NoError(t, err)
	// The test's context has ended by then, so this only ends the member's goroutines.
	t.Cleanup(func() { _ = n.member.Stop(t.Context()) })
	n.meter, err = n.member.Meter(t.Context())
	require.NoError(t, err)
	server := grpc.NewServer()
	testpb.RegisterTestServiceServer(server, n)
	go func() { _ = server.Serve(listener) }() // calls show whether it serves
	t.Cleanup(server.Stop)
}

func (n *fleetNode) UnaryCall(ctx context.Context, request *testpb.SimpleRequest) (_ *testpb.SimpleResponse, err error) {
	key := string(request.GetPayload().GetBody())
	if n.guarded {
		call, refusal := n.member.EnterPrimary(ctx, key)
		if refusal != nil {
			return nil, refusal
		}
		defer func() { err = call.Exit() }()
	}
	n.meter.Record(key)
	return &testpb.SimpleResponse{ServerId: n.id}, nil
}

func (n *fleetNode) Prepare(_ context.Context, s []member.Shard) error { return n.note("prepare", s) }
func (n *fleetNode) Release(_ context.Context, s []member.Shard) error { return n.note("release", s) }
func (n *fleetNode) Acquire(_ context.Context, s []member.Shard) error { return n.note("acquire", s) }
func (n *fleetNode) Drop(_ context.Context, s []member.Shard) error    { return n.note("drop", s) }

func (n *fleetNode) note(step string, shards []member.Shard) error {
	for _, shard := range shards {
		n.fleet.steps.Store(fmt.Sprint(step, " ", n.id, " ", shard.Number), true)
	}
	return nil
}
