package client

import (
	"context"
	"iter"

	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Change is a step from one view of a ring to another. It may span several versions.
type Change struct{ Before, After *View }

// Move is a range of positions whose nodes, or their order, changed.
type Move struct {
	// First and Last are both in the range; see [View.Position].
	First, Last uint64
	// From and To are the replicas before and after, primary first. An empty ring
	// has none.
	From, To []*Node
}

// Fraction is the part of all keys that the range covers.
func (m Move) Fraction() float64 { return scheme.Difference{First: m.First, Last: m.Last}.Fraction() }

// Moves lists the ranges that changed hands, by rising position. Nodes are told
// apart by id, so a new address moves nothing, and nor does going down, unless that ends a pin.
//
// Some schemes have no ranges, and two hashes have unrelated positions. There is
// then a single move, of the whole circle, with neither From nor To.
//
// With handoff, From and To are the nodes that serve the range, not those that it is
// meant for. A node that stops does make a move, and between two holders there are none.
func (c Change) Moves() iter.Seq[Move] {
	if c.Before.ring.Handoff() != nil || c.After.ring.Handoff() != nil {
		return c.servingMoves()
	}
	return func(yield func(Move) bool) {
		for d := range ring.Differences(c.Before.ring, c.After.ring) {
			if !yield(Move{d.First, d.Last, c.Before.appendNodes(nil, d.From), c.After.appendNodes(nil, d.To)}) {
				return
			}
		}
	}
}

// ChangesSince follows the ring from a view that [Ring.Snapshot] gave, until ctx
// ends or the ring is closed.
//
// The first change starts at since and each later one where the last ended, so
// nothing falls in a gap. A slow loop never holds up the ring or its lookups: its
// next change just spans more versions.
func (r *Ring) ChangesSince(ctx context.Context, since *View) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for before := since; ctx.Err() == nil; {
			after, err := r.viewAfter(ctx, before)
			if err != nil || !yield(Change{before, after}) {
				return
			}
			before = after
		}
	}
}
