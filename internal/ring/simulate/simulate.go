// Package simulate places keys on a small made-up ring, by the code that places them on real ones.
package simulate

import (
	"slices"
	"strconv"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Run answers a request; see SimulateRequest.
func Run(request *pb.SimulateRequest) (*pb.SimulateResponse, error) {
	if err := check(request); err != nil {
		return nil, err
	}
	settings := &pb.Settings{Scheme: request.GetScheme(), Hash: request.GetHash(), Vnodes: request.Vnodes, Shards: request.Shards}
	// An unknown scheme is for replay to refuse.
	if defaults, err := scheme.Resolve(scheme.Config{Scheme: request.GetScheme()}); err == nil && defaults.Shards > 0 && request.Shards == nil {
		settings.Shards = new(uint32(maxShards))
	}
	chosen, err := replay(settings, request)
	if err != nil {
		return nil, err
	}
	r := chosen.after
	response := &pb.SimulateResponse{Keys: chosen.place(request.GetKeys()), Warnings: r.Placement().Warnings()}
	addCircle(response, r)
	addLoad(response, r)
	if len(request.GetSteps()) == 0 {
		return response, nil
	}
	modulo, err := replay(&pb.Settings{Scheme: "modulo", Hash: r.Settings().GetHash()}, request)
	if err != nil {
		return nil, err
	}
	response.Movement = &pb.SimulatedMovement{
		Moved:       movedShare(response.GetKeys()),
		ModuloMoved: movedShare(modulo.place(request.GetKeys())),
		EvenMoved:   1 / float64(max(chosen.before.Len(), r.Len())),
	}
	return response, nil
}

func (c change) place(count uint32) []*pb.SimulatedKey {
	keys := make([]*pb.SimulatedKey, count)
	for i := range keys {
		name := "key-" + strconv.Itoa(i+1)
		position := c.after.Placement().Position(name)
		key := &pb.SimulatedKey{Key: name, Position: position, Owner: ownerAt(c.after, position)}
		if previous := ownerAt(c.before, position); previous != key.GetOwner() {
			key.PreviousOwner = previous
		}
		if arc, ok := c.after.Placement().Arc(position); ok {
			key.Arc = new(uint32(arc))
		}
		keys[i] = key
	}
	return keys
}

func ownerAt(r *ring.Ring, position uint64) string {
	return r.Node(r.Placement().PrimaryAt(position)).GetId()
}

func movedShare(keys []*pb.SimulatedKey) float64 {
	var moved float64
	for _, key := range keys {
		if key.GetPreviousOwner() != "" {
			moved++
		}
	}
	return moved / float64(max(len(keys), 1))
}

func addCircle(response *pb.SimulateResponse, r *ring.Ring) {
	for _, point := range r.Placement().Points() {
		response.Points = append(response.Points, &pb.SimulatedPoint{Position: point.Position, Owner: r.Node(point.Slot).GetId(), First: point.First})
	}
	for shard := range r.Placement().Cells() {
		first, last := r.Placement().ShardRange(shard)
		response.Shards = append(response.Shards, &pb.SimulatedShard{First: first, Last: last, Owner: ownerAt(r, first)})
	}
}

func addLoad(response *pb.SimulateResponse, r *ring.Ring) {
	owned := map[string]uint32{}
	for _, key := range response.GetKeys() {
		owned[key.GetOwner()]++
	}
	var loads, shares []float64
	for slot, node := range r.Nodes() {
		keys, share := owned[node.GetId()], r.Placement().Share(slot)
		response.Nodes = append(response.Nodes, &pb.SimulatedNode{Id: node.GetId(), Keys: keys, Share: share})
		loads, shares = append(loads, float64(keys)), append(shares, share)
	}
	response.Gap, response.ShareGap = gap(loads, float64(max(len(response.GetKeys()), 1))), gap(shares, 1)
}

// gap is (busiest − quietest) ÷ even share.
func gap(loads []float64, total float64) float64 {
	return (slices.Max(loads) - slices.Min(loads)) * float64(len(loads)) / total
}
