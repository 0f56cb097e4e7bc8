package member

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/pause"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/handoff"
)

// warrant is what the member may do at one moment: calls and steps both go by it.
// It is immutable.
type warrant struct {
	// view and ring are nil for a member without a handler, and shards also on a ring
	// without handoff.
	view   *client.View
	ring   *ring.Ring
	shards *handoff.State
	// term is nil, and nothing may be done, unless the view shows its incarnation alive, at slot.
	term      *term
	slot      uint16
	primaries primaries
	traffic   *traffic
}

// admits leaves it to the caller to check that the term has time left.
func (w *warrant) admits(shard int, kind uint64) bool {
	switch {
	case w.term == nil:
		return false
	case kind == primaryCall:
		return w.primaries.has(shard)
	}
	return w.shards.Shard(shard).Admits(w.slot, false)
}

// guard joins the lease and the view into a warrant.
type guard struct {
	self    identity
	warrant atomic.Pointer[warrant]
	// changed follows each new warrant.
	changed signal

	mu      sync.Mutex
	view    *client.View
	term    *term
	traffic *traffic
	// sealed is final.
	sealed bool
}

func newGuard(self identity) *guard {
	g := &guard{self: self, changed: newSignal(), traffic: newTraffic(0)}
	g.issue()
	return g
}

// change runs edit under the lock, and issues the warrant that results.
func (g *guard) change(edit func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit()
	g.issue()
}

func (g *guard) issue() {
	w := &warrant{view: g.view}
	if g.view != nil {
		w.ring = ring.HeldBy(g.view)
		w.shards = w.ring.Handoff()
	}
	if w.shards != nil {
		if len(g.traffic.counters) != w.shards.Len() {
			g.traffic = newTraffic(w.shards.Len())
		}
		if slot, live := g.self.liveIn(w.ring); g.term != nil && live == g.term.incarnation && !g.sealed {
			w.term, w.slot = g.term, slot
			w.primaries = findPrimaries(w, g.warrant.Load())
		}
	}
	w.traffic = g.traffic
	g.warrant.Store(w)
	g.changed.raise()
}

func (g *guard) see(view *client.View) { g.change(func() { g.view = view }) }

// grant takes a lease that was asked for at an instant. The caller must know that the
// incarnation has not been refused, and must revoke before it grants to another.
func (g *guard) grant(incarnation uint32, asked instant, lease time.Duration) {
	deadline := asked + instant(lease/10*trustedTenths)
	g.change(func() {
		if g.term != nil {
			g.term.extend(deadline)
		} else if deadline > now() && !g.sealed {
			g.term = newTerm(incarnation)
			g.term.extend(deadline)
			go g.expire(g.term)
		}
	})
}

// expire ends a term when its time is up.
func (g *guard) expire(t *term) {
	for pause.For(t.ctx, t.left()) {
		g.change(func() {
			if g.term == t && t.left() <= 0 {
				g.endTerm()
			}
		})
	}
}

// revoke admits no more calls, and fails those in flight, before it returns.
func (g *guard) revoke() { g.change(g.endTerm) }

func (g *guard) endTerm() {
	if g.term != nil {
		g.term.end()
		g.term = nil
	}
}

// seal admits no more calls, ever, and lets those in flight finish.
func (g *guard) seal() { g.change(func() { g.sealed = true }) }

// drain waits for the calls of a sealed guard, or for ctx.
func (g *guard) drain(ctx context.Context) {
	t := g.warrant.Load().traffic
	for shard := range t.counters {
		if !t.drain(ctx, shard, allCalls) {
			return
		}
	}
}
