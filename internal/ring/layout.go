package ring

import (
	"cmp"
	"iter"
	"math"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Layout gives what it takes to draw the ring.
func (r *Ring) Layout(request *pb.GetLayoutRequest) (*pb.GetLayoutResponse, error) {
	const usualArcs, mostArcs = 1024, 16384
	first, last, limit := request.GetFirst(), uint64(math.MaxUint64), cmp.Or(request.GetMaxArcs(), usualArcs)
	if request.Last != nil {
		last = request.GetLast()
	}
	switch {
	case limit > mostArcs:
		return nil, invalid("max_arcs is %d, over the limit of %d", limit, mostArcs)
	case first > last:
		return nil, invalid("first is %d, past last, which is %d; ask for a range that wraps round in two parts", first, last)
	}

	p := r.placement
	layout := &pb.GetLayoutResponse{HasRanges: p.HasRanges()}
	if request.GetArcsOnly() {
		layout.Ring = r.Summary()
	} else {
		layout.Ring, layout.IdealShares = r.Describe(), r.idealShares()
	}
	if p.Width() == 0 {
		return layout, nil
	}
	fits := false
	if p.HasRanges() {
		layout.Arcs, fits = r.listArcs(p.Arcs(first, last), request.GetNodeId(), int(limit))
	}
	if layout.Sampled = !fits; !fits {
		layout.Arcs, _ = r.listArcs(p.SampleArcs(first, last, uint64(limit)), request.GetNodeId(), int(limit))
	}
	return layout, nil
}

func (r *Ring) idealShares() []float64 {
	shares := make([]float64, r.Len())
	if r.placement.Width() > 0 {
		for i, e := range r.entries {
			shares[i] = r.placement.IdealShare(e.placed.Slot)
		}
	}
	return shares
}

// listArcs keeps the arcs of one node, or of all if id is empty, and gives up past limit.
func (r *Ring) listArcs(arcs iter.Seq[scheme.Arc], id string, limit int) (listed []*pb.Arc, fits bool) {
	indexes, wanted := make([]uint32, r.Slots()), make([]bool, r.Slots())
	for i, e := range r.entries {
		indexes[e.placed.Slot], wanted[e.placed.Slot] = uint32(i), id == "" || id == e.placed.ID
	}
	for arc := range arcs {
		if !wanted[arc.Slot] {
			continue
		}
		if len(listed) == limit {
			return nil, false
		}
		listed = append(listed, &pb.Arc{First: arc.First, Last: arc.Last, NodeIndex: indexes[arc.Slot]})
	}
	return listed, true
}
