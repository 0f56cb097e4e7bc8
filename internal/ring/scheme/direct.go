package scheme

import "math"

// Direct is the default ring's lookup in a form that inlines: the slot of the primary of each
// of some equal arcs. That lookup is so short that one more call would slow it by a third.
type Direct []uint16

// IsDirect tells whether the ring has nodes and shards, and a key's position is the
// XXH3-64 of all its bytes.
func (p *Placement) IsDirect() bool { return p.plain && p.shards > 0 && p.table.Width > 0 }

// Direct has an arc for each shard. The caller must have asked IsDirect, and must not change it.
func (p *Placement) Direct() Direct { return p.direct() }

func (p *Placement) computeDirect() Direct {
	if p.table.Width == 1 {
		return p.table.Cells
	}
	d := make(Direct, p.shards)
	for shard := range d {
		d[shard] = p.table.Cells[shard*p.table.Width]
	}
	return d
}

// Primary gives the slot of a position's first node.
func (d Direct) Primary(position uint64) uint16 { return d[bucketOf(position, uint64(len(d)))] }

// Detour is no node's slot.
const Detour = math.MaxUint16

// cellsPerDetour keeps the other positions that share a detour to about 3%.
const cellsPerDetour = 32

// WithDetours gives a copy whose Primary is Detour at these positions, and at a few
// near them. Telling them apart so costs all other positions nothing.
func (d Direct) WithDetours(positions []uint64) Direct {
	if len(positions) == 0 {
		return d
	}
	parts := (len(positions)*cellsPerDetour + len(d) - 1) / len(d)
	cells := make(Direct, 0, len(d)*parts)
	for _, slot := range d {
		for range parts {
			cells = append(cells, slot)
		}
	}
	for _, position := range positions {
		cells[bucketOf(position, uint64(len(cells)))] = Detour
	}
	return cells
}
