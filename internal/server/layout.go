package server

import (
	"context"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// GetLayout implements the RPC.
func (s *Server) GetLayout(ctx context.Context, request *pb.GetLayoutRequest) (*pb.GetLayoutResponse, error) {
	r, _, err := s.store.Read(ctx, ringName(request.GetRing()), nil)
	if err != nil {
		return nil, err
	}
	return r.Layout(request)
}
