package allocate

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var sweep = flag.Uint64("sweep", 1, "multiply the number of random histories by this")

// history makes random rings and random changes to them.
type history struct {
	*rand.Rand
	spec                   Spec
	maxNodes, zones, racks int
	weights                []uint64
}

func pick[T comparable](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newHistory(seed uint64, maxNodes, maxShards int) *history {
	r := rand.New(rand.NewPCG(seed, 0))
	h := &history{
		Rand:     r,
		maxNodes: maxNodes,
		zones:    pick(r, 1, 2, 3, 4, 6, 12),
		racks:    pick(r, 1, 2, 3, 8),
		weights: [][]uint64{
			{Unit},
			{Unit, 2 * Unit, 3 * Unit},
			{Unit, Unit + 1, 1_300_000, 7_777_777, 40 * Unit},
			{1e3, 1e3 + 1, Unit, 1e9, 1e12 - 1, 1e12},
		}[r.IntN(4)],
		spec: Spec{
			Shards:      1 + r.IntN(maxShards),
			Replicas:    pick(r, 1, 2, 3, 3, 3, 4, 5, 7, 9),
			MaxOverload: pick[uint64](r, Unit, 1_100_000, 2*Unit, 2*Unit, 10*Unit, 1e12),
		},
	}
	for range 1 + r.IntN(maxNodes) {
		h.join()
	}
	return h
}

// newNode favours low-numbered zones, so that zones are uneven.
func (h *history) newNode(slot uint16) Node {
	return Node{
		Slot:   slot,
		Weight: pick(h.Rand, h.weights...),
		Zone:   fmt.Sprint("z", min(h.IntN(h.zones), h.IntN(2*h.zones))),
		Rack:   fmt.Sprint("r", h.IntN(h.racks)),
	}
}

func (h *history) join() {
	for len(h.spec.Nodes) < h.maxNodes {
		slot := uint16(h.IntN(2 * h.maxNodes))
		if !slices.ContainsFunc(h.spec.Nodes, func(n Node) bool { return n.Slot == slot }) {
			h.spec.Nodes = append(h.spec.Nodes, h.newNode(slot))
			return
		}
	}
}

// change alters the spec in one way, or now and then in several at once.
func (h *history) change() {
	for range pick(h.Rand, 1, 1, 1, 2, 1+h.maxNodes/2) {
		i := h.IntN(len(h.spec.Nodes))
		switch kind := h.IntN(20); {
		case kind < 7:
			h.join()
		case kind < 13 && len(h.spec.Nodes) > 1:
			h.spec.Nodes = slices.Delete(h.spec.Nodes, i, i+1)
		case kind < 17:
			h.spec.Nodes[i].Weight = pick(h.Rand, h.weights...)
		case kind < 19:
			h.spec.Nodes[i] = h.newNode(h.spec.Nodes[i].Slot)
		default:
			h.spec.Replicas = 1 + h.IntN(maxWidth)
		}
	}
}

// garbage returns a table with repeats, vacancies, unknown slots and no balance.
func (h *history) garbage() Table {
	width := pick(h.Rand, min(h.spec.Replicas, len(h.spec.Nodes)), 1+h.IntN(12))
	table := Table{Width: width, Cells: make([]uint16, width*h.spec.Shards)}
	favoured := h.spec.Nodes[:1+h.IntN(len(h.spec.Nodes))]
	for i := range table.Cells {
		table.Cells[i] = pick(h.Rand, favoured...).Slot
		if h.IntN(10) == 0 {
			table.Cells[i] = pick(h.Rand, Vacant, uint16(h.IntN(2*h.maxNodes)), 39_999)
		}
	}
	return table
}

// runHistories calls step for each change of some random histories, and gives
// each step the table that the last returned, or now and then a garbage one.
func runHistories(t *testing.T, count uint64, maxNodes, maxShards int, step func(*testing.T, Spec, Table, uint64) Table) {
	t.Helper()
	for seed := range count * *sweep {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := newHistory(seed, maxNodes, maxShards)
			var table Table
			for range 10 {
				table = step(t, h.spec, table, h.Uint64())
				if h.change(); h.IntN(10) == 0 {
					table = h.garbage()
				}
			}
		})
	}
}

func TestHistoriesStayBalancedAndSpread(t *testing.T) {
	step := func(t *testing.T, spec Spec, previous Table, seed uint64) Table {
		t.Helper()
		return allocateChecked(t, spec, previous, seed)
	}
	t.Run("few shards", func(t *testing.T) { runHistories(t, 25, 60, 8, step) })
	t.Run("many shards", func(t *testing.T) { runHistories(t, 25, 40, 2000, step) })
}

func TestHistoriesMoveTheLeastPossible(t *testing.T) {
	runHistories(t, 80, 14, 30, func(t *testing.T, spec Spec, previous Table, seed uint64) Table {
		t.Helper()
		next := allocateChecked(t, spec, previous, seed)
		exact := newExactIdeal(spec)
		replicas, primaries := movement(previous, next)
		require.Equal(t, exact.fewestMoves(previous), replicas, "replicas moved")
		require.Equal(t, exact.fewestPromotions(previous, next), primaries, "primaries changed")
		return next
	})
}

func TestRunningOutOfEffortKeepsBalanceAndSpread(t *testing.T) {
	runHistories(t, 25, 30, 200, func(t *testing.T, spec Spec, previous Table, seed uint64) Table {
		t.Helper()
		next := newLayout(int(seed%300), NewIdeal(spec), previous, seed).complete()
		require.NoError(t, newExactIdeal(spec).check(next))
		return next
	})
}
