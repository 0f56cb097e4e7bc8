package client_test

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
)

func TestNewChecksAddresses(t *testing.T) {
	t.Parallel()
	for _, servers := range []string{"", " , ", "localhost", "localhost:", "http://127.0.0.1:7400", "127.0.0.1:7400,oops"} {
		_, err := client.New(servers)
		require.ErrorContains(t, err, `such as "127.0.0.1:7400"`, servers)
	}
	address := coordinatortest.Embedded(t).Addr
	add(t, newClient(t, " "+address+" , dns:///"+address+","), "a")
}

func TestOperatorCalls(t *testing.T) {
	t.Parallel()
	c, ctx := newClient(t, coordinatortest.Embedded(t).Addr), bounded(t)
	apply(t, c, "r", &pb.Settings{Scheme: "vnodes"}, 0)
	node := client.Node{ID: "a", Address: "a:1", Weight: 2.5, Zone: "z", Rack: "r", Tokens: []uint64{4, 9}, HashName: "h"}
	result, err := c.AddNode(ctx, "r", node, client.DryRun())
	require.NoError(t, err)
	assert.Empty(t, watch(t, c, "r").Snapshot().Nodes())
	_, err = c.AddNode(ctx, "r", node, client.IfVersion(result.GetPreviousVersion()))
	require.NoError(t, err)
	assert.Equal(t, []*client.Node{&node}, watch(t, c, "r").Snapshot().Nodes())

	_, err = c.AddNode(ctx, "r", client.Node{ID: "b"}, client.IfVersion(result.GetPreviousVersion()))
	require.ErrorIs(t, err, client.ErrVersionMismatch)
	_, err = c.AddNode(ctx, "r", client.Node{ID: "a"})
	require.ErrorIs(t, err, client.ErrAlreadyExists)
	_, err = c.AddNode(ctx, "r", client.Node{ID: "b", Weight: -1})
	assert.Equal(t, pb.Reason_REASON_INVALID, client.ReasonOf(err))
	_, err = c.RemoveNode(ctx, "r", "b")
	require.ErrorIs(t, err, client.ErrNodeNotFound)
	require.NotErrorIs(t, err, client.ErrRingNotFound)
	assert.Equal(t, codes.NotFound, status.Code(err))
	assert.NotContains(t, err.Error(), "rpc error")
	_, err = c.RemoveNode(ctx, "r", "a")
	require.ErrorIs(t, err, client.ErrNeedsForce)
	_, err = c.RemoveNode(ctx, "r", "a", client.Force())
	require.NoError(t, err)
}

func TestEveryChangeGetsARequestID(t *testing.T) {
	t.Parallel()
	var sent []string
	record := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if change, ok := request.(interface{ GetOptions() *pb.ChangeOptions }); ok {
			sent = append(sent, change.GetOptions().GetRequestId())
		}
		return invoke(ctx, method, request, reply, conn, options...)
	}
	api := newClient(t, coordinatortest.Embedded(t).Addr, client.WithDialOptions(grpc.WithUnaryInterceptor(record))).API()
	ctx, request := bounded(t), &pb.CreateRingRequest{Ring: "r", Options: &pb.ChangeOptions{DryRun: true}}
	original := proto.Clone(request)
	// Refusals do not matter here.
	_, _ = api.CreateRing(ctx, request)
	_, _ = api.CreateRing(ctx, request)
	_, _ = api.AddNode(ctx, &pb.AddNodeRequest{})
	_, _ = api.RemoveNode(ctx, &pb.RemoveNodeRequest{})
	_, _ = api.UpdateNode(ctx, &pb.UpdateNodeRequest{})
	_, _ = api.ReplaceNode(ctx, &pb.ReplaceNodeRequest{})
	_, _ = api.ApplyRing(ctx, &pb.ApplyRingRequest{})
	_, _ = api.DeleteRing(ctx, nil)
	assert.True(t, proto.Equal(original, request))
	require.GreaterOrEqual(t, len(sent), 8)
	for _, id := range sent {
		parsed, err := uuid.Parse(id)
		require.NoError(t, err)
		assert.EqualValues(t, 7, parsed.Version())
	}
	assert.NotEqual(t, sent[0], sent[1])

	_, _ = api.AddNode(ctx, &pb.AddNodeRequest{Options: &pb.ChangeOptions{RequestId: "mine"}})
	assert.Equal(t, "mine", sent[len(sent)-1])
}

func TestRetryAfterALostReplyHasOneEffect(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	c, other := cluster.client(), cluster.direct(0)
	add(t, c, "a", "b")
	r := watch(t, other, "")

	cluster.fronts[0].DropReplies()
	var call errgroup.Group
	var result *pb.ChangeResult
	call.Go(func() (err error) {
		result, err = c.AddNode(bounded(t), "", client.Node{ID: "c"})
		return err
	})
	converges(t, r, "a", "b", "c")
	removal, err := other.RemoveNode(t.Context(), "", "c")
	require.NoError(t, err)
	cluster.fronts[0].Reset()

	require.NoError(t, call.Wait())
	assert.True(t, result.GetReplayed())
	assert.Equal(t, removal.GetStamp().GetVersion(), watch(t, other, "").Version())
}

