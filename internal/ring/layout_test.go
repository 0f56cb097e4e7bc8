package ring

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func layoutOf(t *testing.T, r *Ring, request *pb.GetLayoutRequest) *pb.GetLayoutResponse {
	t.Helper()
	layout, err := r.Layout(request)
	require.NoError(t, err)
	return layout
}

func TestArcsCoverTheirRangeAndAgreeWithLookups(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, settings := range []*pb.Settings{{Shards: new(uint32(100)), Replicas: new(uint32(2))}, {Scheme: "vnodes"}, {Scheme: "ketama"}, {Scheme: "rendezvous"}} {
		// The removal sets slots apart from indexes.
		r := next(t, next(t, nil, apply(settings, equalNodes(5)...)), remove("n1"))
		ranges := [][2]uint64{{0, math.MaxUint64}, {0, 0}, {math.MaxUint64 - 3, math.MaxUint64}}
		for range 20 {
			a, b := random.Uint64(), random.Uint64()
			ranges = append(ranges, [2]uint64{min(a, b), max(a, b)})
		}
		for _, span := range ranges {
			for _, limit := range []uint32{7, 1000} {
				layout := layoutOf(t, r, &pb.GetLayoutRequest{First: span[0], Last: &span[1], MaxArcs: limit})
				require.LessOrEqual(t, len(layout.GetArcs()), int(limit))
				require.Equal(t, settings.GetScheme() != "rendezvous", layout.GetHasRanges())
				if limit == 1000 {
					require.NotEqual(t, layout.GetHasRanges(), layout.GetSampled())
				}
				at := span[0]
				for _, arc := range layout.GetArcs() {
					id := layout.GetRing().GetNodes()[arc.GetNodeIndex()].GetId()
					require.Equal(t, at, arc.GetFirst())
					require.Equal(t, idsAt(r, at)[0], id)
					require.True(t, layout.GetSampled() || idsAt(r, arc.GetLast())[0] == id)
					at = arc.GetLast() + 1
				}
				require.Equal(t, span[1], at-1)
			}
		}
	}
}

func TestLayoutOfOneNodeAndOfNone(t *testing.T) {
	r := next(t, nil, apply(&pb.Settings{Shards: new(uint32(100))}, &pb.Node{Id: "a", Weight: new(9.0)}, &pb.Node{Id: "b"}))
	assert.InDeltaSlice(t, []float64{0.9, 0.1}, layoutOf(t, r, &pb.GetLayoutRequest{}).GetIdealShares(), 1e-9)

	own := layoutOf(t, r, &pb.GetLayoutRequest{NodeId: "b", MaxArcs: 10, ArcsOnly: true})
	assert.False(t, own.GetSampled())
	assert.Len(t, own.GetArcs(), 10)
	assert.False(t, slices.ContainsFunc(own.GetArcs(), func(arc *pb.Arc) bool { return idsAt(r, arc.GetFirst())[0] != "b" }))
	assert.Empty(t, own.GetRing().GetNodes())

	assert.Empty(t, layoutOf(t, next(t, nil, apply(nil)), &pb.GetLayoutRequest{}).GetArcs())
	_, err := r.Layout(&pb.GetLayoutRequest{MaxArcs: 16385})
	require.ErrorContains(t, err, "max_arcs is 16385")
	_, err = r.Layout(&pb.GetLayoutRequest{First: 2, Last: new(uint64(1))})
	require.ErrorContains(t, err, "past last")
}
