package ring

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// Rollback brings back an earlier version's settings, nodes, pins and placement. Whether
// the ring has handoff, and moves_paused, stay as they are. Hot keys are withdrawn until the
// leader's next round.
func (d *Draft) Rollback(to *Ring, force bool) error {
	if d.current == nil {
		return NotFound(d.name)
	}
	before, summary := *d.current, fmt.Sprintf("roll back to version %d", to.stamp.Version)
	if err := before.checkNewcomers(to.indexByID(), force); err != nil {
		return err
	}
	if before.policy.handoff {
		return d.rollbackByHandoff(to, summary)
	}
	c := to.withHotKeys(nil)
	c.policy = before.policy.rolledBack(to.policy)
	c.entries = slices.DeleteFunc(slices.Clone(c.entries), func(e *entry) bool { return !to.isPlaced(e) })
	had, present := c.indexByID(), before.indexByID()
	if _, err := d.without(before, func(id string) bool { _, stays := had[id]; return !stays }, force); err != nil {
		return err
	}
	for i, e := range c.entries {
		c.entries[i] = e.withNode(before.revived(e, present))
	}
	err := d.acceptPlaced(c, to.allocated, summary)
	if err == nil {
		d.noteEvictions(before)
	}
	return err
}

// revived is an earlier version's node as it can be now: who is alive, and for a
// member where, is not the operator's to roll back. present is c.indexByID().
func (c content) revived(earlier *entry, present map[string]int) *pb.Node {
	node := proto.CloneOf(earlier.wire.GetNode())
	if at, stays := present[node.GetId()]; stays {
		have := c.entries[at].wire.GetNode()
		if copyLiveness(node, have); have.GetMembership() != nil {
			node.Address, node.Adoptable = have.GetAddress(), false
		} else if earlier.wire.GetNode().GetMembership() != nil {
			// It is static now, and its member could not otherwise have it back.
			node.Adoptable = true
		}
	} else if node.GetMembership() != nil {
		setLiveness(node, pb.DownCause_DOWN_CAUSE_STOPPED, false)
	}
	return node
}
