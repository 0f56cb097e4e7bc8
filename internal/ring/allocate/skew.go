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
	type totals struct{ ideal, aimed amount }
	byEnclosure := map[span]totals{}
	for i := range skewed.nodes {
		node := &skewed.nodes[i]
		if at := before.indexOf(node.slot); at != Vacant {
			// The shards may have been split since.
			was := before.nodes[at].replicas * amount(d.shards/before.shards)
			node.aimFor(d.scaled(node.replicas, was, replicas[node.slot], 1), d.width)
			node.primaryBounds.include(d.scaled(node.replicas, was, primaries[node.slot], d.width).bounds(d.width))
		}
		enclosure := d.enclosure(uint16(i))
		sum := byEnclosure[enclosure]
		byEnclosure[enclosure] = totals{sum.ideal + node.replicas, sum.aimed + node.aim}
	}
	// A node that left may have had more than its share. Unless the others make room for
	// that, it all goes to the nodes that were emptied.
	for i := range skewed.nodes {
		if node, sum := &skewed.nodes[i], byEnclosure[d.enclosure(uint16(i))]; sum.aimed < sum.ideal {
			node.aimFor(d.proportion(node.aim, sum.ideal, sum.aimed, 1), d.width)
		}
	}
	return &skewed
}

// aimFor widens a node's bounds to a number of replicas. Primaries follow, as they can
// be balanced only if each node is free to have an even part of its replicas as such.
func (n *idealNode) aimFor(replicas amount, width int) {
	n.aim = replicas
	n.replicaBounds.include(replicas.bounds(1))
	n.primaryBounds.include(replicas.bounds(width))
}

func (b *bounds) include(other bounds) {
	*b = bounds{min(b.floor, other.floor), max(b.ceiling, other.ceiling)}
}

// scaled is ideal × held ÷ (was ÷ divisor), or ideal itself where rounding explains held.
func (d *Ideal) scaled(ideal, was amount, held, divisor int) amount {
	if limits := was.bounds(divisor); limits.floor <= held && held <= limits.ceiling {
		return ideal
	}
	return d.proportion(ideal, amount(held*divisor)<<amountBits, was, divisor)
}

// proportion is a × b ÷ c, but at most divisor replicas of every shard.
func (d *Ideal) proportion(a, b, c amount, divisor int) amount {
	most := amount(d.shards*divisor) << amountBits
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high >= uint64(c) {
		return most
	}
	quotient, _ := bits.Div64(high, low, uint64(c))
	return min(amount(quotient), most)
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