func TestCallsAndStreamsLeaveASilentCoordinator(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 2)
	add(t, cluster.direct(0), "a")
	// Both clients get their connection to the first coordinator.
	cluster.cut(1)
	caller, streamer := cluster.client(), cluster.client()
	add(t, caller, "b")
	add(t, streamer, "c")
	cluster.mend(1)
	cluster.fronts[0].Silence()

	add(t, caller, "d")
	stream, err := streamer.API().WatchRing(bounded(t), &pb.WatchRingRequest{})
	require.NoError(t, err)
	_, err = stream.Recv()
	require.NoError(t, err)
}

// strandedClient prefers a coordinator that has just lost etcd, and knows one that has not.
func strandedClient(t *testing.T) *client.Client {
	cluster := newCluster(t, 2)
	cluster.cut(1)
	c := cluster.client()
	add(t, c, "a")
	cluster.mend(1)
	cluster.uplinks[0].Retarget("")
	return c
}

func TestCallsPassOverACoordinatorWithoutItsStore(t *testing.T) {
	t.Parallel()
	add(t, strandedClient(t), "b")
}

func TestHastyCallsFindAWorkingCoordinator(t *testing.T) {
	t.Parallel()
	getThrough := func(t *testing.T, c *client.Client) {
		require.Eventually(t, func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			_, err := c.API().GetRing(ctx, &pb.GetRingRequest{Read: &pb.ReadOptions{Linearizable: true}})
			return err == nil
		}, patience, time.Second)
	}
	t.Run("past a dead connection", func(t *testing.T) {
		t.Parallel()
		c, kill := mortalClient(t, coordinatortest.Embedded(t).Addr)
		add(t, c, "a")
		kill()
		getThrough(t, c)
	})
	t.Run("past a coordinator without its store", func(t *testing.T) {
		t.Parallel()
		getThrough(t, strandedClient(t))
	})
}

func TestRollingRestartFailsNoCall(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 3)
	c := cluster.client()
	apply(t, c, "", &pb.Settings{Shards: new(uint32(256))}, 1)
	r := watch(t, c, "")

	var calls errgroup.Group
	var done atomic.Bool
	var begun, added atomic.Int64
	defer done.Store(true)
	for range 3 {
		calls.Go(func() error {
			for !done.Load() {
				if _, err := c.AddNode(t.Context(), "", client.Node{ID: strconv.FormatInt(begun.Add(1), 10)}); err != nil {
					return err
				}
				added.Add(1)
			}
			return nil
		})
	}
	progress := func() {
		goal := added.Load() + 5
		eventually(t, func(t *assert.CollectT) { assert.GreaterOrEqual(t, added.Load(), goal) })
	}
	for i := range cluster.coordinators {
		progress()
		cluster.stop(i)
		progress()
		// A command that starts just now must get through as well.
		_, err := cluster.client().API().GetRing(t.Context(), &pb.GetRingRequest{})
		require.NoError(t, err)
		cluster.start(i)
	}
	done.Store(true)
	require.NoError(t, calls.Wait())
	eventually(t, func(t *assert.CollectT) { assert.Len(t, r.Snapshot().Nodes(), int(added.Load())+1) })
}

func TestGivesUpSoonWhenNothingEverAnswered(t *testing.T) {
	t.Parallel()
	dead, silent := deadAddress(t), nettest.Listen(t)
	defer func() { assert.NoError(t, silent.Close()) }()
	began := time.Now()
	_, err := newClient(t, dead+","+silent.Addr().String()).AddNode(bounded(t), "", client.Node{ID: "a"})
	assert.Less(t, time.Since(began), 10*time.Second)
	require.ErrorIs(t, err, client.ErrUnavailable)
	require.NotErrorIs(t, err, context.Canceled)
	assert.Equal(t, codes.Unavailable, status.Code(err))
	assert.Equal(t, pb.Reason_REASON_UNAVAILABLE, client.ReasonOf(err))
	require.ErrorContains(t, err, dead+": ")
	require.ErrorContains(t, err, silent.Addr().String()+": no answer")
}

func TestRetriesUntilTheDeadlineOnceConnected(t *testing.T) {
	t.Parallel()
	front := nettest.NewProxy(t, coordinatortest.Embedded(t).Addr)
	c := newClient(t, front.Addr)
	add(t, c, "a")
	front.Retarget("")
	ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
	defer cancel()
	_, err := c.AddNode(ctx, "", client.Node{ID: "b"})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorIs(t, err, client.ErrUnavailable)
	assert.Equal(t, codes.DeadlineExceeded, status.Code(err))
	require.ErrorContains(t, err, front.Addr)
}
