package ring

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

func TestDifferencesAreExactlyWhereAnswersDiffer(t *testing.T) {
	for seed := range uint64(30) {
		history, random := randomHistory(t, seed, 25), rand.New(rand.NewPCG(seed, 1))
		for i, after := range history {
			before := history[max(0, i-1-random.IntN(4))]
			differences := slices.Collect(Differences(before, after))
			probes := []uint64{0, math.MaxUint64, random.Uint64(), random.Uint64(), random.Uint64()}
			for _, d := range differences {
				probes = append(probes, d.First-1, d.First, d.Last, d.Last+1)
			}
			for _, position := range probes {
				was, is := idsAt(before, position), idsAt(after, position)
				at := slices.IndexFunc(differences, func(d scheme.Difference) bool { return d.First <= position && position <= d.Last })
				if at < 0 {
					require.Equal(t, was, is, "seed %d, position %d", seed, position)
					continue
				}
				require.NotEqual(t, was, is)
				require.Equal(t, was, idsOf(before, differences[at].From))
				require.Equal(t, is, idsOf(after, differences[at].To))
			}
		}
	}
}

func TestPlansAndSharesAgreeWithASample(t *testing.T) {
	const samples, tolerance = 4096, 0.02
	for seed := range uint64(8) {
		history := randomHistory(t, seed, 15)
		for i, after := range history[1:] {
			before := history[i]
			if after.Len() == 0 {
				continue
			}
			var moved, primaries float64
			shares := map[string]float64{}
			for sample := range uint64(samples) {
				position := sample * 0x9e3779b97f4a7c15
				was, is := idsAt(before, position), idsAt(after, position)
				for _, id := range is {
					shares[id] += 1.0 / samples / float64(len(is))
					if !slices.Contains(was, id) {
						moved += 1.0 / samples / float64(len(is))
					}
				}
				if len(was) == 0 || was[0] != is[0] {
					primaries += 1.0 / samples
				}
			}
			plan := NewPlan(before, after)
			require.InDelta(t, moved, plan.GetMoved(), tolerance)
			require.InDelta(t, primaries, plan.GetPrimariesMoved(), tolerance)
			require.LessOrEqual(t, lowerBound(before, after, heirs(before, after)), plan.GetMoved()+1e-9)
			total := 0.0
			for _, node := range after.Describe().GetNodes() {
				require.InDelta(t, shares[node.GetId()], node.GetShare(), tolerance)
				total += node.GetShare()
			}
			require.InDelta(t, 1, total, 1e-9)
		}
	}
}

func TestThePlanOfAFourthNode(t *testing.T) {
	before := next(t, nil, apply(&pb.Settings{Shards: new(uint32(12))}, equalNodes(3)...))
	plan := NewPlan(before, next(t, before, add(&pb.Node{Id: "new"})))
	assert.InDelta(t, 0.25, plan.GetMoved(), 1e-12)
	assert.InDelta(t, 0.25, plan.GetLowerBound(), 1e-12)
	require.Len(t, plan.GetShares(), 4)
	assert.InDelta(t, 1.0/3, plan.GetShares()[0].GetBefore(), 1e-12)
	assert.Equal(t, "new", plan.GetShares()[3].GetId())
	assert.Zero(t, plan.GetShares()[3].GetBefore())
	assert.InDelta(t, 0.25, plan.GetShares()[3].GetAfter(), 1e-12)

	deletion := NewPlan(before, nil)
	assert.InDelta(t, 1, deletion.GetMoved(), 1e-12)
	assert.Len(t, deletion.GetShares(), 3)
}

func TestPlansListRangesAndFlows(t *testing.T) {
	before := next(t, nil, withTable(3, 0, 1, 0, 1, 1, 2, 2, 0))
	after := next(t, before, withTable(3, 0, 2, 0, 2, 2, 1, 2, 1))
	plan := Listing{Max: 2, Start: 1 << 63}.Plan(before, after)
	assert.Equal(t, uint32(3), plan.GetRangeCount())
	require.Len(t, plan.GetRanges(), 2)
	assert.Equal(t, Encode(&pb.Range{First: 2 << 62, Last: 3<<62 - 1, From: []string{"n1", "n2"}, To: []string{"n2", "n1"}}), Encode(plan.GetRanges()[0]))
	require.Len(t, plan.GetFlows(), 2)
	assert.Equal(t, Encode(&pb.Flow{From: "n1", To: "n2", Fraction: 0.25}), Encode(plan.GetFlows()[0]))
	assert.Equal(t, Encode(&pb.Flow{From: "n0", To: "n1", Fraction: 0.125}), Encode(plan.GetFlows()[1]))
}

func TestASchemeWithoutRangesIsPlannedOnAStatedSample(t *testing.T) {
	before := next(t, nil, apply(&pb.Settings{Scheme: "jump"}, equalNodes(4)...))
	after := next(t, before, add(&pb.Node{Id: "new"}))
	plan := Listing{Max: 10}.Plan(before, after)
	assert.Equal(t, uint32(65536), plan.GetSampleSize())
	assert.InDelta(t, 0.2, plan.GetMoved(), 0.01)
	assert.Len(t, plan.GetFlows(), 4)
	require.Len(t, plan.GetRanges(), 10)
	for _, moved := range plan.GetRanges() {
		assert.Equal(t, idsAt(before, moved.GetFirst()), moved.GetFrom())
		assert.Equal(t, []string{"new"}, moved.GetTo())
	}
}

func TestEverySchemesFirstAndLastNodesMoveEverything(t *testing.T) {
	for _, r := range ringsOfEveryScheme(t) {
		for _, plan := range []*pb.Plan{NewPlan(nil, r), NewPlan(r, nil)} {
			assert.InDelta(t, 1, plan.GetMoved(), 1e-9, r.Settings().GetScheme())
			assert.InDelta(t, 1, plan.GetLowerBound(), 1e-9, r.Settings().GetScheme())
		}
	}
}

func TestAPlanListsTheLargestOfManyFlows(t *testing.T) {
	before := next(t, nil, apply(&pb.Settings{Shards: new(uint32(4096))}, equalNodes(20)...))
	after := next(t, before, apply(nil, equalNodes(40)...))
	all := Listing{Max: 400}.Plan(before, after).GetFlows()
	require.Greater(t, len(all), 300)
	for _, count := range []int{1, 20, 150} {
		assert.Equal(t, Encode(&pb.Plan{Flows: all[:count]}), Encode(&pb.Plan{Flows: Listing{Max: count}.Plan(before, after).GetFlows()}))
	}
}

func TestOnlyAPlanForManyCallersOfALargeRingHasNoShares(t *testing.T) {
	r := next(t, nil, apply(nil, equalNodes(100)...))
	assert.Len(t, Listing{Callers: 100}.Plan(nil, r).GetShares(), 100)
	crowded := Listing{Callers: 101}.Plan(nil, r)
	assert.Empty(t, crowded.GetShares())
	assert.InDelta(t, 1, crowded.GetMoved(), 1e-9)
}
