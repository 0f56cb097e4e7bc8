package scheme

import (
	"math/bits"
	"slices"
)

const (
	// bucketsPerPoint keeps nearly every point within one window of its bucket.
	bucketsPerPoint = 2
	window          = 4
	// maxWindows ends the scan where points crowd, as small tokens do.
	maxWindows = 4
	// arcMask fits MaxPoints.
	arcMask = 1<<22 - 1
)

// points are sorted positions with an index that finds one in a single cache miss.
type points struct {
	// positions ends with the greatest position, for the arc that wraps round.
	positions []uint64
	// owners has the slot of each position's node. The last repeats the first.
	owners []uint16
	// index is sorted too. An entry is a position whose low bits are replaced by its
	// place in positions. Each point stands at its bucket or as soon after it as there
	// is room, and also fills the gap before it.
	index   []uint64
	buckets uint64
}

func indexPoints(positions []uint64, owners []uint16) *points {
	p := &points{positions: positions, owners: owners, buckets: bucketsPerPoint * uint64(len(positions))}
	// Three passes without a branch beat one that cannot predict the gaps.
	var end uint64
	for _, position := range positions {
		end = max(end, bucketOf(position, p.buckets)) + 1
	}
	index := make([]uint64, end+window)
	var at, entry uint64
	for arc, position := range positions {
		index[at] = position&^arcMask | uint64(arc)
		at = max(at, bucketOf(position, p.buckets)) + 1
	}
	for i := range index {
		entry = max(entry, index[i])
		index[i] = entry
	}
	p.index = index
	return p
}

func bucketOf(position, buckets uint64) uint64 {
	b, _ := bits.Mul64(position, buckets)
	return b
}

// successor is the index of the first point at or after position.
func (p *points) successor(position uint64) int {
	at, prefix := bucketOf(position, p.buckets), position&^arcMask
	for range maxWindows {
		// Counting in place of branching: the outcome cannot be predicted.
		next := (*[window]uint64)(p.index[at:])
		_, a := bits.Sub64(next[0], prefix, 0)
		_, b := bits.Sub64(next[1], prefix, 0)
		_, c := bits.Sub64(next[2], prefix, 0)
		_, d := bits.Sub64(next[3], prefix, 0)
		at += a + b + c + d
		if d != 0 {
			continue
		}
		if entry := p.index[at]; entry&^arcMask != prefix {
			return int(entry & arcMask)
		}
		break // only the low bits can tell
	}
	arc, _ := slices.BinarySearch(p.positions, position)
	return arc
}
