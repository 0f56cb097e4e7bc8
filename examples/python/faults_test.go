package python

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/nettest"
)

// puppet is a coordinator whose streams a test fills, with faults that a real one does not make.
type puppet struct {
	pb.UnimplementedCoordinatorServiceServer
	addr  string
	calls chan<- call
}

type call struct {
	grpc.ServerStreamingServer[pb.WatchRingResponse]
	request *pb.WatchRingRequest
	server  string
}

func (p *puppet) WatchRing(request *pb.WatchRingRequest, stream grpc.ServerStreamingServer[pb.WatchRingResponse]) error {
	select {
	case p.calls <- call{stream, request, p.addr}:
	case <-stream.Context().Done():
	}
	<-stream.Context().Done()
	return nil
}

func startPuppet(t *testing.T, calls chan<- call) string {
	t.Helper()
	listener := nettest.Listen(t)
	server := grpc.NewServer()
	pb.RegisterCoordinatorServiceServer(server, &puppet{addr: listener.Addr().String(), calls: calls})
	go func() { _ = server.Serve(listener) }() // ends with Stop
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func heartbeat(stale bool) *pb.WatchRingResponse {
	return &pb.WatchRingResponse{Update: &pb.WatchRingResponse_Heartbeat{Heartbeat: &pb.Heartbeat{Stale: stale}}}
}

func TestLeavesAFaultyCoordinator(t *testing.T) {
	t.Parallel()
	env := generateStubs(t)
	stream, err := serveRing(t).API.WatchRing(t.Context(), &pb.WatchRingRequest{})
	require.NoError(t, err)
	good, err := stream.Recv()
	require.NoError(t, err)
	stamp := good.GetSnapshot().GetPart().GetStamp()
	later := func(spoil func(*pb.Snapshot)) *pb.WatchRingResponse {
		update := proto.CloneOf(good)
		update.GetSnapshot().GetPart().GetStamp().Version++
		spoil(update.GetSnapshot().GetPart())
		return update
	}
	delta := func(step uint64, removed ...uint32) *pb.WatchRingResponse {
		next := proto.CloneOf(stamp)
		next.Version += step
		return &pb.WatchRingResponse{Update: &pb.WatchRingResponse_Delta{Delta: &pb.Delta{Stamp: next, RemovedSlots: removed}}}
	}
	unknownField := protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1)

	calls := make(chan call)
	python := startPython(t, env, startPuppet(t, calls), startPuppet(t, calls))
	nextCall := func() call {
		select {
		case c := <-calls:
			return c
		case <-time.After(patience):
			require.FailNow(t, "Python did not call")
			return call{}
		}
	}
	current := nextCall()
	for _, fault := range []struct {
		update *pb.WatchRingResponse
		says   string
		resync bool
	}{
		{delta(1, 0), "does not match its digest", true},
		{heartbeat(true), "lost its store", false},
		{delta(2), "does not follow", true},
		{later(func(s *pb.Snapshot) { s.Table[0][0]++ }), "does not match its digest", true},
		{later(func(s *pb.Snapshot) { s.Stamp.Epoch-- }), "is not later", false},
		{later(func(s *pb.Snapshot) { s.Stamp.StoreId = "other" }), "has store other", false},
		{later(func(s *pb.Snapshot) { s.Settings.Hash = "md5" }), "the hash 'md5'", false},
		{later(func(s *pb.Snapshot) { s.Settings.ProtoReflect().SetUnknown(unknownField) }), "later release", false},
		{nil, "silent for 4 s", false},
	} {
		if fault.update == nil && testing.Short() {
			continue
		}
		require.NoError(t, current.Send(good))
		require.NoError(t, current.Send(heartbeat(false)))
		python.await(t, func(a answer) bool { return a.Error == "" })
		if fault.update != nil {
			require.NoError(t, current.Send(fault.update))
		}
		next := nextCall()
		require.NotEqual(t, current.server, next.server, fault.says)
		require.True(t, proto.Equal(stamp, next.request.GetHave()), fault.says)
		require.Equal(t, fault.resync, next.request.GetSnapshot(), fault.says)
		got := python.ask(t, []string{"k"})
		require.Contains(t, got.Error, fault.says)
		require.Equal(t, []string{"nœud-0@10.0.0.0:80"}, got.Nodes)
		current = next
	}

	// A restored ring is later whatever its version.
	require.NoError(t, current.Send(later(func(s *pb.Snapshot) { s.Stamp.Epoch++; s.Stamp.Version = 0 })))
	python.await(t, func(a answer) bool { return a.Version == 0 })
}
