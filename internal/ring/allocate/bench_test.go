package allocate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// BenchmarkOneChange times NewIdeal and Allocate for one join or leave.
func BenchmarkOneChange(b *testing.B) {
	for _, size := range []struct{ nodes, shards int }{{1000, 1 << 16}, {10_000, 1 << 20}} {
		for _, zones := range []int{1, 3, 5} {
			large := equalSpec(size.nodes+1, zones, zones, size.shards, 3)
			small := firstNodes(large, size.nodes)
			run := func(name string, from, to Spec) {
				b.Run(fmt.Sprintf("nodes=%d/zones=%d/%s", size.nodes, zones, name), func(b *testing.B) {
					previous := Allocate(NewIdeal(from), Table{}, 0)
					var next Table
					for seed := uint64(0); b.Loop(); seed++ {
						next = Allocate(NewIdeal(to), previous, seed)
					}
					_, primaries := movement(previous, next)
					b.ReportMetric(float64(changedCells(previous, next)), "cells")
					b.ReportMetric(float64(primaries), "primaries")
				})
			}
			run("join", small, large)
			run("leave", large, small)
		}
	}
}

// BenchmarkLargest times changes that rewrite much of the largest legal tables.
func BenchmarkLargest(b *testing.B) {
	for _, replicas := range []int{3, 9} {
		for _, nodes := range []int{replicas + 1, 14, 200, 20_000} {
			even := equalSpec(nodes, 1, 1, 3<<20/replicas, replicas)
			uneven := withRandomWeights(equalSpec(nodes, 4, 3, even.Shards, replicas), 10)
			half := firstNodes(uneven, max(replicas, nodes/2))
			filled := func(spec Spec) func() Table {
				return func() Table { return Allocate(NewIdeal(spec), Table{}, 0) }
			}
			run := func(name string, from func() Table, to Spec) {
				b.Run(fmt.Sprintf("replicas=%d/nodes=%d/%s", replicas, nodes, name), func(b *testing.B) {
					previous := from()
					for b.Loop() {
						Allocate(NewIdeal(to), previous, 1)
					}
				})
			}
			run("fill even", func() Table { return Table{} }, even)
			run("fill uneven", func() Table { return Table{} }, uneven)
			run("double", filled(half), uneven)
			run("halve", filled(uneven), half)
			run("relabel", filled(even), uneven)
			run("convert", func() Table { return consecutiveTable(uneven, replicas) }, uneven)
			run("narrow", func() Table { return consecutiveTable(even, maxWidth) }, withRandomWeights(even, 2))
		}
	}
}

// BenchmarkHardest times the slowest kinds of change that a random search has found.
func BenchmarkHardest(b *testing.B) {
	for _, replicas := range []int{3, 9} {
		run := func(name string, nodes, zones, racks int, change func(Spec) (*Ideal, Table)) {
			b.Run(fmt.Sprintf("replicas=%d/%s", replicas, name), func(b *testing.B) {
				ideal, previous := change(equalSpec(nodes, zones, racks, 3<<20/replicas, replicas))
				for b.Loop() {
					Allocate(ideal, previous, 1)
				}
			})
		}
		run("drifting primaries", 1400, 1, 1, func(spec Spec) (*Ideal, Table) { return NewIdeal(spec), driftingTable(spec) })
		run("replace in a skewed ring", 2*replicas+1, replicas+1, 1, func(spec Spec) (*Ideal, Table) {
			before := firstNodes(spec, 2*replicas)
			previous := Allocate(NewIdeal(withRandomWeights(before, 5)), Table{}, 0)
			spec.Nodes = spec.Nodes[1:]
			return NewIdeal(spec).Skewed(NewIdeal(before), previous), previous
		})
		for _, nodes := range []int{100, 20_000} {
			run(fmt.Sprint("convert ", nodes, " scattered nodes"), nodes, 1, 1, func(spec Spec) (*Ideal, Table) {
				spec = scattered(spec, 1)
				return NewIdeal(spec), consecutiveTable(spec, replicas)
			})
			run(fmt.Sprint("scatter ", nodes, " nodes anew"), nodes, 1, 1, func(spec Spec) (*Ideal, Table) {
				return NewIdeal(scattered(spec, 2)), Allocate(NewIdeal(scattered(spec, 1)), Table{}, 0)
			})
		}
	}
}

// scattered gives the nodes weights over three orders of magnitude, in zones of unlike sizes.
func scattered(spec Spec, seed uint64) Spec {
	r := rand.New(rand.NewPCG(seed, 3))
	spec.Nodes = slices.Clone(spec.Nodes)
	for i := range spec.Nodes {
		n := &spec.Nodes[i]
		n.Weight, n.Zone, n.Rack = Unit<<r.IntN(10)+r.Uint64N(Unit), fmt.Sprint(min(r.IntN(5), r.IntN(5))), fmt.Sprint(r.IntN(10))
	}
	return spec
}

func BenchmarkNewIdeal(b *testing.B) {
	for _, racks := range []int{1, 10} {
		equal := equalSpec(1000, 3, racks, 1<<16, 3)
		run := func(name string, spec Spec) {
			b.Run(fmt.Sprintf("racks=%d/%s", racks, name), func(b *testing.B) {
				for b.Loop() {
					NewIdeal(spec)
				}
			})
		}
		run("equal", equal)
		run("weighted", withRandomWeights(equal, 10))
	}
}

func BenchmarkChoose(b *testing.B) {
	ideal := NewIdeal(equalSpec(1000, 3, 10, 1<<16, 3))
	candidates, row := []uint16{0, 1, 2, 3}, make([]uint16, 0, 3)
	for i := 0; b.Loop(); i++ {
		candidates[0] = uint16(i * 7919 % 1000)
		copy(candidates[1:], ideal.Choose(row, candidates))
	}
}
