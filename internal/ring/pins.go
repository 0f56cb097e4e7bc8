package ring

import (
	"cmp"
	"fmt"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

func isShardPin(pin *pb.Pin) bool {
	_, ofShard := pin.GetTarget().(*pb.Pin_Shard)
	return ofShard
}

// comparePins is the order of Pins.
func comparePins(a, b *pb.Pin) int {
	if isShardPin(a) != isShardPin(b) {
		if isShardPin(a) {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.GetShard(), b.GetShard()), cmp.Compare(a.GetPosition(), b.GetPosition()))
}

// pinName never has the key, so it may go in a log.
func pinName(pin *pb.Pin) string {
	if isShardPin(pin) {
		return fmt.Sprintf("shard %d", pin.GetShard())
	}
	return fmt.Sprintf("position %d", pin.GetPosition())
}

// pinning works out where a version's pins lead.
type pinning struct {
	// usable holds the nodes that pins can name, by id.
	usable map[string]*entry
	zones  []string
}

func (c content) pinning() pinning {
	p := pinning{map[string]*entry{}, make([]string, c.slots())}
	for _, e := range c.entries {
		if p.zones[e.placed.Slot] = e.placed.Zone; isUp(e.brief) && !isDeparting(e.brief) {
			p.usable[e.placed.ID] = e
		}
	}
	return p
}

// row lays a pin over the row that its target would have; see Pin. It gives nil if the
// pin has no effect.
func (p pinning) row(pin *pb.Pin, unpinned []uint16) (row []uint16) {
	take := func(slot uint16) {
		if len(row) < len(unpinned) && !slices.Contains(row, slot) {
			row = append(row, slot)
		}
	}
	for _, id := range pin.GetNodeIds() {
		if e := p.usable[id]; e != nil {
			take(e.placed.Slot)
		}
	}
	if row == nil {
		return nil
	}
	for _, slot := range unpinned {
		if !slices.ContainsFunc(row, func(taken uint16) bool { return p.zones[taken] == p.zones[slot] }) {
			take(slot)
		}
	}
	for _, slot := range unpinned {
		take(slot)
	}
	return row
}

// pinned is a placement with the pins laid over it.
type pinned struct {
	placement *scheme.Placement
	// These two have the rows of the pins that are in effect.
	shardPins    map[int][]uint16
	positionPins slotsByPosition
}

// pin lays c's pins over allocated. before may be nil, and only saves work.
func (c content) pin(allocated *scheme.Placement, before *Ring) pinned {
	pins := c.pins.GetPins()
	if len(pins) == 0 || allocated.Width() == 0 {
		return pinned{placement: allocated}
	}
	p, shards, positions := c.pinning(), map[int][]uint16{}, map[uint64][]uint16{}
	for ; len(pins) > 0 && isShardPin(pins[0]); pins = pins[1:] {
		shard := int(pins[0].GetShard())
		if row := p.row(pins[0], allocated.ShardRow(shard)); row != nil {
			shards[shard] = row
		}
	}
	var previous *scheme.Placement
	if before != nil {
		previous = before.placement
	}
	placement := allocated.WithRows(shards, previous)
	for _, pin := range pins {
		if row := p.row(pin, placement.At(pin.GetPosition(), new(scheme.Row))); row != nil {
			positions[pin.GetPosition()] = row
		}
	}
	return pinned{placement, shards, newSlotsByPosition(positions)}
}

// Pins lists the ring's pins, in effect or not.
func (r *Ring) Pins() []*pb.Pin { return r.pins.GetPins() }

// PinnedPositions lets through every position that Placement alone does not answer.
func (r *Ring) PinnedPositions() PositionFilter { return r.positionPins.filter }

// ShardPinned tells whether a pin of the shard is in effect.
func (r *Ring) ShardPinned(shard int) bool { return r.shardPins[shard] != nil }

// Pinned tells whether a pin of the position, or of its shard, is in effect.
func (r *Ring) Pinned(position uint64) bool {
	shard, _ := r.placement.Shard(position)
	return r.positionPins.at(position) != nil || r.ShardPinned(int(shard))
}

// PinnedTo gives those of a position's replicas that its pin names, or nil if no pin is
// in effect for it. The caller must not change them.
func (r *Ring) PinnedTo(position uint64) []uint16 {
	if !r.Pinned(position) {
		return nil
	}
	row, target := r.positionPins.at(position), &pb.Pin{Target: &pb.Pin_Position{Position: position}}
	if row == nil {
		shard, _ := r.placement.Shard(position)
		row, target.Target = r.shardPins[int(shard)], &pb.Pin_Shard{Shard: shard}
	}
	at, _ := slices.BinarySearchFunc(r.Pins(), target, comparePins)
	named := 0
	for named < len(row) && slices.Contains(r.Pins()[at].GetNodeIds(), r.bySlot[row[named]].placed.ID) {
		named++
	}
	return row[:named]
}

// placedAt is Placement.At with the pins of positions.
func (r *Ring) placedAt(position uint64, room *scheme.Row) []uint16 {
	if row := r.positionPins.at(position); row != nil {
		return row
	}
	return r.placement.At(position, room)
}

func (r *Ring) pinWarnings() []string {
	if idle := len(r.Pins()) - len(r.shardPins) - len(r.positionPins.slots); idle > 0 {
		return []string{fmt.Sprintf(`%d of %d pins have no node that is in the ring and up, so their keys follow the ring; "pin --list" shows them`, idle, len(r.Pins()))}
	}
	return nil
}
