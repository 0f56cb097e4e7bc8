package allocate

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGrowAndShrink(t *testing.T) {
	for _, replicas := range []int{1, 2, 3, 5} {
		for _, zones := range []int{1, 3} {
			spec := equalSpec(7, zones, 2, 1024, replicas)
			var table Table
			for _, nodes := range []int{1, 2, 3, 4, 5, 6, 7, 6, 5, 4, 3, 2, 1} {
				table = allocateChecked(t, firstNodes(spec, nodes), table, 0)
				require.Equal(t, min(nodes, replicas), table.Width)
			}
		}
	}
}

func TestLopsidedWeights(t *testing.T) {
	for replicas, want := range map[int]float64{1: 0.5, 2: 1, 3: 1000} {
		spec := specOf(replicas, 2, Node{Weight: 1000}, Node{Weight: 1000}, Node{Weight: 1})
		held, _ := tally(allocateChecked(t, spec, Table{}, 0))
		assert.InDelta(t, want, held[2], 1)
	}
}

func TestFirstNodeOfANewZone(t *testing.T) {
	spec := equalSpec(51, 1, 1, 5100, 3)
	spec.Nodes[50].Zone = "new"
	before := allocateChecked(t, firstNodes(spec, 50), Table{}, 0)
	after := allocateChecked(t, spec, before, 0)

	held, _ := tally(after)
	moved, _ := movement(before, after)
	assert.Equal(t, 600, held[50], "twice its fair share")
	assert.Equal(t, 600, moved)
	assert.Equal(t, []string{`zone "z0"`}, NewIdeal(spec).Relaxed())
}

// Nine zones or racks, and eight of each, are the most counters that rowChecker needs.
func TestMostRequiredDomains(t *testing.T) {
	eight := equalSpec(32, 8, 2, 200, 9)
	for i := range eight.Nodes {
		if eight.Nodes[i].Rack == "r0" {
			eight.Nodes[i].Weight = 1000 * Unit
		}
	}
	eight.MaxOverload = 1e12
	for _, spec := range []Spec{equalSpec(27, 9, 1, 200, 9), equalSpec(27, 9, 3, 200, 9), equalSpec(27, 3, 3, 200, 9), eight} {
		unspread := Allocate(NewIdeal(equalSpec(len(spec.Nodes), 1, 1, 200, 9)), Table{}, 0)
		allocateChecked(t, spec, unspread, 0)
	}
}

// churn makes one node join or leave at a time, and reports each change.
func churn(spec Spec, steps int, report func(slot uint16, spec Spec, before, after Table)) {
	r := rand.New(rand.NewPCG(1, 1))
	spec.Nodes = slices.Clone(spec.Nodes)
	table, nextSlot := Allocate(NewIdeal(spec), Table{}, 0), uint16(len(spec.Nodes))
	for range steps {
		i := r.IntN(len(spec.Nodes))
		node := spec.Nodes[i]
		if r.IntN(2) == 0 && len(spec.Nodes) > 1 {
			spec.Nodes = slices.Delete(spec.Nodes, i, i+1)
		} else {
			node.Slot, nextSlot = nextSlot, nextSlot+1
			spec.Nodes = append(spec.Nodes, node)
		}
		next := Allocate(NewIdeal(spec), table, r.Uint64())
		report(node.Slot, spec, table, next)
		table = next
	}
}

func TestOneReplicaMovesOnlyTheChangedNodesShards(t *testing.T) {
	churn(equalSpec(1000, 3, 4, 1<<16, 1), 200, func(slot uint16, spec Spec, before, after Table) {
		for shard, owner := range after.Cells {
			if was := before.Cells[shard]; owner != was && owner != slot && was != slot {
				t.Fatalf("shard %d moved from %d to %d when %d changed", shard, was, owner, slot)
			}
		}
		held, _ := tally(after)
		require.Equal(t, (spec.Shards+len(spec.Nodes)-1)/len(spec.Nodes), slices.Max(held))
	})
}

func TestOneChangeRewritesFewCells(t *testing.T) {
	for _, zones := range []int{1, 3, 5} {
		churn(equalSpec(1000, zones, 1, 1<<16, 3), 20, func(_ uint16, _ Spec, before, after Table) {
			require.Less(t, changedCells(before, after), 480)
		})
	}
}

