package ring

import (
	"cmp"
	"iter"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// flow goes from a slot of one version to a slot of another. Either may be Vacant.
type flow struct{ from, to uint16 }

// flows sums each flow's fraction of all replica placements. A large change has millions,
// and a map of them would miss the cache for each. Both slices are by slot + 1, which is 0 for Vacant.
type flows struct {
	// byGiver may name a taker more than once, until it is folded.
	byGiver [][]gift
	// places is all 0 between folds.
	places []uint16
}

type gift struct {
	to       uint16
	fraction float64
}

func newFlows(before, after *Ring) *flows {
	return &flows{byGiver: make([][]gift, before.Slots()+1), places: make([]uint16, after.Slots()+1)}
}

func (all *flows) add(f flow, fraction float64) {
	gifts := &all.byGiver[f.from+1]
	if len(*gifts) == cap(*gifts) {
		folded := all.fold(*gifts)
		*gifts = slices.Grow(folded, max(len(folded), 4))
	}
	*gifts = append(*gifts, gift{f.to, fraction})
}

// fold sums, in place, the gifts to each taker.
func (all *flows) fold(gifts []gift) []gift {
	folded := gifts[:0]
	for _, g := range gifts {
		if place := &all.places[g.to+1]; *place > 0 {
			folded[*place-1].fraction += g.fraction
		} else {
			folded = append(folded, g)
			*place = uint16(len(folded))
		}
	}
	for _, g := range folded {
		all.places[g.to+1] = 0
	}
	return folded
}

// handovers pairs the nodes that gain a range with those that lose it, and gives
// each pair's part of the range's placements.
func handovers(d scheme.Difference, heirs []uint16) iter.Seq2[flow, float64] {
	return func(yield func(flow, float64) bool) {
		if len(d.To) == 0 {
			for _, from := range d.From {
				if !yield(flow{from, scheme.Vacant}, 1/float64(len(d.From))) {
					return
				}
			}
		}
		losers := d.From
		for _, to := range d.To {
			if slices.ContainsFunc(d.From, func(from uint16) bool { return heirs[from] == to }) {
				continue
			}
			f := flow{scheme.Vacant, to}
			if i := slices.IndexFunc(losers, func(from uint16) bool { return !slices.Contains(d.To, heirs[from]) }); i >= 0 {
				f.from, losers = losers[i], losers[i+1:]
			}
			if !yield(f, 1/float64(len(d.To))) {
				return
			}
		}
	}
}

func (all *flows) largest(count int, before, after *Ring) []*pb.Flow {
	type sized struct {
		flow
		fraction float64
	}
	larger := func(a, b sized) int {
		return cmp.Or(cmp.Compare(b.fraction, a.fraction), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	}
	// Only the flows that beat the last one kept are sorted.
	var kept []sized
	var last sized
	for giver, gifts := range all.byGiver {
		for _, g := range all.fold(gifts) {
			if candidate := (sized{flow{uint16(giver) - 1, g.to}, g.fraction}); larger(candidate, last) < 0 {
				kept = append(kept, candidate)
			}
			if len(kept) > 2*count {
				slices.SortFunc(kept, larger)
				kept, last = kept[:count], kept[count]
			}
		}
	}
	slices.SortFunc(kept, larger)
	var listed []*pb.Flow
	for _, f := range kept[:min(count, len(kept))] {
		listed = append(listed, &pb.Flow{From: before.Node(f.from).GetId(), To: after.Node(f.to).GetId(), Fraction: f.fraction})
	}
	return listed
}
