package ring

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

func tenantRing(t testing.TB, replicas uint32, count int, describe func(i int) (zone int, weight float64)) *Ring {
	nodes := equalNodes(count)
	for i, node := range nodes {
		zone, weight := describe(i)
		node.Zone, node.Weight = fmt.Sprint("z", zone), &weight
	}
	return next(t, nil, apply(&pb.Settings{Replicas: &replicas, Shards: new(uint32(64))}, nodes...))
}

func threeEvenZones(i int) (int, float64) { return i % 3, 1 }

func shardOf(t testing.TB, r *Ring, tenant string, size int) *ShuffleShard {
	shard, err := r.ShuffleShard(tenant, size)
	require.NoError(t, err)
	return &shard
}

func (s *ShuffleShard) ids() []string { return idsOf(s.ring, s.Slots()) }

func (s *ShuffleShard) idsAt(position uint64) []string {
	return idsOf(s.ring, s.route(position, new(scheme.Row)))
}

func (s *ShuffleShard) idsNotIn(other *ShuffleShard) []string {
	others := other.ids()
	return slices.DeleteFunc(s.ids(), func(id string) bool { return slices.Contains(others, id) })
}

// The values are those of docs/tenants.md, and come from another implementation of its text.
func TestShuffleShardsNeverChange(t *testing.T) {
	r := tenantRing(t, 3, 12, func(i int) (int, float64) { return i % 3, float64(1 + i%4) })
	for _, c := range []struct {
		tenant string
		size   int
		want   string
	}{
		{"acme", 2, "n2,n3 n3,n2 n2,n3 n2,n3"},
		{"acme", 4, "n2,n3,n4,n6 n3,n2,n4 n2,n3,n4 n2,n6,n4"},
		{"globex", 7, "n1,n10,n11,n2,n3,n6,n7 n10,n11,n3 n3,n1,n11 n3,n1,n11"},
		{"租户", 5, "n0,n10,n2,n6,n7 n6,n7,n2 n7,n2,n0 n10,n6,n2"},
	} {
		shard := shardOf(t, r, c.tenant, c.size)
		got := strings.Join(shard.ids(), ",")
		for _, position := range []uint64{0, 1, 1 << 63} {
			got += " " + strings.Join(shard.idsAt(position), ",")
		}
		assert.Equal(t, c.want, got)
	}
}

// assertSpread checks that no zone which has more to give is two behind another.
func assertSpread(t *testing.T, r *Ring, chosen, all []uint16) {
	t.Helper()
	counts, most := map[string]int{}, 0
	for _, slot := range chosen {
		counts[r.Node(slot).GetZone()]++
		most = max(most, counts[r.Node(slot).GetZone()])
	}
	for _, slot := range all {
		if !slices.Contains(chosen, slot) {
			require.GreaterOrEqual(t, counts[r.Node(slot).GetZone()], most-1)
		}
	}
}

func TestOneNodeChangesAtMostOneOfASubset(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		count, zones := 1+random.IntN(24), 1+random.IntN(6)
		before := tenantRing(t, 1+random.Uint32N(4), count, func(int) (int, float64) { return random.IntN(zones), float64(1 + random.IntN(3)) })
		// Read backwards, a join is a leave.
		after := next(t, before, add(&pb.Node{Id: "new", Zone: fmt.Sprint("z", random.IntN(zones+1))}))
		for size := 1; size <= count+1; size++ {
			tenant := fmt.Sprint("tenant-", random.Uint32())
			was, is := shardOf(t, before, tenant, size), shardOf(t, after, tenant, size)
			require.Len(t, was.ids(), min(size, count))
			require.Len(t, slices.Compact(is.ids()), size)
			require.Subset(t, []string{"new"}, is.idsNotIn(was))
			require.Empty(t, was.idsNotIn(shardOf(t, before, tenant, size+1)), "growing only adds")
			assertSpread(t, after, is.Slots(), shardOf(t, after, tenant, MaxNodes).Slots())
			for range 10 {
				position := random.Uint64()
				if from, to := was.idsAt(position)[0], is.idsAt(position)[0]; from != to && to != "new" {
					require.NotContains(t, is.ids(), from, "a key moved between nodes that stay")
				}
				replicas := is.route(position, new(scheme.Row))
				require.Len(t, slices.Compact(slices.Sorted(slices.Values(replicas))), min(size, after.Placement().Width()))
				assertSpread(t, after, replicas, is.Slots())
			}
		}
	}
}

