package allocate

import (
	"math/bits"
	"slices"
)

// Skewed is d for a table that was made uneven on purpose. A node that had a multiple of
// its ideal under before may have anything from its new ideal to that multiple of it.
// Bounds only widen, so a table still exists, and zones and racks keep theirs.
func (d *Ideal) Skewed(before *Ideal, previous Table) *Ideal {
	if before.width != d.width || previous.Width != d.width || previous.Rows() != d.shards {
		return d
	}
	skewed := *d
	skewed.nodes = slices.Clone(d.nodes)
	replicas, primaries := countCells(previous.Cells, 1, len(before.indexes)), countCells(previous.Cells, d.width, len(before.indexes))
	for i := range skewed.nodes {
		node := &skewed.nodes[i]
		if at := before.indexOf(node.slot); at != Vacant {
			// The shards may have been split since.
			was := before.nodes[at].replicas * amount(d.shards/before.shards)
			node.aim = d.scaled(node.replicas, was, replicas[node.slot], 1)
			node.primaryAim = d.scaled(node.replicas, was, primaries[node.slot], d.width)
		}
	}
	return &skewed
}

// scaled is ideal × held ÷ (was ÷ divisor), or ideal itself where rounding explains held.
func (d *Ideal) scaled(ideal, was amount, held, divisor int) amount {
	if limits := was.bounds(divisor); limits.floor <= held && held <= limits.ceiling {
		return ideal
	}
	most := uint64(d.shards*divisor) << amountBits
	high, low := bits.Mul64(uint64(ideal), uint64(held*divisor)<<amountBits)
	if high >= uint64(was) {
		return amount(most)
	}
	quotient, _ := bits.Div64(high, low, uint64(was))
	return amount(min(quotient, most))
}

// limits bounds a node's replicas, or with a divisor above 1 its primaries.
func (n *idealNode) limits(divisor int) bounds {
	aim := n.aim
	if divisor > 1 {
		aim = n.primaryAim
	}
	return bounds{min(n.replicas, aim).bounds(divisor).floor, max(n.replicas, aim).bounds(divisor).ceiling}
}

// AllowsSwap reports whether a row of slots keeps the bounds of every zone and rack
// if to, which must be a node's slot, replaces from.
func (d *Ideal) AllowsSwap(row []uint16, from, to uint16) bool {
	var indexes [maxWidth]uint16
	for i, slot := range row {
		indexes[i] = d.indexOf(slot)
	}
	return d.allowsSwap(indexes[:len(row)], d.indexOf(from), d.indexOf(to))
}
