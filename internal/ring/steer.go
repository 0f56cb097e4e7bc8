package ring

import (
	"fmt"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Steering is what the leader decides in one round of balancing load.
type Steering struct {
	// On is the version that it was decided on, and whose slots it names.
	On *Ring
	// Shifts apply in order, to the table without its pins.
	Shifts []scheme.Shift
	// HotKeys, unless nil, replaces the ring's. They are by rising position.
	HotKeys *pb.HotKeys
}

// Steer makes as much of a round's decision as still fits the ring, which may have moved on.
func (d *Draft) Steer(s Steering) error {
	if d.current == nil {
		return NotFound(d.name)
	}
	if d.base.stamp.Epoch != s.On.stamp.Epoch || d.base.config != s.On.config || d.base.MassFailure(nil) {
		return nil
	}
	same := func(slot uint16) bool {
		was, is := s.On.entryAt(slot), d.base.entryAt(slot)
		return was != nil && is != nil && was.placed.ID == is.placed.ID
	}
	c, placement := *d.current, d.start
	var clauses []string
	if c.policy.balanceLoad && len(s.Shifts) > 0 && placement.Width() > 0 {
		usable := func(slot uint16) bool {
			return same(slot) && isUp(d.base.bySlot[slot].brief) && c.isPlaced(d.base.bySlot[slot])
		}
		var count int
		placement, count = placement.Shifted(slices.DeleteFunc(slices.Clone(s.Shifts), func(shift scheme.Shift) bool {
			return !usable(shift.From) || !usable(shift.To) || d.base.ShardPinned(shift.Shard)
		}))
		if count > 0 {
			clauses = append(clauses, fmt.Sprintf("balance load (moves: %d)", count))
		}
	}
	if c.policy.hotKeys && s.HotKeys != nil {
		c = c.withHotKeys(s.HotKeys.GetKeys()).withReaders(func(slot uint32) bool { return slot < maxSlots && same(uint16(slot)) })
		if err := c.checkHotKeys(); err != nil {
			return err
		}
		if !c.equal(*d.current) {
			clauses = append(clauses, fmt.Sprintf("set hot keys (now: %d)", len(c.hot.GetKeys())))
		}
	}
	if len(clauses) > 0 {
		d.start = placement
		d.change(&c, joinClauses(clauses))
	}
	return nil
}