// requireScattered takes a ring through some sizes, and checks that each node's
// second replicas are then spread evenly over the nodes that may hold them.
func requireScattered(t *testing.T, all Spec, sizes []int, bias float64) {
	t.Helper()
	var spec Spec
	var table Table
	for seed, nodes := range sizes {
		spec = firstNodes(all, nodes)
		table = Allocate(NewIdeal(spec), table, uint64(seed))
	}
	pairs := map[[2]uint16]int{}
	for shard := range table.Rows() {
		pairs[[2]uint16(table.Row(shard))]++
	}
	_, primaries := tally(table)
	oneZone := spec.Nodes[0].Zone == spec.Nodes[1].Zone
	for _, dead := range spec.Nodes {
		heirs := slices.DeleteFunc(slices.Clone(spec.Nodes), func(n Node) bool {
			return n == dead || !oneZone && n.Zone == dead.Zone
		})
		mean := float64(primaries[dead.Slot]) / float64(len(heirs))
		tolerance := 5*math.Sqrt(mean) + bias*mean
		for _, heir := range heirs {
			require.InDelta(t, mean, pairs[[2]uint16{dead.Slot, heir.Slot}], tolerance, "%d after %d", heir.Slot, dead.Slot)
		}
	}
}

func TestSecondReplicasScatter(t *testing.T) {
	histories := []struct {
		name  string
		sizes []int
		// bias is nonzero where a small ring multiplies in one change. Nodes that
		// shared most of their shards before it still share more than chance would give.
		bias float64
	}{
		{"first fill", []int{12}, 0},
		{"one at a time", []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 0},
		{"a few at once", []int{21, 24}, 0},
		{"shrinking", []int{24, 23, 22, 21, 12}, 0},
		{"doubling", []int{2, 3, 6, 12}, 0.15},
		{"sixfold", []int{2, 12}, 0.6},
	}
	for _, shape := range []struct{ zones, replicas int }{{1, 2}, {1, 3}, {3, 3}} {
		for _, h := range histories {
			t.Run(fmt.Sprintf("%s %+v", h.name, shape), func(t *testing.T) {
				requireScattered(t, equalSpec(24, shape.zones, 1, 1<<16, shape.replicas), h.sizes, h.bias)
			})
		}
	}
}

func TestSplitShards(t *testing.T) {
	spec := withRandomWeights(equalSpec(30, 4, 2, 50, 3), 5)
	coarse := allocateChecked(t, spec, Table{}, 0)
	split := Table{Width: coarse.Width}
	for shard := range coarse.Rows() {
		split.Cells = append(split.Cells, slices.Repeat(coarse.Row(shard), 64)...)
	}
	spec.Shards *= 64
	allocateChecked(t, spec, split, 0)
}

// One primary too many at one end of a chain has to pass through every node,
// which costs more than maxPrice allows.
func TestLongChain(t *testing.T) {
	spec := equalSpec(4*maxPrice, 1, 1, 4*maxPrice, 2)
	table := consecutiveTable(spec, 2)
	for shard := range spec.Shards / 2 {
		slices.Reverse(table.Row(shard))
	}
	replicas, primaries := movement(table, allocateChecked(t, spec, table, 0))
	assert.Zero(t, replicas)
	assert.Equal(t, spec.Shards/2, primaries)
}

func TestLongChainsTakeLittleEffort(t *testing.T) {
	spec := equalSpec(200, 1, 1, 20_000, 3)
	l := newLayout(0, NewIdeal(spec), driftingTable(spec), 0)
	require.NoError(t, newExactIdeal(spec).check(l.complete()))
	assert.Less(t, l.effort, 10*spec.Shards)
}

func TestNodeOrderDoesNotMatter(t *testing.T) {
	for seed := range uint64(50) {
		h := newHistory(seed, 40, 500)
		previous := h.garbage()
		want := Allocate(NewIdeal(h.spec), previous, seed)
		h.Shuffle(len(h.spec.Nodes), func(i, j int) { h.spec.Nodes[i], h.spec.Nodes[j] = h.spec.Nodes[j], h.spec.Nodes[i] })
		require.Equal(t, want, Allocate(NewIdeal(h.spec), previous, seed))
	}
}

// Coordinators must agree on a plan, so these values hold on every architecture
// and Go release. Only a deliberate change to the allocator may alter them.
func TestGoldenPlacement(t *testing.T) {
	small := equalSpec(5, 2, 1, 4, 3)
	table := allocateChecked(t, firstNodes(small, 4), Table{}, 1)
	assert.Equal(t, []uint16{1, 3, 2, 3, 0, 1, 0, 3, 2, 2, 0, 1}, table.Cells)
	assert.Equal(t, []uint16{1, 3, 2, 3, 0, 4, 0, 3, 2, 4, 0, 1}, allocateChecked(t, small, table, 2).Cells)

	large := equalSpec(60, 4, 3, 4096, 3)
	for i := range large.Nodes {
		large.Nodes[i].Weight += uint64(i*i) * 1234
	}
	table = Table{}
	digest := fnv.New64a()
	for seed, nodes := range []int{2, 30, 31, 60, 59, 7} {
		table = Allocate(NewIdeal(firstNodes(large, nodes)), table, uint64(seed))
		fmt.Fprint(digest, table)
	}
	assert.Equal(t, uint64(0x5fb0530d590d1da3), digest.Sum64())
}