func TestTenantsOverlapAsChanceHasIt(t *testing.T) {
	const nodes, size, pairs = 30, 6, 10_000
	r := tenantRing(t, 1, nodes, threeEvenZones)
	var overlaps [size + 1]float64
	uses := map[string]int{}
	for i := range pairs {
		a, b := shardOf(t, r, fmt.Sprint("t", 2*i), size), shardOf(t, r, fmt.Sprint("t", 2*i+1), size)
		overlaps[size-len(a.idsNotIn(b))]++
		for _, id := range a.ids() {
			uses[id]++
		}
	}
	// In each of three zones, two draws of 2 from 10 share 0, 1 or 2 nodes.
	inZone := [3]float64{28. / 45, 16. / 45, 1. / 45}
	var expected [size + 1]float64
	for i := range 27 {
		expected[i%3+i/3%3+i/9] += pairs * inZone[i%3] * inZone[i/3%3] * inZone[i/9]
	}
	for shared, want := range expected {
		assert.InDelta(t, want, overlaps[shared], 4*math.Sqrt(want)+1, "%d shared", shared)
	}
	require.Len(t, uses, nodes)
	for id, count := range uses {
		assert.InEpsilon(t, pairs*size/nodes, count, 0.08, id)
	}
}

func TestWeightsDivideASubsetsKeysAndCountOnce(t *testing.T) {
	const keys = 60_000
	r := tenantRing(t, 1, 60, func(i int) (int, float64) { return i % 3, float64(1 + i%2) })
	shard, total := shardOf(t, r, "acme", 9), 0.0
	for _, slot := range shard.Slots() {
		total += r.Node(slot).GetWeight()
	}
	ofTenant, ofWeight := map[uint16]float64{}, map[float64]float64{}
	for i := range uint64(keys) {
		slot, _ := shard.Primary(i)
		ofTenant[slot]++
		slot, _ = shardOf(t, r, fmt.Sprint("t", i), 9).Primary(0)
		ofWeight[r.Node(slot).GetWeight()]++
	}
	for _, slot := range shard.Slots() {
		assert.InEpsilon(t, keys*r.Node(slot).GetWeight()/total, ofTenant[slot], 0.05)
	}
	assert.InDelta(t, 2, ofWeight[2]/ofWeight[1], 0.2, "over all tenants")
}

func TestLookupsPassOverDownNodesInsideTheSubset(t *testing.T) {
	r := tenantRing(t, 2, 12, threeEvenZones)
	healthy := shardOf(t, r, "acme", 4)
	members := healthy.ids()
	for i, id := range members {
		r = next(t, r, func(d *Draft) error { return d.UpdateNode(&pb.UpdateNodeRequest{Id: id, Down: new(true)}) })
		shard, up := shardOf(t, r, "acme", 4), members[i+1:]
		strict := shardOf(t, next(t, r, func(d *Draft) error { return d.Update(&pb.Settings{OnDown: "fail"}, false) }), "acme", 4)
		require.Equal(t, members, shard.ids())
		for position := range uint64(100) {
			slot, err := shard.Primary(position)
			if len(up) == 0 {
				require.ErrorContains(t, err, "no node of the tenant's shuffle shard is up")
				continue
			}
			got := shard.idsAt(position)
			require.Equal(t, got[0], r.Node(slot).GetId())
			if left := slices.DeleteFunc(healthy.idsAt(position), func(id string) bool { return !slices.Contains(up, id) }); len(left) > 0 {
				require.Equal(t, left, got)
				continue
			}
			require.Subset(t, up, got)
			_, err = strict.Primary(position)
			require.ErrorContains(t, err, "on_down is fail")
		}
	}
}

func TestReplaceKeepsSubsetsWhereTheSchemeKeepsNames(t *testing.T) {
	for _, name := range []string{"vnodes", "rendezvous", "balanced"} {
		before := next(t, nil, apply(&pb.Settings{Scheme: name}, equalNodes(10)...))
		after := next(t, before, func(d *Draft) error { return d.ReplaceNode("n3", "other", nil) })
		for i := range 100 {
			was, is := shardOf(t, before, fmt.Sprint(i), 4), shardOf(t, after, fmt.Sprint(i), 4)
			require.LessOrEqual(t, len(is.idsNotIn(was)), 1)
			if name != "balanced" {
				require.Equal(t, was.Slots(), is.Slots())
				require.Equal(t, was.route(7, new(scheme.Row)), is.route(7, new(scheme.Row)))
			}
		}
	}
}

func TestShuffleShardRefusals(t *testing.T) {
	r := tenantRing(t, 9, 200, threeEvenZones)
	refusal := func(r *Ring, tenant string, size uint32) error {
		_, err := r.Within(&pb.ShuffleShard{Tenant: tenant, Size: size})
		return err
	}
	require.NoError(t, refusal(r, "a", math.MaxUint32))
	require.ErrorContains(t, refusal(r, "", 1), "needs a tenant")
	require.ErrorContains(t, refusal(r, "a", 0), "size is 0")
	require.ErrorContains(t, refusal(r, strings.Repeat("a", MaxKeyBytes+1), 1), "64 KiB")
	require.ErrorContains(t, refusal(next(t, nil, apply(nil)), "a", 1), "is empty")
	require.ErrorContains(t, refusal(next(t, nil, apply(&pb.Settings{Handoff: new(true), Shards: new(uint32(8))}, equalNodes(2)...)), "a", 1), "has handoff")
	_, err := shardOf(t, r, "a", 200).AnswerBatch(make([]uint64, 100_000))
	require.ErrorContains(t, err, "over the limit of 55555")
}
