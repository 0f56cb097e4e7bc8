package scheme

import (
	"math"
	"math/bits"
)

// Direct is the default ring's lookup in a form that inlines. That lookup is so
// short that one more call would slow it by a third.
type Direct struct {
	cells         []uint16
	shards, width uint64
}

// Direct is usable if the ring has nodes and shards, and a key's position is the
// XXH3-64 of all its bytes.
func (p *Placement) Direct() (d Direct, usable bool) {
	return Direct{p.table.Cells, p.shards, uint64(p.table.Width)}, p.plain && p.shards > 0 && p.table.Width > 0
}

// Primary gives the slot of a position's first node.
func (d *Direct) Primary(position uint64) uint16 {
	shard, _ := bits.Mul64(position, d.shards)
	return d.cells[shard*d.width]
}

// WithPrimaries gives a copy that answers from these slots, one for each shard, and keeps them.
func (d *Direct) WithPrimaries(slots []uint16) Direct { return Direct{slots, d.shards, 1} }

// Detour is no node's slot.
const Detour = math.MaxUint16

// cellsPerDetour keeps the other positions that share a detour to about 3%.
const cellsPerDetour = 32

// WithDetours gives a copy whose Primary is Detour at these positions, and at a few
// near them. Telling them apart so costs all other positions nothing.
func (d *Direct) WithDetours(positions []uint64) Direct {
	if len(positions) == 0 {
		return *d
	}
	parts := (uint64(len(positions))*cellsPerDetour + d.shards - 1) / d.shards
	cells := make([]uint16, 0, d.shards*parts)
	for shard := range d.shards {
		for range parts {
			cells = append(cells, d.cells[shard*d.width])
		}
	}
	for _, position := range positions {
		cell, _ := bits.Mul64(position, uint64(len(cells)))
		cells[cell] = Detour
	}
	return Direct{cells, uint64(len(cells)), 1}
}
