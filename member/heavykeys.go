package member

import (
	"cmp"
	"math/rand/v2"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const keySetBits, keysPerSet = 6, 8

// heavyKeys finds the heaviest keys in fixed memory. It is Space-Saving (Metwally, Agrawal
// and El Abbadi), split into small sets so that a scan replaces the heap and the index.
type heavyKeys struct {
	// multiplier is odd and random, so that no choice of keys keeps crowding one set.
	multiplier uint64
	sets       [1 << keySetBits][keysPerSet]keyCount
	texts      [1 << keySetBits][keysPerSet][ring.MaxReportedKeyBytes]byte
}

type keyCount struct {
	position uint64
	// load is the key's own since it took the place. rank adds that of all who had it before.
	load, rank uint64
	length     int
}

func newHeavyKeys() *heavyKeys { return &heavyKeys{multiplier: rand.Uint64() | 1} }

func (h *heavyKeys) add(position uint64, key string, load uint64) {
	index := position * h.multiplier >> (64 - keySetBits)
	set := &h.sets[index]
	lowest, lowestRank := 0, set[0].rank
	for i := range set {
		if count := &set[i]; count.position == position && count.load > 0 {
			count.load, count.rank = count.load+load, count.rank+load
			return
		}
		if rank := set[i].rank; rank < lowestRank {
			lowest, lowestRank = i, rank
		}
	}
	set[lowest] = keyCount{position, load, lowestRank + load, copy(h.texts[index][lowest][:], key)}
}

// heaviest lists keys that had at least some load. Nothing may be added afterwards.
func (h *heavyKeys) heaviest(least uint64) (keys []*pb.KeyReport) {
	for index := range h.sets {
		for i, count := range h.sets[index] {
			if count.load >= least {
				keys = append(keys, &pb.KeyReport{Position: count.position, Key: h.texts[index][i][:count.length], Load: count.load})
			}
		}
	}
	slices.SortFunc(keys, func(a, b *pb.KeyReport) int { return cmp.Compare(b.GetLoad(), a.GetLoad()) })
	return keys[:min(len(keys), ring.MaxReportedKeys)]
}
