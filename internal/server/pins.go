package server

import (
	"context"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// AddPin implements the RPC.
func (s *Server) AddPin(ctx context.Context, request *pb.AddPinRequest) (*pb.AddPinResponse, error) {
	result, err := s.change(ctx, request, shared, func(d *ring.Draft) error { return d.AddPin(request.GetTarget(), request.GetNodeIds()) })
	return &pb.AddPinResponse{Result: result}, err
}

// RemovePin implements the RPC.
func (s *Server) RemovePin(ctx context.Context, request *pb.RemovePinRequest) (*pb.RemovePinResponse, error) {
	result, err := s.change(ctx, request, shared, func(d *ring.Draft) error { return d.RemovePin(request.GetTarget()) })
	return &pb.RemovePinResponse{Result: result}, err
}
