package allocate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSkewedTablesStaySpread(t *testing.T) {
	var before *Ideal
	runHistories(t, 60, 14, 200, func(t *testing.T, spec Spec, previous Table, seed uint64) Table {
		ideal, random := NewIdeal(spec), rand.New(rand.NewPCG(seed, 5))
		skewed := ideal
		if before != nil && before.shards == spec.Shards {
			skewed = ideal.Skewed(before, previous)
		}
		table := Allocate(skewed, previous, seed)
		before = ideal

		spread := newSpreadCheck(newExactIdeal(spec))
		for shard := range table.Rows() {
			row := table.Row(shard)
			require.NoError(t, spread.check(row))
			if at, to := random.IntN(len(row)), spec.Nodes[random.IntN(1+len(spec.Nodes)/2)].Slot; ideal.AllowsSwap(row, row[at], to) {
				row[at] = to
			}
			require.NoError(t, spread.check(row))
		}
		require.True(t, slices.Equal(table.Cells, Allocate(ideal.Skewed(ideal, table), table, seed).Cells), "with nothing changed, nothing moves")
		return table
	})
}

// Nodes of a skewed table may round by thousands of seats, which must not take a round each.
func TestASkewedTableTakesLittleEffort(t *testing.T) {
	before, after := equalSpec(6, 4, 1, 4000, 3), equalSpec(7, 4, 1, 4000, 3)
	after.Nodes = after.Nodes[1:]
	previous := Allocate(NewIdeal(withRandomWeights(before, 5)), Table{}, 0)
	l := newLayout(maxEffort, NewIdeal(after).Skewed(NewIdeal(before), previous), previous, 0)
	l.complete()
	require.Less(t, l.effort, 10*len(previous.Cells))
}
