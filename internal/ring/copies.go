package ring

import (
	"slices"

	"github.com/ringward/ringward/internal/ring/handoff"
)

// checkCopies refuses a received version whose shards no coordinator could have made,
// and on which lookups would fail. before is the version that deltas led from, or nil.
func (r *Ring) checkCopies(before *Ring) error {
	if r.handoff == nil {
		return nil
	}
	var sound *handoff.State
	// While every node stays, the shards that have not changed need no second look.
	if before != nil && !slices.ContainsFunc(before.entries, func(e *entry) bool { return r.entryAt(e.placed.Slot) == nil }) {
		sound = before.handoff
	} else {
		sound = handoff.New(r.handoff.Len())
	}
	// lastHeld has, by slot, one more than the last shard that the node was seen to hold.
	lastHeld := make([]int32, r.Slots())
	for index := range r.handoff.ChangedSince(sound) {
		for i, c := range r.handoff.Shard(index).Copies {
			if r.entryAt(c.Slot) == nil || lastHeld[c.Slot] > int32(index) || c.State == handoff.Primary && i > 0 {
				return corrupt("version %d of ring %q is malformed: shard %d has a copy in slot %d that is on no node, repeated or a second primary", r.stamp.Version, r.name, index, c.Slot)
			}
			lastHeld[c.Slot] = int32(index) + 1
		}
	}
	return nil
}
