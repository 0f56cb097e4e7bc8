package ring

import (
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Answerer is a Ring or a ShuffleShard of it.
type Answerer interface {
	Answer(position uint64, standIns bool) (*pb.LookupResponse, error)
}

// Within gives the shuffle shard that a request names, or for nil the ring itself.
func (r *Ring) Within(named *pb.ShuffleShard) (Answerer, error) {
	if named == nil {
		return r, nil
	}
	shard, err := r.ShuffleShardOf(named)
	return &shard, err
}

// Answer is the reply to a lookup; see LookupRequest. It fails as Route does.
func (r *Ring) Answer(position uint64, standIns bool) (*pb.LookupResponse, error) {
	var room scheme.Row
	slots, err := r.Route(position, &room)
	var token uint64
	if r.handoff != nil && err == nil {
		if _, err = r.Primary(position); err == nil {
			token = r.shardAt(position).Token
		}
	}
	if err != nil && (!standIns || r.Len() == 0) {
		return nil, err
	}
	answer := &pb.LookupResponse{Nodes: r.briefs(slots), Position: position, Version: r.stamp.Version, Token: token}
	if shard, ok := r.placement.Shard(position); ok {
		answer.Shard = &shard
	}
	answer.Pinned = r.Pinned(position)
	for _, slot := range r.Readers(position) {
		if len(slots) > 0 && slot != slots[0] {
			answer.Readers = append(answer.Readers, r.bySlot[slot].brief)
		}
	}
	if r.AsPlaced() {
		return answer, nil
	}
	for _, slot := range r.Owners(position, &room) {
		if !r.live[slot] {
			answer.PassedOver = append(answer.PassedOver, r.bySlot[slot].brief)
		}
	}
	if standIns {
		var found [scheme.MaxReplicas]StandIn
		for _, s := range found[:r.StandIns(position, &found)] {
			answer.StandIns = append(answer.StandIns, &pb.StandIn{Node: r.bySlot[s.Slot].brief, ForId: r.bySlot[s.For].placed.ID})
		}
	}
	return answer, nil
}

// AnswerBatch is the reply to many lookups. It keeps positions. The ring must not be empty.
func (r *Ring) AnswerBatch(positions []uint64) *pb.LookupBatchResponse {
	b := r.newBatch(positions, r.placement.Width())
	b.answer.Shards = make([]uint32, 0, len(positions))
	var room scheme.Row
	for _, position := range positions {
		slots := r.Owners(position, &room)
		if !r.AsPlaced() {
			if slots = r.route(position, slots, &room); r.handoff != nil && len(slots) > 0 && slots[0] != r.shardAt(position).PrimarySlot() {
				slots = nil
			}
		}
		b.add(slots)
		if shard, ok := r.placement.Shard(position); ok {
			b.answer.Shards = append(b.answer.Shards, shard)
		}
	}
	return b.answer
}

// batch fills the columns of an answer.
type batch struct {
	ring   *Ring
	answer *pb.LookupBatchResponse
	// listed[slot] is one more than the node's index in the answer.
	listed []uint16
}

func (r *Ring) newBatch(positions []uint64, width int) batch {
	mostNodes := min(r.Len(), width*len(positions))
	return batch{r, &pb.LookupBatchResponse{
		Replicas: uint32(width), Positions: positions, Version: r.stamp.Version,
		NodeIds: make([]string, 0, mostNodes), NodeAddresses: make([]string, 0, mostNodes),
		NodeIndexes: make([]uint32, 0, width*len(positions)),
	}, make([]uint16, len(r.bySlot))}
}

// add takes the nodes of the next position.
func (b *batch) add(slots []uint16) {
	answer := b.answer
	if !b.ring.AsPlaced() {
		answer.NodeCounts = append(answer.NodeCounts, uint32(len(slots)))
	}
	for _, slot := range slots {
		if b.listed[slot] == 0 {
			node := b.ring.bySlot[slot].brief
			answer.NodeIds = append(answer.NodeIds, node.GetId())
			answer.NodeAddresses = append(answer.NodeAddresses, node.GetAddress())
			b.listed[slot] = uint16(len(answer.NodeIds))
		}
		answer.NodeIndexes = append(answer.NodeIndexes, uint32(b.listed[slot]-1))
	}
}

func (r *Ring) briefs(slots []uint16) []*pb.Node {
	nodes := make([]*pb.Node, len(slots))
	for i, slot := range slots {
		nodes[i] = r.bySlot[slot].brief
	}
	return nodes
}

// briefly leaves out what a lookup's caller has no use for.
func briefly(node *pb.Node) *pb.Node {
	if len(node.GetTokens()) == 0 && node.GetMembership() == nil {
		return node
	}
	brief := proto.CloneOf(node)
	brief.Tokens, brief.Membership = nil, nil
	return brief
}
