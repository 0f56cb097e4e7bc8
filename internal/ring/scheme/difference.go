package scheme

import (
	"iter"
	"math"
	"slices"
)

// Difference is a range of positions, both ends included, whose nodes differ
// between two placements. From and To are slots of the one and of the other.
type Difference struct {
	First, Last uint64
	From, To    []uint16
}

// Fraction is the part of the circle that d covers.
func (d Difference) Fraction() float64 { return (float64(d.Last-d.First) + 1) / circle }

// Unchanged tells whether From and To are the same nodes; heirs is as for Differences.
func (d Difference) Unchanged(heirs []uint16) bool {
	return slices.EqualFunc(d.From, d.To, func(from, to uint16) bool { return heirs[from] == to })
}

// Differences lists, in order, the longest ranges whose nodes, or their order,
// differ. heirs gives for each slot of a the same node's slot in b, or Vacant.
//
// Across two key hashes, or where a scheme has no ranges, it gives the whole circle,
// from no nodes to no nodes, unless nothing can have moved. See Sample.
func Differences(a, b *Placement, heirs []uint16) iter.Seq[Difference] {
	return func(yield func(Difference) bool) {
		if a == b {
			return
		}
		if !comparableByRange(a, b) {
			if !routedAlike(a, b) {
				yield(Difference{Last: math.MaxUint64})
			}
			return
		}
		sameRows := a.Width() == b.Width() && slotsKept(a, b, heirs)
		candidates := overlaps(a, b, sameRows && a.points != nil && b.points != nil)
		if sameRows && a.shards > 0 && a.shards == b.shards {
			candidates = changedShards(a, b)
		}
		var run Difference
		running := false
		for d := range candidates {
			if d.Unchanged(heirs) {
				continue
			}
			if running && run.Last+1 == d.First && slices.Equal(run.From, d.From) && slices.Equal(run.To, d.To) {
				run.Last = d.Last
				continue
			}
			if running && !yield(run) {
				return
			}
			run, running = d, true
		}
		if running {
			yield(run)
		}
	}
}

// comparableByRange tells whether a range of positions holds the same keys, and one
// list of nodes, in each placement. An empty one has no nodes anywhere.
func comparableByRange(a, b *Placement) bool {
	switch {
	case a.Width() == 0:
		return b.Width() == 0 || b.layout.hasRanges()
	case b.Width() == 0:
		return a.layout.hasRanges()
	}
	return a.layout.hasRanges() && b.layout.hasRanges() && sameKeyHash(a, b)
}

func sameKeyHash(a, b *Placement) bool {
	return a.hash == b.hash && a.config.HashTag == b.config.HashTag
}

// routedAlike tells whether two placements without ranges must give every key the same ids.
func routedAlike(a, b *Placement) bool {
	def := definitions[a.config.Scheme]
	return a.config == b.config && !a.layout.hasRanges() &&
		slices.EqualFunc(a.nodes, b.nodes, func(x, y *Node) bool { return x == y || x.ID == y.ID && def.samePlace(x, y) })
}

// slotsKept tells whether equal cells of a and b name the same node.
func slotsKept(a, b *Placement, heirs []uint16) bool {
	used := make([]bool, len(heirs))
	for _, n := range a.nodes {
		used[n.Slot] = true
	}
	return !slices.ContainsFunc(b.nodes, func(n *Node) bool {
		return int(n.Slot) < len(used) && used[n.Slot] && heirs[n.Slot] != n.Slot
	})
}

// overlaps cuts the circle at every border of either placement. With skip, which is for
// point rings whose rows compare, it may leave out arcs that both have alike.
func overlaps(a, b *Placement, skip bool) iter.Seq[Difference] {
	return func(yield func(Difference) bool) {
		before, after := arcCursor{placement: a}, arcCursor{placement: b}
		for first := uint64(0); ; {
			from, fromEnd := before.seek(first)
			to, toEnd := after.seek(first)
			last := min(fromEnd, toEnd)
			if !yield(Difference{first, last, from, to}) || last == math.MaxUint64 {
				return
			}
			if skip && fromEnd == toEnd {
				if last = skipAlike(&before, &after); last == math.MaxUint64 {
					return
				}
			}
			first = last + 1
		}
	}
}

// arcCursor walks a placement's arcs clockwise.
type arcCursor struct {
	placement *Placement
	arc       int
}

func (c *arcCursor) seek(position uint64) (slots []uint16, end uint64) {
	if c.placement.Width() == 0 {
		return nil, math.MaxUint64
	}
	for ; ; c.arc++ {
		if end = c.placement.arcEnd(c.arc); end >= position {
			return c.placement.table.Row(c.arc), end
		}
	}
}

// skipAlike takes two cursors whose arcs end together past the equal arcs that follow,
// and gives the end of the last.
func skipAlike(a, b *arcCursor) uint64 {
	p, q := a.placement, b.placement
	ends, otherEnds := p.points.positions, q.points.positions
	i, j := a.arc+1, b.arc+1
	for i < len(ends) && j < len(otherEnds) && ends[i] == otherEnds[j] && slices.Equal(p.table.Row(i), q.table.Row(j)) {
		i, j = i+1, j+1
	}
	a.arc, b.arc = i-1, j-1
	return ends[a.arc]
}

// changedShards is the shortcut for tables of one shape, where most rows are equal.
func changedShards(a, b *Placement) iter.Seq[Difference] {
	return func(yield func(Difference) bool) {
		done := -1
		for cell := range ChangedCells(a.table.Cells, b.table.Cells) {
			shard := cell / a.Width()
			if shard == done {
				continue
			}
			done = shard
			first, last := a.ShardRange(shard)
			if !yield(Difference{first, last, a.table.Row(shard), b.table.Row(shard)}) {
				return
			}
		}
	}
}

// ChangedCells lists, in order, the indexes at which two tables of one size differ.
func ChangedCells(a, b []uint16) iter.Seq[int] {
	// Arrays compare a vector at a time; slices do not.
	const block = 64
	return func(yield func(int) bool) {
		for start := 0; start < len(a); start += block {
			end := min(start+block, len(a))
			if end-start == block && *(*[block]uint16)(a[start:]) == *(*[block]uint16)(b[start:]) {
				continue
			}
			for i := start; i < end; i++ {
				if a[i] != b[i] && !yield(i) {
					return
				}
			}
		}
	}
}
