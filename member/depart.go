package member

import (
	"context"
	"errors"
	"fmt"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/pause"
	"github.com/ringward/ringward/internal/ring"
)

const (
	// newsTime lets a commit reach the callers' rings, and their last calls arrive.
	newsTime = 100 * time.Millisecond
	// departTimeout keeps an outage from holding up a shutdown for ever.
	departTimeout = 30 * time.Second
)

// Leave takes the node out of the ring, whose other nodes get its shards. It returns
// 100 ms after the commit, when callers have heard, so keep serving until then.
//
// It tries until ctx ends, or for 30 seconds. Even if it fails, renewals have ceased,
// and it may be called again.
//
// On a ring with handoff the member goes on renewing, serving and doing its steps, and
// Leave returns nil only when other nodes have all its shards, however long that takes.
// If ctx ends first the handing over goes on: call Leave again, or [Member.Stop].
func (m *Member) Leave(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, departTimeout)
	defer cancel()
	if !m.hasHandoff(bounded) {
		return m.depart(bounded, false)
	}
	m.standing.leave()
	m.doubts.raise()
	select {
	case <-m.life.Done():
	case <-ctx.Done():
	}
	if !m.handedOver.Load() {
		return fmt.Errorf("node %q has not handed over all its shards of ring %q: %w", m.self.id, m.ring, errors.Join(m.Err(), ctx.Err()))
	}
	pause.For(ctx, newsTime)
	return nil
}

// Stop is [Member.Leave] for a restart: the node is down, and a process that joins
// with its id within the ring's grace has the same shards. An [Ephemeral] member leaves.
//
// It hands nothing over. With a [Handler], it first closes the guard and gives calls
// and steps in flight half its time to finish; any that are left lose their lease.
func (m *Member) Stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, departTimeout)
	defer cancel()
	return m.depart(ctx, true)
}

// depart needs a ctx with a deadline.
func (m *Member) depart(ctx context.Context, keepPlace bool) error {
	defer m.end(ErrLeft)
	m.stopServing(ctx)
	m.retire(ErrLeft)
	m.running.Wait()
	err := m.retry(ctx, m.commitTimeouts(), passing, func(ctx context.Context) error {
		_, err := m.deregister(ctx, keepPlace)
		return err
	})
	if err != nil {
		return fmt.Errorf("tell ring %q that %q is going: %w", m.ring, m.self.id, err)
	}
	m.log.Info("deregistered", "keeps_place", keepPlace && !m.ephemeral)
	pause.For(ctx, newsTime)
	return nil
}

// stopServing comes before deregistering, on which the ring grants the shards to others at once.
func (m *Member) stopServing(ctx context.Context) {
	if m.mover == nil {
		return
	}
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
	defer cancel()
	m.guard.seal()
	m.mover.obey(m.guard)
	m.guard.drain(ctx)
	m.mover.drain(ctx)
	m.guard.revoke()
}

// hasHandoff is false if there is no telling.
func (m *Member) hasHandoff(ctx context.Context) bool {
	if m.standing.get().leaving {
		return true
	}
	if m.watch != nil {
		return ring.HeldBy(m.watch.Snapshot()).Handoff() != nil
	}
	var response *pb.GetRingResponse
	_ = m.retry(ctx, m.commitTimeouts(), passing, func(ctx context.Context) (err error) { // deregistering meets the same error
		response, err = m.client.API().GetRing(ctx, &pb.GetRingRequest{Ring: m.ring})
		return err
	})
	return response.GetRing().GetSettings().GetHandoff()
}

// handOver sees a leave through on a ring with handoff. Only it registers from then on,
// and only as the ring calls for it, lest a node that has left join anew.
func (m *Member) handOver() {
	watch := m.watch
	if watch == nil {
		if m.retry(m.active, m.commitTimeouts(), curable, func(ctx context.Context) (err error) {
			watch, err = m.client.Watch(ctx, m.ring)
			return err
		}) != nil {
			return
		}
		defer func() { _ = watch.Close() }() // only a cache file can fail it
	}
	for m.active.Err() == nil {
		var asked ring.Stamp
		if m.retry(m.active, m.commitTimeouts(), curable, func(ctx context.Context) (err error) {
			asked, err = m.deregister(ctx, false)
			return err
		}) == nil {
			m.log.Info("handing over")
			m.awaitDeparture(watch, asked)
		}
	}
}

// awaitDeparture returns when the member has ended, or must ask to leave again.
func (m *Member) awaitDeparture(watch *client.Ring, asked ring.Stamp) {
	for view := range views(m.active, watch) {
		r := ring.HeldBy(view)
		_, node := m.self.nodeIn(r)
		_, listed := r.SlotOf(m.self.id)
		switch current := m.standing.get(); {
		case !r.Stamp().Covers(asked):
		case node == nil && listed:
			m.end(ErrIDInUse)
			return
		case node.GetDeparture() == pb.Departure_DEPARTURE_EVICTED:
			m.end(ErrRemoved)
			return
		// A restore may have forgotten a node that still has data to claim.
		case ring.Ended(node), node == nil && frozen(r) && current.ready:
			// The view may still show the end of an earlier incarnation.
			if current.agreed && (node == nil || node.GetMembership().GetIncarnation().GetNumber() == current.incarnation) {
				m.standing.refused(current.incarnation)
			}
			// Whatever goes wrong, the next view tells more.
			_ = m.register(m.active, func(err error) bool { return curable(err) && !errors.Is(err, ErrIDInUse) }, true)
			return
		case node == nil:
			m.handedOver.Store(true)
			m.log.Info("handed over")
			m.end(ErrLeft)
			return
		case node.GetDeparture() == pb.Departure_DEPARTURE_UNSPECIFIED:
			return
		}
	}
}
