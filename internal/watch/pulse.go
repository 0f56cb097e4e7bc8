package watch

import (
	"context"
	"sync"
	"time"
)

const (
	heartbeatInterval = time.Second
	// phases divide the interval. Were all streams to beat at once, every call would
	// queue behind them, and every connection would hold a write buffer.
	phases = 20
)

// pulse tells the streams of one phase when a heartbeat is due.
type pulse struct {
	mu  sync.Mutex
	due chan struct{}
}

// next is closed at the next beat.
func (p *pulse) next() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.due == nil {
		p.due = make(chan struct{})
	}
	return p.due
}

func (p *pulse) beat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.due != nil {
		close(p.due)
		p.due = nil
	}
}

// BeatUntil has every stream send a heartbeat each second, until ctx ends.
func (h *Hub) BeatUntil(ctx context.Context) {
	const step = heartbeatInterval / phases
	start, ticker := time.Now(), time.NewTicker(step)
	defer ticker.Stop()
	for done := time.Duration(0); ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		// A busy process drops ticks, which must not stretch the interval.
		due := time.Since(start) / step
		for done = max(done, due-phases); done < due; done++ {
			h.pulses[done%phases].beat()
		}
	}
}
