package ring

import (
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/handoff"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// AllUp tells whether lookups pass over no node.
func (r *Ring) AllUp() bool { return r.up == r.Len() }

// AsPlaced tells whether lookups can take Owners as they are.
func (r *Ring) AsPlaced() bool { return r.AllUp() && r.handoff == nil }

// Routable tells whether lookups may name the node in a slot.
func (r *Ring) Routable(slot uint16) bool { return r.live[slot] }

// Owners gives the slots of a position's replicas, whatever their state; the result
// is as for Placement.At. With handoff they are the nodes that serve the shard, then
// those that should but are down. The ring must not be empty.
func (r *Ring) Owners(position uint64, room *scheme.Row) []uint16 {
	if r.handoff == nil {
		return r.placedAt(position, room)
	}
	owners := room[:0]
	for _, c := range r.shardAt(position).Copies {
		if c.Serving() && len(owners) < len(room) {
			owners = append(owners, c.Slot)
		}
	}
	if r.up < r.Len() && r.placement.Width() > 0 {
		for _, slot := range r.placement.At(position, nil) {
			if !r.live[slot] && !slices.Contains(owners, slot) && len(owners) < r.placement.Width() {
				owners = append(owners, slot)
			}
		}
	}
	return owners
}

// Primary gives the one slot that a lookup names. With handoff that is the shard's
// primary, for which no backup can stand in.
func (r *Ring) Primary(position uint64) (uint16, error) {
	if r.handoff != nil && r.Len() > 0 {
		if slot := r.shardAt(position).PrimarySlot(); slot != handoff.Nobody && r.live[slot] {
			return slot, nil
		}
		return 0, r.noNodeFor(position)
	}
	slots, err := r.Route(position, new(scheme.Row))
	if err != nil {
		return 0, err
	}
	return slots[0], nil
}

// Route gives the slots to which a position's calls go: its replicas that are up
// or, with none, one stand-in. The result is as for Placement.At.
func (r *Ring) Route(position uint64, room *scheme.Row) ([]uint16, error) {
	if r.Len() == 0 {
		return nil, Empty(r.name)
	}
	replicas := r.Owners(position, room)
	if r.AsPlaced() {
		return replicas, nil
	}
	routed := r.route(position, replicas, room)
	if len(routed) == 0 {
		return nil, r.noNodeFor(position)
	}
	return routed, nil
}

// route gives no slots where Route fails. replicas may lie in room.
func (r *Ring) route(position uint64, replicas []uint16, room *scheme.Row) []uint16 {
	routed := room[:0]
	for _, slot := range replicas {
		if r.live[slot] {
			routed = append(routed, slot)
		}
	}
	if len(routed) > 0 || r.up == 0 || r.policy.failOnDown {
		return routed
	}
	r.WalkStandIns(position, func(slot uint16) bool {
		room[0] = slot
		return false
	})
	return room[:1]
}

func (r *Ring) noNodeFor(position uint64) error {
	if r.handoff != nil {
		return r.noPrimaryFor(position)
	}
	var room scheme.Row
	why := "no node is up"
	if r.up > 0 {
		why = "on_down is fail"
	}
	return r.ownerIsOut(r.placedAt(position, &room)[0], why)
}

func (r *Ring) ownerIsOut(slot uint16, why string) error {
	owner, state := r.Node(slot), "down"
	if isDrained(owner) {
		state = "drained"
	}
	return Errorf(pb.Reason_REASON_NODE_DOWN, "the key belongs to node %q, which is %s, and in ring %q %s", owner.GetId(), state, r.name, why)
}

// WalkStandIns is scheme.Survivors.Walk over the nodes that are up.
func (r *Ring) WalkStandIns(position uint64, visit func(slot uint16) bool) {
	r.survivors.Walk(position, visit)
}

// StandIn is a node that is up, in the place of a replica that is not.
type StandIn struct{ Slot, For uint16 }

// StandIns finds a distinct stand-in for each of a position's replicas that is not
// up, as far as nodes last, and counts them. The ring must not be empty.
func (r *Ring) StandIns(position uint64, found *[scheme.MaxReplicas]StandIn) (count int) {
	var room scheme.Row
	replicas, wanted := r.Owners(position, &room), 0
	for _, slot := range replicas {
		if !r.live[slot] {
			found[wanted].For = slot
			wanted++
		}
	}
	spare := r.up - (len(replicas) - wanted)
	if wanted = min(wanted, spare); wanted == 0 || r.placement.Width() == 0 {
		return 0
	}
	r.WalkStandIns(position, func(slot uint16) bool {
		if !slices.Contains(replicas, slot) && !slices.ContainsFunc(found[:count], func(s StandIn) bool { return s.Slot == slot }) {
			found[count].Slot = slot
			count++
		}
		return count < wanted
	})
	return count
}

// WalkCandidates visits, once each, the nodes to which a position's calls would go
// if one after another went down, until visit returns false.
func (r *Ring) WalkCandidates(position uint64, visit func(slot uint16) bool) {
	if r.up == 0 {
		return
	}
	var room scheme.Row
	replicas, left := r.Owners(position, &room), r.up
	for _, slot := range replicas {
		if !r.live[slot] {
			continue
		}
		if left--; !visit(slot) {
			return
		}
	}
	if left == 0 || r.policy.failOnDown {
		return
	}
	var seen [(maxSlots + 63) / 64]uint64
	r.WalkStandIns(position, func(slot uint16) bool {
		word, bit := &seen[slot/64], uint64(1)<<(slot%64)
		if *word&bit != 0 || slices.Contains(replicas, slot) {
			return true
		}
		*word |= bit
		left--
		return visit(slot) && left > 0
	})
}

func (r *Ring) shardAt(position uint64) *handoff.Shard {
	index, _ := r.placement.Shard(position)
	return r.handoff.Shard(int(index))
}

func (r *Ring) noPrimaryFor(position uint64) error {
	index, _ := r.placement.Shard(position)
	s := r.handoff.Shard(int(index))
	holder := slices.IndexFunc(s.Copies, handoff.Copy.Current)
	switch {
	case r.handoff.Frozen():
		return Errorf(pb.Reason_REASON_NODE_DOWN, `ring %q is frozen after a restore; "ring recover" resumes it`, r.name)
	case s.Move.Step != pb.Step_STEP_UNSPECIFIED && s.Move.Primary && (!s.Founded || r.hasLiveCopy(s)):
		return Errorf(pb.Reason_REASON_SHARD_MOVING, "shard %d of ring %q is passing to node %q; try again", index, r.name, r.Node(s.Move.To).GetId())
	case holder >= 0:
		return Errorf(pb.Reason_REASON_NODE_DOWN, "the key belongs to node %q, which is down, and no other node of ring %q can serve shard %d yet", r.Node(s.Copies[holder].Slot).GetId(), r.name, index)
	case s.Founded:
		return Errorf(pb.Reason_REASON_NODE_DOWN, `shard %d of ring %q has no current copy; "ring recover --force" gives up on its data`, index, r.name)
	}
	return Errorf(pb.Reason_REASON_NODE_DOWN, "no node of ring %q is up to take shard %d", r.name, index)
}
