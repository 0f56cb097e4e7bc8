package server

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// DefaultMaxStreams is how many watch streams a coordinator serves unless told otherwise.
const DefaultMaxStreams = 50_000

const (
	// One connection may hold one in so many of the streams.
	connectionShare = 5
	// maxHeavyWaiting calls may wait for heavyPatience, which smooths a page's burst of them.
	maxHeavyWaiting, heavyPatience = 64, 2 * time.Second
	// lightDraws in a shuffle shard take about a millisecond; so does reading lightHistory commits.
	lightDraws, lightHistory = 100_000, 100
)

// admissionOptions go after the other interceptors: a caller without access takes no room.
func (s *Server) admissionOptions() []grpc.ServerOption {
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(s.admitHeavy), grpc.ChainStreamInterceptor(s.admitStream)}
}

func (s *Server) admitStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	if info.FullMethod == pb.CoordinatorService_WatchRing_FullMethodName {
		connection := peerAddress(stream.Context())
		if err := s.streams.open(connection, cmp.Or(s.MaxStreams, DefaultMaxStreams)); err != nil {
			return err
		}
		defer s.streams.close(connection)
	}
	return handler(server, stream)
}

// streamCount counts watch streams, in all and by the caller's address and port.
type streamCount struct {
	mu           sync.Mutex
	total        int
	byConnection map[string]int
}

func (c *streamCount) open(connection string, limit int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.total >= limit {
		return ring.Errorf(pb.Reason_REASON_OVERLOADED, "the coordinator is at its limit of %d watch streams; try another, or raise --max-streams", limit)
	}
	if share := max(1, limit/connectionShare); c.byConnection[connection] >= share {
		return ring.Errorf(pb.Reason_REASON_OVERLOADED, "this connection is at its limit of %d watch streams; end some, or use another connection", share)
	}
	if c.byConnection == nil {
		c.byConnection = map[string]int{}
	}
	c.total++
	c.byConnection[connection]++
	return nil
}

func (c *streamCount) close(connection string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total--
	if c.byConnection[connection]--; c.byConnection[connection] == 0 {
		delete(c.byConnection, connection)
	}
}

func (s *Server) admitHeavy(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if isHeavy(request) {
		if err := s.heavy.enter(ctx); err != nil {
			return nil, err
		}
		defer s.heavy.leave()
	}
	return handler(ctx, request)
}

// isHeavy tells whether a call may keep a core busy for long. The store bounds dry runs,
// which would hold a place here while they queue behind their ring's changes.
func isHeavy(request any) bool {
	switch request := request.(type) {
	case *pb.SimulateRequest, *pb.GetLayoutRequest, *pb.DiffRingRequest:
		return true
	case *pb.GetHistoryRequest:
		return request.GetLimit() > lightHistory
	case *pb.LookupBatchRequest:
		return uint64(len(request.GetKeys())+len(request.GetTextKeys()))*uint64(request.GetShuffleShard().GetSize()) > lightDraws
	default:
		return false
	}
}

// rebuild gives an earlier version, which is heavy work.
func (s *Server) rebuild(ctx context.Context, name string, version uint64) (*ring.Ring, error) {
	if err := s.heavy.enter(ctx); err != nil {
		return nil, err
	}
	defer s.heavy.leave()
	return s.store.Version(ctx, name, version)
}

// heavyWork leaves half of the cores to lookups, renewals and commits.
type heavyWork struct {
	running chan struct{}
	waiting atomic.Int64
}

func newHeavyWork() *heavyWork {
	return &heavyWork{running: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))}
}

func (h *heavyWork) enter(ctx context.Context) error {
	defer h.waiting.Add(-1)
	if h.waiting.Add(1) <= maxHeavyWaiting {
		select {
		case h.running <- struct{}{}:
			return nil
		case <-ctx.Done():
			return withContextCode(ctx.Err())
		case <-time.After(heavyPatience):
		}
	}
	return ring.Errorf(pb.Reason_REASON_OVERLOADED,
		"the coordinator is at its limit of heavy calls (simulations, layouts, diffs, long histories, shuffle batches), %d at once; try again shortly", cap(h.running))
}

func (h *heavyWork) leave() { <-h.running }
