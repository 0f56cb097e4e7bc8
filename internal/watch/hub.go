// Package watch fans the versions of rings out to streams.
//
// Each update is encoded once. Streams pull at their own pace from an immutable
// record of the latest version and the deltas before it, so a stream that stops
// reading costs nothing more and delays no one.
package watch

import (
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// A reader further behind than these gets a snapshot.
const (
	maxRecentDeltas = 256
	maxRecentBytes  = 1 << 20
)

// Hub holds a feed for each ring. The zero Hub is ready for use.
type Hub struct {
	mu    sync.Mutex
	feeds map[string]*feed

	pulses [phases]pulse
}

type feed struct {
	latest  atomic.Pointer[edition]
	streams atomic.Int64
}

// edition is a feed at one moment. Only its channel ever changes.
type edition struct {
	// ring is nil once the ring is gone.
	ring *ring.Ring
	// steps lead, each from the one before, to ring.
	steps    []step
	snapshot func() []Frame
	// outdated is set just before the next edition is published. Streams hold it without the ring.
	outdated   *time.Time
	superseded chan struct{}
}

type step struct {
	from  ring.Stamp
	frame Frame
}

func (f *feed) replace(next edition) {
	next.superseded = make(chan struct{})
	if old := f.latest.Swap(&next); old != nil {
		close(old.superseded)
	}
}

// Publish announces a ring's next version, or with a nil r its end. deltas lead
// to r from the version published last, or are nil.
func (h *Hub) Publish(name string, r *ring.Ring, deltas []*pb.Delta) {
	frames := make([]Frame, len(deltas))
	for i, delta := range deltas {
		frames[i] = deltaFrame(delta)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.feeds[name]
	if f != nil {
		*f.latest.Load().outdated = time.Now()
	}
	if r == nil {
		if f != nil {
			f.replace(edition{})
			delete(h.feeds, name)
		}
		return
	}
	next := edition{ring: r, outdated: new(time.Time), snapshot: sync.OnceValue(func() []Frame { return snapshotFrames(r) })}
	if f == nil {
		if h.feeds == nil {
			h.feeds = map[string]*feed{}
		}
		f = &feed{}
		h.feeds[name] = f
	} else if last := f.latest.Load(); len(deltas) > 0 {
		next.steps = last.steps
		from := last.ring.Stamp()
		for i, delta := range deltas {
			// Appending in place is safe: no edition looks past its own length.
			next.steps = append(next.steps, step{from, frames[i]})
			from = ring.StampOf(delta.GetStamp())
		}
		next.steps = recent(next.steps)
	}
	f.replace(next)
}

func recent(steps []step) []step {
	first, size := len(steps), 0
	for first > 0 && len(steps)-first < maxRecentDeltas {
		if size += len(steps[first-1].frame); size > maxRecentBytes {
			break
		}
		first--
	}
	return steps[first:]
}

// Current gives a ring's latest published version, or nil.
func (h *Hub) Current(name string) *ring.Ring {
	if f := h.feed(name); f != nil {
		return f.latest.Load().ring
	}
	return nil
}

// Streams counts a ring's open streams.
func (h *Hub) Streams(name string) int {
	if f := h.feed(name); f != nil {
		return int(f.streams.Load())
	}
	return 0
}

func (h *Hub) feed(name string) *feed {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.feeds[name]
}
