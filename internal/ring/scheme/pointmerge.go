package scheme

import (
	"cmp"
	"math"
	"slices"
)

// point has its node's rank, the place that pointRule.arrange gives it.
type point struct {
	position    uint64
	rank, owner uint16
}

func (x point) compare(y point) int {
	if x.position != y.position {
		return cmp.Compare(x.position, y.position)
	}
	return cmp.Compare(x.rank, y.rank)
}

// ranksOf gives each slot's rank, or Vacant.
func ranksOf(arranged []namedNode, slots int) []uint16 {
	ranks := slices.Repeat([]uint16{Vacant}, slots)
	for rank, n := range arranged {
		ranks[n.Slot] = uint16(rank)
	}
	return ranks
}

// sortPoints takes ranks by slot.
func sortPoints(positions []uint64, owners, ranks []uint16) []point {
	count := uint64(len(positions))
	starts := make([]uint32, count+1)
	for _, position := range positions {
		starts[bucketOf(position, count)]++
	}
	for b := range count {
		starts[b+1] += starts[b]
	}
	// Filling each bucket from its end leaves starts pointing at its beginning.
	sorted := make([]point, count)
	for i, position := range slices.Backward(positions) {
		start := &starts[bucketOf(position, count)]
		*start--
		sorted[*start] = point{position, ranks[owners[i]], owners[i]}
	}
	for b := range count {
		if bucket := sorted[starts[b]:starts[b+1]]; len(bucket) > 1 {
			slices.SortFunc(bucket, point.compare)
		}
	}
	return sorted
}

// inheritance is what a point ring takes over from the one before it, if anything.
type inheritance struct {
	// These are the earlier points, without the arc that wraps round.
	positions []uint64
	owners    []uint16
	// kept is set at the slots whose points stay.
	kept []bool
}

// inherit keeps the points of the nodes that would make the same ones again. previous may be nil.
func (p *Placement) inherit(def *definition, nodes []namedNode, counts []int, previous *Placement) inheritance {
	slots := slotCount(p.nodes)
	if previous == nil || previous.points == nil || previous.config != p.config {
		return inheritance{kept: make([]bool, slots)}
	}
	slots = max(slots, slotCount(previous.nodes))
	former, formerCounts, total := def.countPoints(p.config, previous.nodes)
	in := inheritance{previous.points.positions[:total], previous.points.owners[:total], make([]bool, slots)}
	formerRanks, last := ranksOf(former, slots), -1
	for i, n := range nodes {
		// Kept nodes must keep their order too, for it has settled their ties.
		rank := int(formerRanks[n.Slot])
		if rank != Vacant && rank > last && former[rank].name == n.name && formerCounts[rank] == counts[i] && slices.Equal(former[rank].Tokens, n.Tokens) {
			in.kept[n.Slot], last = true, rank
		}
	}
	return in
}

// stretch is a run of arcs that were neighbours before too, starting at arc from.
type stretch struct{ at, from, length int }

// merge lays the kept and the fresh points out in the room of positions and owners.
func (in inheritance) merge(fresh []point, ranks []uint16, positions []uint64, owners []uint16) (*points, []stretch) {
	stretches := make([]stretch, 0, min(len(fresh)+1, len(in.owners)))
	for from := 0; from < len(in.owners) || len(fresh) > 0; {
		// No point comes after this one.
		next := point{position: math.MaxUint64, rank: Vacant}
		if len(fresh) > 0 {
			next = fresh[0]
		}
		end := from
		for end < len(in.owners) && in.kept[in.owners[end]] &&
			(in.positions[end] < next.position || in.positions[end] == next.position && ranks[in.owners[end]] < next.rank) {
			end++
		}
		switch {
		case end > from:
			stretches = append(stretches, stretch{len(owners), from, end - from})
			positions, owners, from = append(positions, in.positions[from:end]...), append(owners, in.owners[from:end]...), end
		case from < len(in.owners) && !in.kept[in.owners[from]]:
			from++
		default:
			positions, owners, fresh = append(positions, next.position), append(owners, next.owner), fresh[1:]
		}
	}
	return indexPoints(append(positions, math.MaxUint64), append(owners, owners[0])), stretches
}
