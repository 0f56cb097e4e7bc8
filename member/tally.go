package member

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const (
	// No sample stands for more than one part in resolution of a period's load, which
	// keeps the total's standard error under 0.4%.
	resolution = 1 << 15
	// maxReportedShards take 3.3 MiB at worst.
	maxReportedShards = 1 << 18
	// cacheLine is the widest of today's processors.
	cacheLine = 128
)

// tally is the load of one period.
type tally struct {
	// ring is the version in which the period began.
	ring  *ring.Ring
	began time.Time
	// mask + 1 is a power of two, and the least that a sample weighs. Every call reads it,
	// so it changes seldom, and lies apart from what samples write.
	mask atomic.Uint64
	_    [cacheLine]byte

	mu     sync.Mutex
	closed bool
	total  uint64
	shards []uint64
	keys   *heavyKeys
	// squares sums the square of each load that is in total.
	squares float64
}

// newTally samples from the start as if it had counted headStart.
func newTally(r *ring.Ring, headStart uint64) *tally {
	t := &tally{ring: r, began: time.Now(), shards: make([]uint64, r.Settings().GetShards()), keys: newHeavyKeys()}
	t.coarsen(headStart)
	return t
}

func (t *tally) coarsen(total uint64) {
	if mask := uint64(1)<<bits.Len64(total/resolution/2) - 1; mask > t.mask.Load() {
		t.mask.Store(mask)
	}
}

// add fails if the period is over.
func (t *tally) add(key string, load uint64) bool {
	position := t.ring.Placement().Position(key)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return false
	}
	// No part can overflow if the whole does not.
	load = min(load, math.MaxUint64-t.total)
	t.total += load
	t.squares += float64(load) * float64(load)
	if shard, ok := t.ring.Placement().Shard(position); ok {
		t.shards[shard] += load
	}
	t.keys.add(position, key, load)
	t.coarsen(t.total)
	return true
}

// counted is the load so far.
func (t *tally) counted() uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total
}

// close ends the period, once the meter has the next, and gives the report's figures.
func (t *tally) close() *pb.ReportLoadRequest {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	report := &pb.ReportLoadRequest{
		Period: durationpb.New(time.Since(t.began)), Version: t.ring.Stamp().Version, Total: t.total, ShardCount: uint32(len(t.shards)),
		Grain: t.squares / float64(max(t.total, 1)),
	}
	least := t.leastReported()
	report.Keys = t.keys.heaviest(least)
	var previous int
	var pending uint64
	for shard, load := range t.shards {
		if pending += load; pending >= least {
			report.ShardGaps, report.ShardLoads = append(report.ShardGaps, uint32(shard-previous)), append(report.ShardLoads, pending)
			previous, pending = shard, 0
		}
	}
	if pending > 0 {
		report.ShardLoads[len(report.ShardLoads)-1] += pending
	}
	return report
}

// leastReported is 1 unless too many shards have load for one message. A shard with
// less then counts toward the next that has any.
func (t *tally) leastReported() uint64 {
	loaded := 0
	for _, load := range t.shards {
		if load > 0 {
			loaded++
		}
	}
	if loaded <= maxReportedShards {
		return 1
	}
	return t.total/maxReportedShards + 1
}
