package server

import (
	"context"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const movesPageShards = 4096

// ListMoves implements the RPC.
func (s *Server) ListMoves(ctx context.Context, request *pb.ListMovesRequest) (*pb.ListMovesResponse, error) {
	r, _, err := s.store.Read(ctx, ringName(request.GetRing()), &pb.ReadOptions{Linearizable: true})
	if err != nil {
		return nil, err
	}
	if r.Handoff() == nil {
		return nil, ring.NoHandoff(r.Name())
	}
	response := &pb.ListMovesResponse{Progress: r.Progress(request.GetNodeId()), Version: r.Stamp().Version}
	for step := range r.StepsFrom(request.GetStartShard(), request.GetNodeId()) {
		if steps := response.GetSteps(); len(steps) >= movesPageShards && step.GetShard() != steps[len(steps)-1].GetShard() {
			response.NextShard = step.GetShard()
			break
		}
		response.Steps = append(response.Steps, step)
	}
	return response, nil
}

// ConfirmMoves implements the RPC.
func (s *Server) ConfirmMoves(ctx context.Context, request *pb.ConfirmMovesRequest) (*pb.ConfirmMovesResponse, error) {
	change := changeFor(ctx, request.GetMember(), request, func(d *ring.Draft) error { return d.Confirm(request.GetMember(), request.GetReports()) })
	change.Routine = pb.Routine_ROUTINE_STEPS
	result, err := s.commit(ctx, request, change)
	return &pb.ConfirmMovesResponse{Result: result}, err
}

// ClaimShards implements the RPC.
func (s *Server) ClaimShards(ctx context.Context, request *pb.ClaimShardsRequest) (*pb.ClaimShardsResponse, error) {
	change := changeFor(ctx, request.GetMember(), request, func(d *ring.Draft) error { return d.Claim(request.GetMember(), request.GetClaims()) })
	result, err := s.commit(ctx, request, change)
	return &pb.ClaimShardsResponse{Result: result}, err
}

// RecoverRing implements the RPC.
func (s *Server) RecoverRing(ctx context.Context, request *pb.RecoverRingRequest) (*pb.RecoverRingResponse, error) {
	result, err := s.change(ctx, request, alone, func(d *ring.Draft) error { return d.Recover(time.Now(), request.GetOptions().GetForce()) })
	return &pb.RecoverRingResponse{Result: result}, err
}
