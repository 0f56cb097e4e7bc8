package server

import (
	"context"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// GetRing implements the RPC.
func (s *Server) GetRing(ctx context.Context, request *pb.GetRingRequest) (*pb.GetRingResponse, error) {
	r, age, err := s.store.Read(ctx, ringName(request.GetRing()), request.GetRead())
	if err != nil {
		return nil, err
	}
	return &pb.GetRingResponse{Ring: r.Describe(), Stale: age.Stale()}, nil
}

// ListRings implements the RPC.
func (s *Server) ListRings(ctx context.Context, request *pb.ListRingsRequest) (*pb.ListRingsResponse, error) {
	if request.GetLinearizable() {
		if err := s.store.SyncAll(ctx); err != nil {
			return nil, err
		}
	}
	response := &pb.ListRingsResponse{Stale: s.store.Age().Stale()}
	for _, r := range s.readableRings(ctx) {
		response.Rings = append(response.Rings, r.Summary())
	}
	return response, nil
}
