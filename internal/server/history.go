package server

import (
	"cmp"
	"context"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const defaultHistoryLimit = 20

// GetHistory implements the RPC.
func (s *Server) GetHistory(ctx context.Context, request *pb.GetHistoryRequest) (*pb.GetHistoryResponse, error) {
	history, err := s.store.History(ctx, ringName(request.GetRing()), request.GetBeforeVersion(), uint64(cmp.Or(request.GetLimit(), defaultHistoryLimit)))
	for _, commit := range history.GetCommits() {
		commit.Routine = len(commit.GetRequests()) > 0 && !slices.ContainsFunc(commit.GetRequests(), func(r *pb.CommitRequest) bool {
			return r.GetRoutine() == pb.Routine_ROUTINE_UNSPECIFIED
		})
	}
	return history, err
}

// DiffRing implements the RPC.
func (s *Server) DiffRing(ctx context.Context, request *pb.DiffRingRequest) (*pb.DiffRingResponse, error) {
	listing, err := ring.NewListing(request.MaxRanges, request.GetStartPosition())
	if err != nil {
		return nil, err
	}
	name := ringName(request.GetRing())
	from, err := s.store.Version(ctx, name, request.GetFromVersion())
	if err != nil {
		return nil, err
	}
	var to *ring.Ring
	if request.GetToVersion() == 0 {
		to, _, err = s.store.Read(ctx, name, nil)
	} else {
		to, err = s.store.Version(ctx, name, request.GetToVersion())
	}
	if err != nil {
		return nil, err
	}
	return &pb.DiffRingResponse{From: from.Stamp().Proto(), To: to.Stamp().Proto(), Plan: listing.Plan(from, to)}, nil
}
