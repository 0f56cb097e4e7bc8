package scheme

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func walked(p *Placement, up []bool, position uint64) (slots []uint16) {
	survivors := p.Survivors(up)
	survivors.Walk(position, func(slot uint16) bool {
		slots = append(slots, slot)
		return true
	})
	return slots
}

func TestSurvivorsKeepTheOrderOfAllNodes(t *testing.T) {
	const nodes = 100
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"balanced", "vnodes", "rendezvous", "go-redis", "jump"} {
		info := InfoOf(name)
		c := richest(info)
		if name == "balanced" {
			c.Shards = 1001
		}
		p := place(t, c, variedFleet(info, nodes)...)
		slots := slotCount(p.nodes)
		for _, left := range []int{1, 2, 10, 50} {
			up := make([]bool, slots)
			for _, i := range random.Perm(nodes)[:left] {
				up[p.nodes[i].Slot] = true
			}
			for _, position := range append(spreadPositions(5), 0, 1<<64-1) {
				all := walked(p, slices.Repeat([]bool{true}, slots), position)
				require.Equal(t, slices.DeleteFunc(all, func(slot uint16) bool { return !up[slot] }), walked(p, up, position), name)
			}
		}
	}
}

func TestRunnersUpAreTheTopOfTheWholeRanking(t *testing.T) {
	for _, name := range []string{"rendezvous", "go-redis"} {
		info := InfoOf(name)
		p := place(t, richest(info), variedFleet(info, 300)...)
		for _, position := range spreadPositions(20) {
			var field []runner
			for i, seed := range p.seeds {
				field = append(field, runner{score: goRedisScore(xorshift(position), seed), slot: p.table.Cells[i]})
			}
			for _, h := range p.race {
				for i, seed := range h.seeds {
					score := avalanche(position ^ seed)
					field = append(field, runner{minusLog(score) * h.pace, score, h.slots[i]})
				}
			}
			slices.SortFunc(field, func(a, b runner) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(b.score, a.score)) })
			for i, slot := range walked(p, slices.Repeat([]bool{true}, slotCount(p.nodes)), position)[:maxDraws] {
				require.Equal(t, field[i].slot, slot, "%s, place %d", name, i)
			}
		}
	}
}
