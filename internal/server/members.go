package server

import (
	"context"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
)

var renewLease = leaderCall[*pb.RenewLeaseRequest, pb.RenewLeaseResponse]{"renew the lease", pb.CoordinatorServiceClient.RenewLease}

// RegisterMember implements the RPC.
func (s *Server) RegisterMember(ctx context.Context, request *pb.RegisterMemberRequest) (*pb.RegisterMemberResponse, error) {
	change := changeFor(ctx, request.GetMember(), request, func(d *ring.Draft) error { return d.RegisterAs(access.CallerOf(ctx).Identity, request) })
	change.Member = request.GetMember()
	result, err := s.commit(ctx, request, change)
	return &pb.RegisterMemberResponse{Result: forMember(result)}, err
}

// DeregisterMember implements the RPC.
func (s *Server) DeregisterMember(ctx context.Context, request *pb.DeregisterMemberRequest) (*pb.DeregisterMemberResponse, error) {
	change := changeFor(ctx, request.GetMember(), request, func(d *ring.Draft) error { return d.Deregister(request.GetMember(), request.GetKeepPlace()) })
	change.Member, change.Leaving = request.GetMember(), true
	result, err := s.commit(ctx, request, change)
	return &pb.DeregisterMemberResponse{Result: forMember(result)}, err
}

// forMember leaves the plan to dry runs. A plan can name every node, so the replies
// to a fleet that starts or stops would grow with the square of its size.
func forMember(result *pb.ChangeResult) *pb.ChangeResult {
	if result != nil && !result.GetDryRun() {
		result.Plan = nil
	}
	return result
}

// RenewLease implements the RPC.
func (s *Server) RenewLease(ctx context.Context, request *pb.RenewLeaseRequest) (*pb.RenewLeaseResponse, error) {
	name, have := ringName(request.GetRing()), ring.StampOf(request.GetHave())
	// A member that is ahead of the store has outlived a restore, which must end its lease.
	if have.StoreID != "" && !s.hasReached(name, have) {
		if err := s.catchUp(ctx, name, have); err != nil {
			return nil, err
		}
	}
	return renewLease.answer(ctx, s, request, &request.Forwarded, func() (*pb.RenewLeaseResponse, error) {
		ready, err := s.control.Renew(ctx, name, access.CallerOf(ctx).Actor(name), request.GetMember(), have)
		if err == nil {
			s.own(ctx, name, request.GetMember().GetId())
		}
		return &pb.RenewLeaseResponse{Ready: ready}, err
	})
}

// ownTimeout keeps a slow store from delaying a renewal that has succeeded.
const ownTimeout = 500 * time.Millisecond

// own gives a member with no owner, such as one from before access control, to the caller that renews its lease.
func (s *Server) own(ctx context.Context, name, id string) {
	actor := access.CallerOf(ctx).Actor(name)
	if actor.Identity == "" {
		return
	}
	if r := s.hub.Current(name); r == nil || !r.Unowned(id) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, ownTimeout)
	defer cancel()
	// If this fails, the next renewal tries again.
	_, _ = s.store.Update(ctx, store.Change{Ring: name, Principal: actor.Identity, ByMember: true, Edit: func(d *ring.Draft) error { return d.Own(actor, id) }})
}
