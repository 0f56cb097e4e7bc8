package ring

import (
	"maps"
	"math/bits"
	"slices"
)

// PositionFilter rules out nearly every position that is not in a set, at the cost of
// one memory read. The zero filter is that of the empty set.
type PositionFilter struct {
	words []uint64
	shift uint8
}

// filterBitsPerPosition lets about one other position in 200 through.
const filterBitsPerPosition = 256

// NewPositionFilter gives the filter of a set.
func NewPositionFilter(set []uint64) PositionFilter {
	if len(set) == 0 {
		return PositionFilter{}
	}
	size := bits.Len(uint(len(set)*filterBitsPerPosition - 1))
	f := PositionFilter{make([]uint64, 1<<size/64), uint8(64 - size)}
	for _, position := range set {
		// The top bits are the only ones that every hash fills.
		bit := position >> f.shift
		f.words[bit/64] |= 1 << (bit % 64)
	}
	return f
}

// MayHave is false only for a position that is not in the set.
func (f *PositionFilter) MayHave(position uint64) bool {
	bit := position >> (f.shift & 63)
	return bit/64 < uint64(len(f.words)) && f.words[bit/64]>>(bit%64)&1 != 0
}

// slotsByPosition gives some positions a list of slots. Missing is cheap.
type slotsByPosition struct {
	filter PositionFilter
	slots  map[uint64][]uint16
}

func newSlotsByPosition(slots map[uint64][]uint16) slotsByPosition {
	return slotsByPosition{NewPositionFilter(slices.Collect(maps.Keys(slots))), slots}
}

func (s *slotsByPosition) at(position uint64) []uint16 {
	if !s.filter.MayHave(position) {
		return nil
	}
	return s.slots[position]
}
