package ring

import (
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// maxBatchDraws bounds the work of one batch in a shuffle shard to about a second.
const maxBatchDraws = 100_000_000

// ShuffleShard is a tenant's subset of one version's nodes. Its lookups never leave it.
type ShuffleShard struct {
	ring   *Ring
	subset scheme.Subset
}

// ShuffleShard gives a tenant size nodes, or all if the ring has fewer.
func (r *Ring) ShuffleShard(tenant string, size int) (ShuffleShard, error) {
	switch {
	case r.policy.handoff:
		return ShuffleShard{}, invalid("ring %q has handoff, so it has no shuffle shards: their nodes would lack the data; use a ring without it", r.name)
	case tenant == "":
		return ShuffleShard{}, invalid("a shuffle shard needs a tenant; name one")
	case len(tenant) > MaxKeyBytes:
		return ShuffleShard{}, invalid("a tenant of %d bytes is over the limit of 64 KiB; use a shorter name", len(tenant))
	case size < 1:
		return ShuffleShard{}, invalid("a shuffle shard's size is %d; use 1 or more", size)
	case r.Len() == 0:
		return ShuffleShard{}, Empty(r.name)
	}
	return ShuffleShard{r, r.allocated.Subset(tenant, size)}, nil
}

// ShuffleShardOf is ShuffleShard for a request.
func (r *Ring) ShuffleShardOf(named *pb.ShuffleShard) (ShuffleShard, error) {
	return r.ShuffleShard(named.GetTenant(), int(min(named.GetSize(), MaxNodes)))
}

// Slots lists the nodes, whatever their state, in the order of the names that place them.
func (s *ShuffleShard) Slots() []uint16 { return s.subset.Slots() }

// Describe is the reply to GetShuffleShard.
func (s *ShuffleShard) Describe() *pb.GetShuffleShardResponse {
	return &pb.GetShuffleShardResponse{Nodes: s.ring.appendBriefs(nil, s.Slots()), Version: s.ring.stamp.Version}
}

// Primary is the first slot of Route.
func (s *ShuffleShard) Primary(position uint64) (uint16, error) {
	if slot, _ := s.subset.First(position, nil); s.ring.live[slot] {
		return slot, nil
	}
	var room scheme.Row
	slots, err := s.Route(position, &room)
	if err != nil {
		return 0, err
	}
	return slots[0], nil
}

// Route is as Ring.Route.
func (s *ShuffleShard) Route(position uint64, room *scheme.Row) ([]uint16, error) {
	if slots := s.route(position, room); len(slots) > 0 {
		return slots, nil
	}
	return nil, s.noNodeFor(position)
}

func (s *ShuffleShard) noNodeFor(position uint64) error {
	owner, _ := s.subset.First(position, nil)
	why := "no node of the tenant's shuffle shard is up"
	if _, some := s.subset.First(position, s.ring.live); some {
		why = "on_down is fail"
	}
	return s.ring.ownerIsOut(owner, why)
}

// route gives no slots where Route fails.
func (s *ShuffleShard) route(position uint64, room *scheme.Row) []uint16 {
	return s.passOver(position, s.subset.At(position, room))
}

// passOver turns a position's replicas into its route, in place.
func (s *ShuffleShard) passOver(position uint64, replicas []uint16) []uint16 {
	slots := slices.DeleteFunc(replicas, func(slot uint16) bool { return !s.ring.live[slot] })
	if len(slots) == 0 && !s.ring.policy.failOnDown {
		if standIn, ok := s.subset.First(position, s.ring.live); ok {
			return append(slots, standIn)
		}
	}
	return slots
}

// Answer is as Ring.Answer, but names no stand-ins: standIns only lets the nodes be none.
func (s *ShuffleShard) Answer(position uint64, standIns bool) (*pb.LookupResponse, error) {
	answer := new(pb.LookupResponse)
	if s.Refill(answer, position, standIns); len(answer.GetNodes()) == 0 && !standIns {
		return nil, s.noNodeFor(position)
	}
	return answer, nil
}

// Refill is as Ring.Refill.
func (s *ShuffleShard) Refill(answer *pb.LookupResponse, position uint64, _ bool) {
	s.ring.restart(answer, position)
	replicas := s.subset.At(position, new(scheme.Row))
	answer.PassedOver = s.ring.appendDown(answer.PassedOver, replicas)
	answer.Nodes = s.ring.appendBriefs(answer.Nodes, s.passOver(position, replicas))
}

// AnswerBatch is as Ring.AnswerBatch. A lookup reads all the nodes for each replica, so
// it refuses a large batch in a very large subset.
func (s *ShuffleShard) AnswerBatch(positions []uint64) (*pb.LookupBatchResponse, error) {
	if most := maxBatchDraws / (s.subset.Len() * s.subset.Width()); len(positions) > most {
		return nil, invalid("a batch of %d keys is over the limit of %d for a shuffle shard of %d nodes; split it", len(positions), most, s.subset.Len())
	}
	b := s.ring.newBatch(positions, s.subset.Width())
	var room scheme.Row
	for _, position := range positions {
		b.add(s.route(position, &room))
	}
	return b.answer, nil
}
