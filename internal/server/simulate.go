package server

import (
	"context"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/simulate"
)

// Simulate implements the RPC.
func (*Server) Simulate(_ context.Context, request *pb.SimulateRequest) (*pb.SimulateResponse, error) {
	return simulate.Run(request)
}

// GetSimulationOptions implements the RPC.
func (*Server) GetSimulationOptions(context.Context, *pb.GetSimulationOptionsRequest) (*pb.GetSimulationOptionsResponse, error) {
	return simulate.Options()
}
