package server

import (
	"context"
	"time"

	"github.com/zeebo/xxh3"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
)

// changeRequest is what every changing call's request has.
type changeRequest interface {
	proto.Message
	GetRing() string
	GetOptions() *pb.ChangeOptions
}

// Whether a change may share its commit with others.
const (
	shared = false
	alone  = true
)

// change makes an operator's change.
func (s *Server) change(ctx context.Context, request changeRequest, isAlone bool, edit func(*ring.Draft) error) (*pb.ChangeResult, error) {
	change := changeOf(ctx, request, edit)
	change.Alone = isAlone
	return s.commit(ctx, request, change)
}

func changeOf(ctx context.Context, request changeRequest, edit func(*ring.Draft) error) store.Change {
	name := ringName(request.GetRing())
	return store.Change{
		Ring: name, Options: request.GetOptions(), Principal: access.CallerOf(ctx).Actor(name).Identity, Peer: peerAddress(ctx), Edit: edit,
		Fingerprint: xxh3.HashString(kindOf(request)) ^ xxh3.Hash(ring.Encode(request)),
	}
}

// changeFor is changeOf for a caller that speaks for a node, which must not be another's.
func changeFor(ctx context.Context, member *pb.MemberRef, request changeRequest, edit func(*ring.Draft) error) store.Change {
	actor := access.CallerOf(ctx).Actor(ringName(request.GetRing()))
	change := changeOf(ctx, request, func(d *ring.Draft) error {
		if err := d.CheckOwner(actor, member.GetId()); err != nil {
			return err
		}
		return edit(d)
	})
	change.ByMember = member != nil
	return change
}

// commit makes a change and logs it. Routine ones come by the thousand, and only the history has them.
func (s *Server) commit(ctx context.Context, request changeRequest, change store.Change) (*pb.ChangeResult, error) {
	result, err := s.store.Update(ctx, change)
	if change.Routine == pb.Routine_ROUTINE_UNSPECIFIED && result.GetChanged() && !result.GetDryRun() && !result.GetReplayed() {
		s.log.InfoContext(ctx, "ring changed", "ring", result.GetRing(), "version", result.GetStamp().GetVersion(), "request", kindOf(request), "principal", change.Principal, "moved", result.GetPlan().GetMoved())
	}
	return result, withContextCode(err)
}

func kindOf(request changeRequest) string { return string(proto.MessageName(request).Name()) }

func peerAddress(ctx context.Context) string {
	if caller, ok := peer.FromContext(ctx); ok {
		return caller.Addr.String()
	}
	return ""
}

// AddNode implements the RPC.
func (s *Server) AddNode(ctx context.Context, request *pb.AddNodeRequest) (*pb.AddNodeResponse, error) {
	result, err := s.change(ctx, request, shared, func(d *ring.Draft) error { return d.AddNode(request.GetNode()) })
	return &pb.AddNodeResponse{Result: result}, err
}

// RemoveNode implements the RPC.
func (s *Server) RemoveNode(ctx context.Context, request *pb.RemoveNodeRequest) (*pb.RemoveNodeResponse, error) {
	result, err := s.change(ctx, request, shared, func(d *ring.Draft) error {
		return d.RemoveNodes(request.GetIds(), request.GetOptions().GetForce())
	})
	return &pb.RemoveNodeResponse{Result: result}, err
}

// UpdateNode implements the RPC.
func (s *Server) UpdateNode(ctx context.Context, request *pb.UpdateNodeRequest) (*pb.UpdateNodeResponse, error) {
	result, err := s.change(ctx, request, shared, func(d *ring.Draft) error { return d.UpdateNode(request) })
	return &pb.UpdateNodeResponse{Result: result}, err
}

// ReplaceNode implements the RPC.
func (s *Server) ReplaceNode(ctx context.Context, request *pb.ReplaceNodeRequest) (*pb.ReplaceNodeResponse, error) {
	result, err := s.change(ctx, request, alone, func(d *ring.Draft) error {
		return d.ReplaceNode(request.GetOldId(), request.GetNewId(), request.Address)
	})
	return &pb.ReplaceNodeResponse{Result: result}, err
}

// ApplyRing implements the RPC.
func (s *Server) ApplyRing(ctx context.Context, request *pb.ApplyRingRequest) (*pb.ApplyRingResponse, error) {
	result, err := s.change(ctx, request, alone, func(d *ring.Draft) error { return d.Apply(request) })
	return &pb.ApplyRingResponse{Result: result}, err
}

// CreateRing implements the RPC.
func (s *Server) CreateRing(ctx context.Context, request *pb.CreateRingRequest) (*pb.CreateRingResponse, error) {
	result, err := s.change(ctx, request, alone, func(d *ring.Draft) error { return d.Create(request.GetSettings()) })
	return &pb.CreateRingResponse{Result: result}, err
}

// DeleteRing implements the RPC.
func (s *Server) DeleteRing(ctx context.Context, request *pb.DeleteRingRequest) (*pb.DeleteRingResponse, error) {
	result, err := s.change(ctx, request, alone, func(d *ring.Draft) error { return d.Delete(time.Now(), request.GetOptions().GetForce()) })
	return &pb.DeleteRingResponse{Result: result}, err
}

// UpdateRing implements the RPC.
func (s *Server) UpdateRing(ctx context.Context, request *pb.UpdateRingRequest) (*pb.UpdateRingResponse, error) {
	result, err := s.change(ctx, request, alone, func(d *ring.Draft) error { return d.Update(request.GetSettings(), request.GetRebalance()) })
	return &pb.UpdateRingResponse{Result: result}, err
}

// ConvertRing implements the RPC.
func (s *Server) ConvertRing(ctx context.Context, request *pb.ConvertRingRequest) (*pb.ConvertRingResponse, error) {
	result, err := s.change(ctx, request, alone, func(d *ring.Draft) error {
		return d.Convert(request.GetSettings(), request.GetOptions().GetForce())
	})
	return &pb.ConvertRingResponse{Result: result}, err
}

// RollbackRing implements the RPC.
func (s *Server) RollbackRing(ctx context.Context, request *pb.RollbackRingRequest) (*pb.RollbackRingResponse, error) {
	earlier, missing := s.rebuild(ctx, ringName(request.GetRing()), request.GetVersion())
	result, err := s.change(ctx, request, alone, func(d *ring.Draft) error {
		// Not sooner: a retry must be recognised even if its version has since been dropped.
		if missing != nil {
			return missing
		}
		return d.Rollback(earlier, request.GetOptions().GetForce())
	})
	return &pb.RollbackRingResponse{Result: result}, err
}
