package client

import (
	"iter"
	"slices"

	"github.com/ringward/ringward/internal/ring"
)

// Range is a stretch of positions; see [View.Position].
type Range struct {
	// First and Last are both in the range.
	First, Last uint64
	// FirstShard and LastShard are the same stretch in whole shards, both included.
	// They are -1 if the scheme has no shards.
	FirstShard, LastShard int
}

// Assignments lists who holds each range, whatever their state, as the
// [Change.Moves] that lead to this view from an empty ring. With handoff those are
// the nodes that serve it now.
func (v *View) Assignments() iter.Seq[Move] {
	if shards := v.ring.Handoff(); shards != nil {
		return v.shardMoves(upTo(shards.Len()), func(int) []*Node { return nil })
	}
	return func(yield func(Move) bool) {
		for d := range ring.Differences(nil, v.ring) {
			if !yield(Move{First: d.First, Last: d.Last, To: v.appendNodes(nil, d.To)}) {
				return
			}
		}
	}
}

// SharedRanges lists, in rising order, the longest ranges that the nodes with these ids
// both hold, as [View.Assignments] has it: what they must compare to repair each other.
//
// Where the scheme has no ranges, any key may be shared, so it gives the whole circle.
func (v *View) SharedRanges(a, b string) []Range {
	var shared []Range
	for move := range v.Assignments() {
		holds := func(id string) bool { return slices.ContainsFunc(move.To, func(n *Node) bool { return n.ID == id }) }
		if len(move.To) > 0 && (!holds(a) || !holds(b)) {
			continue
		}
		if last := len(shared) - 1; last >= 0 && shared[last].Last+1 == move.First {
			move.First, shared = shared[last].First, shared[:last]
		}
		shared = append(shared, Range{move.First, move.Last, v.Shard(move.First), v.Shard(move.Last)})
	}
	return shared
}

// Shard gives the number of a position's shard, or -1 if the scheme has no shards.
func (v *View) Shard(position uint64) int {
	if shard, ok := v.placement.Shard(position); ok {
		return int(shard)
	}
	return -1
}
