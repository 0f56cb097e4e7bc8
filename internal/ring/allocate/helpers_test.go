package allocate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// equalSpec deals nodes of weight 1 round the zones, and round each zone's racks.
func equalSpec(nodes, zones, racks, shards, replicas int) Spec {
	spec := Spec{Shards: shards, Replicas: replicas, MaxOverload: 2 * Unit}
	for i := range nodes {
		spec.Nodes = append(spec.Nodes, Node{
			Slot:   uint16(i),
			Weight: Unit,
			Zone:   fmt.Sprint("z", i%zones),
			Rack:   fmt.Sprint("r", i/zones%racks),
		})
	}
	return spec
}

// firstNodes returns spec with only its first n nodes.
func firstNodes(spec Spec, n int) Spec {
	spec.Nodes = spec.Nodes[:n]
	return spec
}

// allocateChecked runs Allocate and checks every guarantee except movement.
func allocateChecked(t testing.TB, spec Spec, previous Table, seed uint64) Table {
	t.Helper()
	ideal, before := NewIdeal(spec), slices.Clone(previous.Cells)
	table := Allocate(ideal, previous, seed)
	require.True(t, slices.Equal(before, previous.Cells), "previous was modified")
	require.NoError(t, newExactIdeal(spec).check(table))
	require.True(t, slices.Equal(table.Cells, Allocate(ideal, table, seed+1).Cells), "a valid table was changed")
	return table
}

func (e *exactIdeal) check(table Table) error {
	if table.Width != e.width || len(table.Cells) != e.width*e.shards {
		return fmt.Errorf("table has %d cells in rows of %d", len(table.Cells), table.Width)
	}
	spread := newSpreadCheck(e)
	for shard := range e.shards {
		if err := spread.check(table.Row(shard)); err != nil {
			return fmt.Errorf("shard %d: %w", shard, err)
		}
	}
	replicas, primaries := tally(table)
	for slot, node := range e.nodes {
		if want := rounded(node.quota, 1); !want.allows(replicas[slot]) {
			return fmt.Errorf("slot %d has %d replicas, want %v", slot, replicas[slot], want)
		}
		if want := rounded(node.quota, e.width); !want.allows(primaries[slot]) {
			return fmt.Errorf("slot %d has %d primaries, want %v", slot, primaries[slot], want)
		}
	}
	return nil
}

func (b bounds) allows(n int) bool { return b.floor <= n && n <= b.ceiling }

// spreadCheck looks only at the rules that a row touches or that have a floor.
type spreadCheck struct {
	rules     []spreadRule
	bySlot    map[uint16][]int
	withFloor []int
}

func newSpreadCheck(e *exactIdeal) *spreadCheck {
	c := &spreadCheck{rules: e.spreadRules(), bySlot: map[uint16][]int{}}
	for i, rule := range c.rules {
		for _, slot := range rule.slots {
			c.bySlot[slot] = append(c.bySlot[slot], i)
		}
		if rule.floor > 0 {
			c.withFloor = append(c.withFloor, i)
		}
	}
	return c
}

func (c *spreadCheck) check(row []uint16) error {
	touched := make([]int, 0, 3*maxWidth)
	for i, slot := range row {
		if slices.Contains(row[:i], slot) {
			return fmt.Errorf("row %v repeats a node", row)
		}
		touched = append(touched, c.bySlot[slot]...)
	}
	for _, i := range slices.Concat(touched, c.withFloor) {
		count := 0
		for _, j := range touched {
			if i == j {
				count++
			}
		}
		if rule := c.rules[i]; !rule.allows(count) {
			return fmt.Errorf("row %v has %d of %v, want %v", row, count, rule.slots, rule.bounds)
		}
	}
	return nil
}

// tally counts replicas and primaries by slot.
func tally(table Table) (replicas, primaries []int) {
	const slots = 2000 // more than any test uses
	replicas, primaries = make([]int, slots), make([]int, slots)
	for i, slot := range table.Cells {
		replicas[slot]++
		if i%table.Width == 0 {
			primaries[slot]++
		}
	}
	return replicas, primaries
}

// movement counts the replicas and the primaries of next that previous does not have.
func movement(previous, next Table) (replicas, primaries int) {
	for shard := range next.Rows() {
		replicas += missing(next.Row(shard), previous.Row(shard))
		primaries += missing(primaryOf(next, shard), primaryOf(previous, shard))
	}
	return replicas, primaries
}

func changedCells(previous, next Table) int {
	n := 0
	for i, slot := range next.Cells {
		if slot != previous.Cells[i] {
			n++
		}
	}
	return n
}

// withRandomWeights returns spec with weights from 1 to spread.
func withRandomWeights(spec Spec, spread uint64) Spec {
	r := rand.New(rand.NewPCG(1, 2))
	spec.Nodes = slices.Clone(spec.Nodes)
	for i := range spec.Nodes {
		spec.Nodes[i].Weight = Unit + r.Uint64N((spread-1)*Unit)
	}
	return spec
}

// consecutiveTable is what a token ring with one point per node converts to.
func consecutiveTable(spec Spec, width int) Table {
	table := Table{Width: width}
	for shard := range spec.Shards {
		for i := range width {
			table.Cells = append(table.Cells, spec.Nodes[(shard*len(spec.Nodes)/spec.Shards+i)%len(spec.Nodes)].Slot)
		}
	}
	return table
}

// driftingTable is a consecutiveTable in which half of the nodes have a few primaries too
// many, and can pass them on only through each other.
func driftingTable(spec Spec) Table {
	table, r := consecutiveTable(spec, spec.Replicas), rand.New(rand.NewPCG(1, 1))
	for shard := range spec.Shards {
		if fromMiddle := 2*shard - spec.Shards; r.IntN(spec.Shards) < max(fromMiddle, -fromMiddle) {
			slices.Reverse(table.Row(shard))
		}
	}
	return table
}
