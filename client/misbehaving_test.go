package client_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/ring"
)

type (
	update = *pb.WatchRingResponse
	script = func(*pb.WatchRingRequest) []update
)

// fake does what no real coordinator can be made to do.
type fake struct {
	pb.UnimplementedCoordinatorServiceServer
	// script gives a stream's messages, after which it stays open and silent.
	script  script
	getRing func(context.Context) (*pb.GetRingResponse, error)
	calls   atomic.Int32
}

func (f *fake) client(t *testing.T) *client.Client {
	server, listener := grpc.NewServer(), nettest.Listen(t)
	pb.RegisterCoordinatorServiceServer(server, f)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return newClient(t, listener.Addr().String())
}

func (f *fake) WatchRing(request *pb.WatchRingRequest, stream grpc.ServerStreamingServer[pb.WatchRingResponse]) error {
	f.calls.Add(1)
	for _, message := range f.script(request) {
		if err := stream.Send(message); err != nil {
			return err
		}
	}
	<-stream.Context().Done()
	return nil
}

func (f *fake) GetRing(ctx context.Context, _ *pb.GetRingRequest) (*pb.GetRingResponse, error) {
	f.calls.Add(1)
	return f.getRing(ctx)
}

// grown is base, which may be nil, with one more node.
func grown(t *testing.T, base *ring.Ring, stamp ring.Stamp, id string) *ring.Ring {
	draft := ring.NewDraft("default", base)
	require.NoError(t, draft.AddNode(&pb.Node{Id: id}))
	return draft.Build(stamp)
}

func at(epoch, version uint64) ring.Stamp {
	return ring.Stamp{StoreID: "store", Epoch: epoch, Version: version}
}

func snapshot(r *ring.Ring, edits ...func(*pb.SnapshotPart)) update {
	part := &pb.SnapshotPart{Part: &pb.Snapshot{}, Last: true}
	for _, piece := range r.Snapshot() {
		proto.Merge(part.Part, piece)
	}
	for _, edit := range edits {
		edit(part)
	}
	return &pb.WatchRingResponse{Update: &pb.WatchRingResponse_Snapshot{Snapshot: part}}
}

func delta(d *pb.Delta) update {
	return &pb.WatchRingResponse{Update: &pb.WatchRingResponse_Delta{Delta: d}}
}

var heartbeat = &pb.WatchRingResponse{Update: &pb.WatchRingResponse_Heartbeat{Heartbeat: &pb.Heartbeat{}}}

// thenAlways serves good to a new client, and bad from then on.
func thenAlways(good *ring.Ring, bad ...update) script {
	return func(request *pb.WatchRingRequest) []update {
		if request.GetHave() == nil {
			return append([]update{snapshot(good), heartbeat}, bad...)
		}
		return bad
	}
}

func TestResynchronisesAfterABadDelta(t *testing.T) {
	t.Parallel()
	first := grown(t, nil, at(1, 1), "a")
	second := grown(t, first, at(1, 2), "b")
	for name, spoil := range map[string]func(*pb.Delta){
		"wrong digest":    func(d *pb.Delta) { d.CellSlots[0] = 0 },
		"skipped version": func(d *pb.Delta) { d.Stamp.Version++ },
		"no such cell":    func(d *pb.Delta) { d.CellGaps[0] = 1 << 30 },
	} {
		t.Run(name, func(t *testing.T) {
			bad := second.DeltaFrom(first)
			spoil(bad)
			f := &fake{script: func(request *pb.WatchRingRequest) []update {
				if request.GetSnapshot() {
					return []update{snapshot(second), heartbeat}
				}
				return thenAlways(first, delta(bad))(request)
			}}
			r := watch(t, f.client(t), "")
			converges(t, r, "a", "b")
			assert.Equal(t, second.Stamp().Digest, r.Snapshot().Digest())
		})
	}
}

