package compare

import (
	"math"
	"runtime"
	"time"

	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

const (
	timingRounds = 3
	maxTimedKeys = 20_000
)

// timeLookups gives the nanoseconds from a key to its primary. It takes the best
// round, as other work on the machine only ever adds time.
func timeLookups(placement *scheme.Placement, keys []string) float64 {
	count := min(len(keys), maxTimedKeys)
	best := time.Duration(math.MaxInt64)
	for range timingRounds {
		start := time.Now()
		for _, key := range keys[:count] {
			placement.Primary(key)
		}
		best = min(best, time.Since(start))
	}
	return math.Round(10*float64(best)/float64(count)) / 10
}

// buildAndWeigh also tells how many bytes the ring keeps alive.
func buildAndWeigh(base *ring.Ring, c change) (*ring.Ring, uint64, error) {
	// Were the inputs freed in between, their bytes would come off the ring's.
	defer runtime.KeepAlive(base)
	defer runtime.KeepAlive(c)
	before := LiveBytes()
	r, err := changed(base, c)
	return r, max(LiveBytes(), before) - before, err
}

// LiveBytes is the size of all that the process can still reach.
func LiveBytes() uint64 {
	// What a sync.Pool holds outlives one collection.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
