package server

import (
	"cmp"
	"context"
	"sync"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// statusTimeout keeps the status prompt when it is needed most.
const statusTimeout = 1500 * time.Millisecond

// statusLoadLimit is the length of each list in a ring's load.
const statusLoadLimit = 5

// GetStatus implements the RPC.
func (s *Server) GetStatus(ctx context.Context, request *pb.GetStatusRequest) (*pb.GetStatusResponse, error) {
	response := &pb.GetStatusResponse{}
	for _, coordinator := range s.control.Coordinators() {
		response.Coordinators = append(response.Coordinators, proto.CloneOf(coordinator))
	}
	others := make([]*pb.GetStatusResponse, len(response.GetCoordinators()))
	if !request.GetLocal() {
		ctx, cancel := context.WithTimeout(ctx, statusTimeout)
		defer cancel()
		var asking sync.WaitGroup
		// If etcd is away, the answer says so, and comes from memory.
		asking.Go(func() { _ = s.store.SyncAll(ctx) })
		asking.Go(func() { response.Etcd = s.store.EtcdHealth(ctx) })
		for i, coordinator := range response.GetCoordinators() {
			if !coordinator.GetSelf() {
				asking.Go(func() { others[i] = s.askPeer(ctx, coordinator) })
			}
		}
		asking.Wait()
	}

	elsewhere, leadersLoads := map[string]uint32{}, map[string]*pb.Load{}
	for _, other := range others {
		for _, r := range other.GetRings() {
			elsewhere[r.GetRing().GetName()] += r.GetWatchers()
			leadersLoads[r.GetRing().GetName()] = cmp.Or(leadersLoads[r.GetRing().GetName()], r.GetLoad())
		}
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	for _, r := range s.readableRings(ctx) {
		response.Rings = append(response.Rings, &pb.RingStatus{
			Ring: r.Summary(), Watchers: uint32(s.hub.Streams(r.Name())) + elsewhere[r.Name()],
			Load: visibleLoad(ctx, r.Name(), cmp.Or(s.control.LoadInUse(ctx, r, statusLoadLimit), leadersLoads[r.Name()])),
		})
	}
	for _, coordinator := range response.GetCoordinators() {
		coordinator.PublicKey = nil // no secret, but of use to no caller
		if coordinator.GetSelf() {
			coordinator.StoreId = s.store.HeldID()
		}
	}
	response.LostStoreIds = s.store.Lost()
	age := s.store.Age()
	response.StoreId, response.Stale, response.Age = s.store.ID(), age.Stale(), durationpb.New(time.Duration(age))
	return response, nil
}

// askPeer gives another coordinator's own status, or notes in it why there is none.
func (s *Server) askPeer(ctx context.Context, coordinator *pb.Coordinator) (response *pb.GetStatusResponse) {
	peer, err := s.peers.dial(coordinator, s.control.Coordinators())
	if err == nil {
		response, err = peer.GetStatus(ctx, &pb.GetStatusRequest{Local: true})
	}
	if err != nil {
		coordinator.Error = status.Convert(err).Message()
	}
	return response
}
