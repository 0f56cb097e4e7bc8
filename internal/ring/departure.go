package ring

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// withDeparture starts the entries that leave on their way out. It never softens a departure.
func (c content) withDeparture(leaves func(*entry) bool, departure pb.Departure) content {
	c.entries = slices.Clone(c.entries)
	for i, e := range c.entries {
		if !leaves(e) || e.brief.GetDeparture() >= departure {
			continue
		}
		node := proto.CloneOf(e.wire.GetNode())
		// A static node has no lease to wait out: the operator's word stands for it.
		if node.Departure = departure; departure == pb.Departure_DEPARTURE_EVICTED && node.GetMembership() == nil {
			setLiveness(node, pb.DownCause_DOWN_CAUSE_MARKED, isDrained(node))
		}
		c.entries[i] = e.withNode(node)
	}
	return c
}

// staying takes back an operator's removal that has yet to finish.
func (e *entry) staying() *entry {
	if e.brief.GetDeparture() != pb.Departure_DEPARTURE_REMOVED {
		return e
	}
	node := proto.CloneOf(e.wire.GetNode())
	node.Departure = pb.Departure_DEPARTURE_UNSPECIFIED
	return e.withNode(node)
}

// departing is without for a ring with handoff. There a removal loses nothing, however
// large, so force is left to mean that the nodes go without handing off.
func (d *Draft) departing(c content, leaves func(id string) bool, force bool) (content, error) {
	departure, named := pb.Departure_DEPARTURE_REMOVED, false
	if force {
		departure = pb.Departure_DEPARTURE_EVICTED
	}
	c = c.withDeparture(func(e *entry) bool {
		goes := leaves(e.placed.ID)
		named = named || goes
		return goes
	}, departure)
	if named && !force && len(c.placedNodes()) == 0 {
		return c, needsForce("no node of ring %q would be left to take the data, which would be lost", d.name)
	}
	return c, nil
}

// inherited is a placement with other slots: heirs has the entry that takes each slot's place.
func (c content) inherited(placement *scheme.Placement, heirs map[uint16]*entry) (*scheme.Placement, error) {
	var nodes []*scheme.Node
	slots, inherits := make([]uint16, maxSlots), map[*entry]bool{}
	for slot, heir := range heirs {
		slots[slot], inherits[heir] = heir.placed.Slot, true
	}
	for _, e := range c.entries {
		if inherits[e] {
			nodes = append(nodes, &e.placed)
		}
	}
	cells := slices.Clone(placement.Cells())
	for i, slot := range cells {
		cells[i] = slots[slot]
	}
	return scheme.Load(c.config, nodes, cells, nil)
}

// replaceByHandoff adds the successor, gives it the old node's part of the target, and
// lets the old node depart.
func (d *Draft) replaceByHandoff(oldID, newID string, address *string) error {
	c := *d.current
	i := c.find(oldID)
	if i < 0 {
		return d.noSuchNode(oldID)
	}
	old := c.entries[i]
	if !c.isPlaced(old) {
		return invalid(`node %q is drained or departing, so it has no place to inherit; use "node add"`, oldID)
	}
	node := proto.CloneOf(old.wire.GetNode())
	if err := c.succeed(node, newID, address); err != nil {
		return err
	}
	node, err := c.normalNode(node, node)
	if err == nil {
		c, err = d.joined(c.withDeparture(func(e *entry) bool { return e == old }, pb.Departure_DEPARTURE_REMOVED), node)
	}
	if err != nil {
		return err
	}
	heirs := map[uint16]*entry{old.placed.Slot: c.entries[len(c.entries)-1]}
	for _, e := range c.entries[:len(c.entries)-1] {
		if c.isPlaced(e) {
			heirs[e.placed.Slot] = e
		}
	}
	return d.acceptInherited(c.withPinsPassedOn(oldID, newID), d.start, heirs, fmt.Sprintf("replace %.64q", oldID))
}

func (d *Draft) acceptInherited(c content, placement *scheme.Placement, heirs map[uint16]*entry, verb string) error {
	err := c.check()
	if err == nil {
		placement, err = c.inherited(placement, heirs)
	}
	if err != nil {
		return err
	}
	return d.acceptPlaced(c, placement, verb)
}

// rollbackByHandoff makes an earlier placement the target. Nodes keep their present
// slots, which their copies go by, and those that the version lacks depart.
func (d *Draft) rollbackByHandoff(to *Ring, summary string) error {
	c := *d.current
	if to.config.Shards != c.config.Shards || to.config.Hash != c.config.Hash || to.config.HashTag != c.config.HashTag || to.placement.Width() == 0 {
		return invalid("version %d has no nodes, or other shards than ring %q has now, so handoff cannot take the data there", to.stamp.Version, d.name)
	}
	c.config, c.policy, c.pins, c.entries = to.config, c.policy.rolledBack(to.policy), to.pins, slices.Clone(c.entries)
	present, wanted := c.indexByID(), map[string]uint16{}
	var returning []*pb.Node
	for _, e := range to.entries {
		if !to.isPlaced(e) {
			continue
		}
		wanted[e.placed.ID] = e.placed.Slot
		if at, stays := present[e.placed.ID]; stays {
			c.entries[at] = c.entries[at].withNode(c.revived(e, present)).staying()
		} else {
			returning = append(returning, c.revived(e, present))
		}
	}
	had := to.indexByID()
	c = c.withDeparture(func(e *entry) bool {
		_, placed := wanted[e.placed.ID]
		_, listed := had[e.placed.ID]
		return !placed && (!listed || !isDrained(e.brief))
	}, pb.Departure_DEPARTURE_REMOVED)
	c, err := d.joined(c, returning...)
	if err != nil {
		return err
	}
	heirs := map[uint16]*entry{}
	for _, e := range c.entries {
		if slot, ok := wanted[e.placed.ID]; ok {
			heirs[slot] = e
		}
	}
	return d.acceptInherited(c, to.allocated, heirs, summary)
}
