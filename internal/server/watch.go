package server

import (
	"context"
	"time"

	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/watch"
)

var errStopping = ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "the coordinator is stopping")

// WatchRing implements the RPC.
func (s *Server) WatchRing(request *pb.WatchRingRequest, stream grpc.ServerStreamingServer[pb.WatchRingResponse]) error {
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	defer context.AfterFunc(s.running, func() { cancel(errStopping) })()

	name := ringName(request.GetRing())
	reader := watch.Reader{
		Ring: name, Have: ring.StampOf(request.GetHave()), Snapshot: request.GetSnapshot(), Connection: peerAddress(ctx),
		Send:     func(frame watch.Frame) error { return stream.SendMsg(frame) },
		CaughtUp: s.metrics.notePropagation,
		Heartbeat: func() watch.Frame {
			age := s.store.RingAge(name)
			return watch.HeartbeatFrame(time.Duration(age), age.Stale())
		},
	}
	if request.GetLinearizable() || !s.hasReached(name, reader.Have) {
		if err := s.catchUp(ctx, name, reader.Have); err != nil {
			if !request.GetLinearizable() && reader.Have.StoreID == "" {
				err = s.store.ReferToHolders(err)
			}
			return err
		}
		if err := reader.Have.CheckStore(s.store.ID()); err != nil {
			return err
		}
	}
	s.metrics.watchers.Inc()
	defer s.metrics.watchers.Dec()
	return withContextCode(s.hub.Stream(ctx, reader))
}

// hasReached tells whether memory has a version that a reader holding have can take.
func (s *Server) hasReached(name string, have ring.Stamp) bool {
	r := s.hub.Current(name)
	return r != nil && (have.StoreID == "" || r.Stamp().Covers(have))
}
