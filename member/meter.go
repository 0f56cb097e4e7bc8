package member

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
)

// Meter measures what a member serves, and reports it to the leader each load_interval:
// the load of each shard, and the heaviest keys.
//
// Under heavy traffic it samples calls in proportion to their cost. Its figures are then
// unbiased estimates, and most calls write to no memory that goroutines share.
type Meter struct {
	// tally is that of the present period.
	tally atomic.Pointer[tally]
}

// Meter gives the member's one meter. The first call starts it, and it then reports until
// the member ends, even with nothing to tell. ctx bounds only the wait for the ring.
//
// Balancing rests while nodes send no reports, so call it in every member of a ring.
func (m *Member) Meter(ctx context.Context) (*Meter, error) {
	meter, err := m.meterOnce(ctx)
	if err != nil {
		return nil, fmt.Errorf("meter the load of %q in ring %q: %w", m.self.id, m.ring, err)
	}
	return meter, nil
}

func (m *Member) meterOnce(ctx context.Context) (_ *Meter, err error) {
	if err := m.meterTurn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.meterTurn.Release(1)
	if m.meter != nil {
		return m.meter, nil
	}
	if err := m.Err(); err != nil {
		return nil, err
	}
	watch := m.watch
	if watch == nil {
		if watch, err = m.client.Watch(ctx, m.ring); err != nil {
			return nil, err
		}
		context.AfterFunc(m.life, func() { _ = watch.Close() }) // only a cache file can fail it
	}
	m.meter = startReporter(m, watch)
	return m.meter, nil
}

// Record counts one request for a key. It is [Meter.RecordCost] with a cost of 1.
func (m *Meter) Record(key string) { m.RecordCost(key, 1) }

// RecordCost counts work done for a key, in any unit that all the ring's members share,
// such as bytes or microseconds. It allocates nothing, never waits for the network, and
// keeps no reference to the key.
func (m *Meter) RecordCost(key string, cost uint64) {
	t := m.tally.Load()
	if mask := t.mask.Load(); cost <= mask {
		if rand.Uint64()&mask >= cost {
			return
		}
		cost = mask + 1
	}
	for !t.add(key, cost) {
		t = m.tally.Load()
	}
}
