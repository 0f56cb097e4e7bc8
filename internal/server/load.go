package server

import (
	"cmp"
	"context"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/ring"
)

// These are the default and the most of GetLoadRequest.limit.
const (
	DefaultLoadLimit = 10
	MaxLoadLimit     = 1000
)

var (
	reportLoad = leaderCall[*pb.ReportLoadRequest, pb.ReportLoadResponse]{"take the load report", pb.CoordinatorServiceClient.ReportLoad}
	getLoad    = leaderCall[*pb.GetLoadRequest, pb.GetLoadResponse]{"give the load", pb.CoordinatorServiceClient.GetLoad}
)

// ReportLoad implements the RPC.
func (s *Server) ReportLoad(ctx context.Context, request *pb.ReportLoadRequest) (*pb.ReportLoadResponse, error) {
	return reportLoad.answer(ctx, s, request, &request.Forwarded, func() (*pb.ReportLoadResponse, error) {
		name := ringName(request.GetRing())
		return &pb.ReportLoadResponse{}, s.control.ReportLoad(ctx, name, access.CallerOf(ctx).Actor(name), request)
	})
}

// GetLoad implements the RPC.
func (s *Server) GetLoad(ctx context.Context, request *pb.GetLoadRequest) (*pb.GetLoadResponse, error) {
	limit := cmp.Or(request.GetLimit(), DefaultLoadLimit)
	if limit > MaxLoadLimit {
		return nil, ring.Errorf(pb.Reason_REASON_INVALID, "limit is %d; ask for %d shards and keys at most", limit, MaxLoadLimit)
	}
	return getLoad.answer(ctx, s, request, &request.Forwarded, func() (*pb.GetLoadResponse, error) {
		r, _, err := s.store.Read(ctx, ringName(request.GetRing()), nil)
		if err != nil {
			return nil, err
		}
		load, err := s.control.Load(ctx, r, int(limit))
		return &pb.GetLoadResponse{Load: visibleLoad(ctx, r.Name(), load)}, err
	})
}