func TestKeepsItsRingAgainstAnUnusableUpdate(t *testing.T) {
	t.Parallel()
	good := grown(t, nil, at(5, 5), "a")
	next := grown(t, good, at(5, 6), "b")
	newField := protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 1)
	const behind, corrupt, unsupported = pb.Reason_REASON_UNAVAILABLE, pb.Reason_REASON_CORRUPT, pb.Reason_REASON_UNSUPPORTED
	for name, test := range map[string]struct {
		bad  update
		want pb.Reason
	}{
		"lagging":            {snapshot(grown(t, nil, at(5, 4), "b")), behind},
		"sideways":           {snapshot(grown(t, nil, at(5, 5), "b")), behind},
		"lower epoch":        {snapshot(grown(t, nil, at(4, 9), "b")), behind},
		"another store":      {snapshot(grown(t, nil, ring.Stamp{StoreID: "other", Epoch: 9, Version: 9}, "b")), pb.Reason_REASON_WRONG_STORE},
		"another ring":       {snapshot(next, func(p *pb.SnapshotPart) { p.Part.Name = "other" }), corrupt},
		"wrong digest":       {snapshot(next, func(p *pb.SnapshotPart) { p.Part.Entries[0].Node.Id = "x" }), corrupt},
		"cut short":          {snapshot(next, func(p *pb.SnapshotPart) { p.Last = false }), corrupt},
		"unknown scheme":     {snapshot(next, func(p *pb.SnapshotPart) { p.Part.Settings.Scheme = "future" }), unsupported},
		"unknown setting":    {snapshot(next, func(p *pb.SnapshotPart) { p.Part.Settings.ProtoReflect().SetUnknown(newField) }), unsupported},
		"unknown node state": {snapshot(next, func(p *pb.SnapshotPart) { p.Part.Entries[0].Node.State = 99 }), unsupported},
		"unknown update":     {&pb.WatchRingResponse{}, unsupported},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := &fake{script: thenAlways(good, test.bad, heartbeat)}
			began := time.Now()
			r := watch(t, f.client(t), "")
			eventually(t, func(t *assert.CollectT) {
				assert.GreaterOrEqual(t, f.calls.Load(), int32(4))
				assert.Equal(t, test.want, client.ReasonOf(r.Status().Err))
			})
			assert.Greater(t, time.Since(began), 600*time.Millisecond, "the pauses between downloads must grow")
			assert.Equal(t, good.Stamp().Digest, r.Snapshot().Digest())
		})
	}
}

func TestWatchOfAnUnknownSchemeFails(t *testing.T) {
	t.Parallel()
	future := snapshot(grown(t, nil, at(1, 1), "a"), func(p *pb.SnapshotPart) { p.Part.Settings.Scheme = "future" })
	f := &fake{script: func(*pb.WatchRingRequest) []update { return []update{future, heartbeat} }}
	_, err := f.client(t).Watch(bounded(t), "")
	require.ErrorIs(t, err, client.ErrUnsupported)
	require.NotErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorContains(t, err, `"future"`)
}

func TestLeavesASilentStreamOnALiveConnection(t *testing.T) {
	t.Parallel()
	first := grown(t, nil, at(1, 1), "a")
	second := grown(t, first, at(1, 2), "b")
	f := &fake{script: func(request *pb.WatchRingRequest) []update {
		if ring.StampOf(request.GetHave()) == first.Stamp() && !request.GetSnapshot() {
			return []update{delta(second.DeltaFrom(first)), heartbeat}
		}
		return thenAlways(first)(request)
	}}
	converges(t, watch(t, f.client(t), ""), "a", "b")
}

func TestSlowCallWithALargeReplySucceeds(t *testing.T) {
	t.Parallel()
	f := &fake{getRing: func(ctx context.Context) (*pb.GetRingResponse, error) {
		select {
		case <-time.After(10 * time.Second):
			return &pb.GetRingResponse{Ring: &pb.Ring{Name: strings.Repeat("n", 5<<20)}}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}
	_, err := f.client(t).API().GetRing(context.WithoutCancel(t.Context()), &pb.GetRingRequest{})
	require.NoError(t, err)
	assert.EqualValues(t, 1, f.calls.Load())
}

func TestEndOfTheContextDoesNotHideTheCause(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(bounded(t))
	defer cancel()
	f := &fake{}
	f.getRing = func(call context.Context) (*pb.GetRingResponse, error) {
		if f.calls.Load() > 1 {
			cancel()
			<-call.Done()
		}
		return nil, status.Error(codes.Unavailable, "etcd has no leader")
	}
	_, err := f.client(t).API().GetRing(ctx, &pb.GetRingRequest{})
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, "etcd has no leader")
}
