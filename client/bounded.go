package client

import "github.com/ringward/ringward/internal/bounded"

// BoundedLoads routes one caller's calls so that no node takes more than
// ⌈factor × its share × the calls in flight⌉, the new one included. Shares go by weight
// among the nodes that are up. It is safe for concurrent use.
//
// A call whose node is full overflows in the order of [View.Candidates], even where the
// ring's on_down is fail, so any node must be able to answer any key.
type BoundedLoads struct {
	ring  *Ring
	loads *bounded.Loads
}

// Call is a call in flight. It counts against its node until it is released, whatever
// becomes of the ring.
type Call struct {
	// Node is where to send it.
	Node   *Node
	ticket bounded.Ticket
}

// BoundLoads starts a count of calls in flight, for all of a caller's goroutines to
// share. The factor must be above 1: the lower it is, the more calls leave their key's
// node. It fails with [ErrHandoff] on a ring with handoff.
func (r *Ring) BoundLoads(factor float64) (*BoundedLoads, error) {
	if err := bounded.CheckRing(r.Snapshot().ring); err != nil {
		return nil, err
	}
	loads, err := bounded.New(factor)
	if err != nil {
		return nil, err
	}
	return &BoundedLoads{r, loads}, nil
}

// Acquire chooses the node for a call, which the caller must release. It never waits for
// room. It fails as [View.Lookup] does, and with [ErrHandoff] once the ring has handoff.
func (b *BoundedLoads) Acquire(key string) (Call, error) {
	v := b.ring.Snapshot()
	if err := bounded.CheckRing(v.ring); err != nil {
		return Call{}, err
	}
	if len(key) > v.maxKeyBytes {
		return Call{}, v.refuse(len(key))
	}
	position := v.placement.Position(key)
	owner, err := v.ring.Primary(position)
	if err != nil {
		return Call{}, publicError(err)
	}
	slot, ticket := b.loads.Acquire(v.ring, position, owner, nil)
	return Call{v.bySlot[slot], ticket}, nil
}

// Release ends the call. Releasing it again, or a copy, or the zero Call, does nothing.
func (c Call) Release() { c.ticket.Release() }
