package ring

import (
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Answerer is a Ring or a ShuffleShard of it.
type Answerer interface {
	Answer(position uint64, standIns bool) (*pb.LookupResponse, error)
	Refill(answer *pb.LookupResponse, position uint64, standIns bool)
}

// Within gives the shuffle shard that a request names, or for nil the ring itself.
func (r *Ring) Within(named *pb.ShuffleShard) (Answerer, error) {
	if named == nil {
		return r, nil
	}
	shard, err := r.ShuffleShardOf(named)
	return &shard, err
}

// Answer is the reply to a lookup; see LookupRequest. Without standIns it fails as Primary does.
func (r *Ring) Answer(position uint64, standIns bool) (*pb.LookupResponse, error) {
	if r.Len() == 0 {
		return nil, Empty(r.name)
	}
	answer := new(pb.LookupResponse)
	if r.Refill(answer, position, standIns); len(answer.GetNodes()) == 0 && !standIns {
		return nil, r.noNodeFor(position)
	}
	return answer, nil
}

// Refill is Answer in the memory of an earlier answer. It names no nodes where Answer
// fails. The ring must not be empty.
func (r *Ring) Refill(answer *pb.LookupResponse, position uint64, standIns bool) {
	lastShard := answer.Shard
	r.restart(answer, position)
	if shard, ok := r.placement.Shard(position); ok {
		if answer.Shard = lastShard; lastShard == nil {
			answer.Shard = new(uint32)
		}
		*answer.Shard = shard
	}
	answer.Pinned = r.Pinned(position)

	var room scheme.Row
	slots := r.Owners(position, &room)
	if !r.AsPlaced() {
		answer.PassedOver = r.appendDown(answer.PassedOver, slots)
		slots = r.route(position, slots, &room)
	}
	switch {
	case r.handoff == nil:
	case r.primaryLeads(position, slots):
		answer.Token = r.shardAt(position).Token
	case !standIns:
		slots = nil
	}
	answer.Nodes = r.appendBriefs(answer.Nodes, slots)
	for _, slot := range r.Readers(position) {
		if len(slots) > 0 && slot != slots[0] {
			answer.Readers = append(answer.Readers, r.bySlot[slot].brief)
		}
	}
	if standIns && len(answer.GetPassedOver()) > 0 {
		var found [scheme.MaxReplicas]StandIn
		for _, s := range found[:r.StandIns(position, &found)] {
			answer.StandIns = append(answer.StandIns, &pb.StandIn{Node: r.bySlot[s.Slot].brief, ForId: r.bySlot[s.For].placed.ID})
		}
	}
}

// restart empties an answer, but keeps the room in its lists.
func (r *Ring) restart(answer *pb.LookupResponse, position uint64) {
	*answer = pb.LookupResponse{
		Position: position, Version: r.stamp.Version,
		Nodes: answer.GetNodes()[:0], PassedOver: answer.GetPassedOver()[:0], StandIns: answer.GetStandIns()[:0], Readers: answer.GetReaders()[:0],
	}
}

// primaryLeads is false where, with handoff, a backup would pass for the primary by coming first.
func (r *Ring) primaryLeads(position uint64, routed []uint16) bool {
	return len(routed) > 0 && routed[0] == r.shardAt(position).PrimarySlot()
}

// AnswerBatch is the reply to many lookups. It keeps positions. The ring must not be empty.
func (r *Ring) AnswerBatch(positions []uint64) *pb.LookupBatchResponse {
	b := r.newBatch(positions, r.placement.Width())
	b.answer.Shards = make([]uint32, 0, len(positions))
	var room scheme.Row
	for _, position := range positions {
		slots := r.Owners(position, &room)
		if !r.AsPlaced() {
			if slots = r.route(position, slots, &room); r.handoff != nil && !r.primaryLeads(position, slots) {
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

func (r *Ring) appendBriefs(nodes []*pb.Node, slots []uint16) []*pb.Node {
	nodes = slices.Grow(nodes, len(slots))
	for _, slot := range slots {
		nodes = append(nodes, r.bySlot[slot].brief)
	}
	return nodes
}

// appendDown appends the nodes, of those in slots, that are not up.
func (r *Ring) appendDown(nodes []*pb.Node, slots []uint16) []*pb.Node {
	for _, slot := range slots {
		if !r.live[slot] {
			nodes = append(nodes, r.bySlot[slot].brief)
		}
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
