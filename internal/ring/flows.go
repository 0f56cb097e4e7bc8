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

// flows holds each flow's fraction of all replica placements.
type flows map[flow]float64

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

func (all flows) largest(count int, before, after *Ring) []*pb.Flow {
	type sized struct {
		flow
		fraction float64
	}
	larger := func(a, b sized) int {
		return cmp.Or(cmp.Compare(b.fraction, a.fraction), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	}
	// A large change has millions of flows, so only those that beat the last one kept are sorted.
	var kept []sized
	var last sized
	for f, fraction := range all {
		if candidate := (sized{f, fraction}); larger(candidate, last) < 0 {
			kept = append(kept, candidate)
		}
		if len(kept) > 2*count {
			slices.SortFunc(kept, larger)
			kept, last = kept[:count], kept[count]
		}
	}
	slices.SortFunc(kept, larger)
	var listed []*pb.Flow
	for _, f := range kept[:min(count, len(kept))] {
		listed = append(listed, &pb.Flow{From: before.Node(f.from).GetId(), To: after.Node(f.to).GetId(), Fraction: f.fraction})
	}
	return listed
}
