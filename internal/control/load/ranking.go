package load

import (
	"cmp"
	"slices"
)

// ranking keeps slots in order of a score that changes for one slot at a time.
type ranking []ranked

type ranked struct {
	score float64
	slot  uint16
}

func compareRanked(a, b ranked) int {
	if a.score != b.score {
		return cmp.Compare(a.score, b.score)
	}
	return cmp.Compare(a.slot, b.slot)
}

func newRanking(slots []uint16, score func(uint16) float64) ranking {
	r := make(ranking, len(slots))
	for i, slot := range slots {
		r[i] = ranked{score(slot), slot}
	}
	slices.SortFunc(r, compareRanked)
	return r
}

// rescore moves a slot, if it is there with the score was.
func (r ranking) rescore(slot uint16, was, is float64) {
	from, found := slices.BinarySearchFunc(r, ranked{was, slot}, compareRanked)
	if !found {
		return
	}
	to, _ := slices.BinarySearchFunc(r, ranked{is, slot}, compareRanked)
	if to > from {
		to--
		copy(r[from:], r[from+1:to+1])
	} else {
		copy(r[to+1:], r[to:from])
	}
	r[to] = ranked{is, slot}
}
