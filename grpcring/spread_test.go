package grpcring_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	testpb "google.golang.org/grpc/interop/grpc_testing"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/grpcring"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/hotkeytest"
	"github.com/ringward/ringward/internal/store"
)

func (c caller) shares(ctx context.Context, t *testing.T, calls int) map[string]float64 {
	t.Helper()
	shares := map[string]float64{}
	for range calls {
		id, err := c.ask(ctx)
		require.NoError(t, err)
		shares[id] += 1 / float64(calls)
	}
	return shares
}

func TestAnyReaderSpreadsOverTheReadersThatCanBeReached(t *testing.T) {
	t.Parallel()
	config := store.Config{DataDir: t.TempDir()}
	request := &pb.ApplyRingRequest{Ring: ringName, Nodes: nodes("a", "b", "c", "d", "e"), Settings: &pb.Settings{Replicas: new(uint32(4))}}
	request.Pins = &pb.Pins{Pins: []*pb.Pin{{Key: "hot", NodeIds: []string{"a", "b", "c", "d"}}}}
	require.NoError(t, hotkeytest.Seed(t.Context(), config, request, map[string][]string{"hot": {"b", "c", "d"}}))
	c := clusterOn(t, coordinatortest.Start(t, config), nil, request.GetNodes()...)
	c.kill(c.startAll()["b"])
	read := grpcring.WithAnyReader(grpcring.WithKey(c.ctx, "hot"))

	via := c.connect()
	assert.InDeltaMapValues(t, map[string]float64{"a": 1. / 3, "c": 1. / 3, "d": 1. / 3}, via.shares(read, t, 900), 0.1)
	assert.InDeltaMapValues(t, map[string]float64{"a": 1}, via.shares(grpcring.WithKey(c.ctx, "hot"), t, 20), 1e-9)
	assert.InDeltaMapValues(t, map[string]float64{"e": 1}, via.shares(grpcring.WithKey(read, c.keyOf("e")), t, 20), 1e-9)
}

// hold opens streams, and gives the nodes that took them, in order.
func (c caller) hold(ctx context.Context, t *testing.T, count int) (ids string) {
	t.Helper()
	for range count {
		stream, err := c.FullDuplexCall(ctx)
		require.NoError(t, err)
		ids += askStream(t, stream)
	}
	return ids
}

func TestBoundedLoadsCountCallsUntilTheyEnd(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil, nodes("a", "b", "c")...)
	c.startAll()
	key := c.keyOf("a", "b", "c")
	via, keyed := c.connect(grpcring.BoundedLoads(1.125)), grpcring.WithKey(c.ctx, key)
	for range 5 {
		c.expect(via, key, "a")
		_, err := via.EmptyCall(keyed, &testpb.Empty{})
		require.Error(t, err, "the backend lacks this method")
	}
	held, release := context.WithCancel(keyed)
	defer release()
	assert.Equal(t, "ababcabc", via.hold(held, t, 8))
	assert.Equal(t, "a", via.hold(held, t, 1))
	c.expect(via, key, "b")

	// The counts outlive the versions.
	c.update(&pb.UpdateNodeRequest{Id: "b", Drained: new(true)})
	c.expectSoon(via, key, "a")
	assert.Equal(t, "aaa", via.hold(held, t, 3))
	c.update(&pb.UpdateNodeRequest{Id: "b", Drained: new(false)})
	c.expectSoon(via, key, "b")
	release()
	c.expectSoon(via, key, "a")
}

func TestBoundedLoadsPassOverNodesThatCannotBeReached(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil, nodes("a", "b", "c")...)
	c.start("a")
	c.start("c")
	held, release := context.WithCancel(grpcring.WithKey(c.ctx, c.keyOf("a", "b", "c")))
	defer release()
	// Only b has room for the fifth, which a then takes beyond its bound.
	assert.Equal(t, "acaca", c.connect(grpcring.BoundedLoads(1.125)).hold(held, t, 5))
}

func TestBoundedLoadsRefusals(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	keyed := grpcring.WithKey(c.ctx, "k")
	_, err := grpcring.NewClient(c.client, ringName, plainText, grpcring.BoundedLoads(math.NaN()))
	require.ErrorContains(t, err, "above 1")
	conn, err := grpc.NewClient("ringward:///"+ringName, grpcring.DialOptions(c.client, plainText, grpcring.BoundedLoads(1))...)
	require.NoError(t, err)
	defer func() { assert.NoError(t, conn.Close()) }()
	_, err = caller{testpb.NewTestServiceClient(conn), conn}.ask(keyed)
	require.ErrorContains(t, err, "above 1")

	via := c.connect(grpcring.BoundedLoads(2))
	_, err = via.ask(keyed)
	require.ErrorContains(t, err, "is empty")
	_, err = c.client.API().ApplyRing(c.ctx, &pb.ApplyRingRequest{Ring: ringName, Settings: &pb.Settings{Handoff: new(true)}})
	require.NoError(t, err)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		_, err := via.ask(keyed, grpc.WaitForReady(true))
		assert.ErrorContains(t, err, "cannot be used with handoff")
	}, patience, poll)
}
