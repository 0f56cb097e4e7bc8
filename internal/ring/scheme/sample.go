package scheme

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	maxSampleSize = 1 << 16
	// sampleBudget is how many scores a sample may compute, for about half a second's work.
	sampleBudget = 1 << 28
)

// SampleSize is how many keys Sample draws: a power of two, or 0 if Differences is exact.
func SampleSize(a, b *Placement) int {
	if a.Width() == 0 || b.Width() == 0 || comparableByRange(a, b) || routedAlike(a, b) {
		return 0
	}
	size := maxSampleSize
	for cost := a.scoresPerLookup() + b.scoresPerLookup(); cost > sampleBudget/size; {
		size /= 2
	}
	return size
}

// scoresPerLookup is the part of a lookup's cost that grows with the ring.
func (p *Placement) scoresPerLookup() int {
	if !p.layout.scans() {
		return 0
	}
	const scoresPerHeat = 6
	return len(p.nodes) + scoresPerHeat*len(p.race)
}

// Sample lists the sampled keys whose nodes, or their order, differ. Each is a
// range of one position, under a's hash, and they rise. heirs is as for Differences.
// The same arguments always give the same sample.
func Sample(a, b *Placement, heirs []uint16) iter.Seq[Difference] {
	return func(yield func(Difference) bool) {
		var before, after Row
		for _, key := range drawKeys(a, b) {
			d := Difference{key.before, key.before, a.At(key.before, &before), b.At(key.after, &after)}
			if d.Unchanged(heirs) {
				continue
			}
			d.From, d.To = slices.Clone(d.From), slices.Clone(d.To)
			if !yield(d) {
				return
			}
		}
	}
}

// drawnKey is a key's position in each of two placements.
type drawnKey struct{ before, after uint64 }

func drawKeys(a, b *Placement) []drawnKey {
	keys := make([]drawnKey, SampleSize(a, b))
	random := rand.NewPCG(1, 1)
	if len(keys) > 0 && sameKeyHash(a, b) {
		// One position from each equal arc needs no hash, however weak, and no sort.
		arc, unused := math.MaxUint64/uint64(len(keys))+1, a.unusedBits
		for i := range keys {
			position := (uint64(i)*arc + random.Uint64()%arc) >> unused << unused
			keys[i] = drawnKey{position, position}
		}
		return keys
	}
	// Two hashes may agree on most keys, so only keys can compare them. Long random
	// ones spread evenly under the weakest.
	for i := range keys {
		key := fmt.Sprintf("%x%x", random.Uint64(), random.Uint64())
		keys[i] = drawnKey{a.Position(key), b.Position(key)}
	}
	slices.SortStableFunc(keys, func(x, y drawnKey) int { return cmp.Compare(x.before, y.before) })
	return keys
}
