package scheme

import (
	"iter"
	"math/bits"
)

// Arc is a range of positions, both ends included, and the slot of its primary.
type Arc struct {
	First, Last uint64
	Slot        uint16
}

// HasRanges tells whether neighbouring positions share their nodes.
func (p *Placement) HasRanges() bool { return p.layout.hasRanges() }

// Arcs lists the arcs from first to last, cut at both. The placement must have ranges and nodes.
func (p *Placement) Arcs(first, last uint64) iter.Seq[Arc] {
	return func(yield func(Arc) bool) {
		for at := first; ; {
			arc := p.arcAt(at)
			end := min(p.arcEnd(arc), last)
			if !yield(Arc{at, end, p.table.Row(arc)[0]}) || end == last {
				return
			}
			at = end + 1
		}
	}
}

// SampleArcs cuts first to last into at most count parts, and gives each the primary of
// its first position. The placement must have nodes.
func (p *Placement) SampleArcs(first, last, count uint64) iter.Seq[Arc] {
	return func(yield func(Arc) bool) {
		at := first
		for part := uint64(1); part <= count; part++ {
			high, low := bits.Mul64(last-first, part)
			offset, _ := bits.Div64(high, low, count)
			end := first + offset
			if end < at {
				continue // there are more parts than positions
			}
			if !yield(Arc{at, end, p.PrimaryAt(at)}) {
				return
			}
			at = end + 1
		}
	}
}
