package client

import (
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// ShuffleShard is a tenant's subset of the nodes of one [View]. It never changes, and is
// safe for concurrent use. Its lookups never name a node outside it, and ignore pins and
// hot keys.
type ShuffleShard struct {
	view  *View
	shard ring.ShuffleShard
}

// ShuffleShard gives a tenant size nodes, or all if the ring has fewer:
//
//   - The counts of any two zones differ by at most one, as far as their nodes last.
//   - One node joining or leaving the ring changes at most one of them.
//   - A greater size only adds nodes.
//   - No change of a node's state or weight changes them.
//
// It reads every node of the ring, so keep the result while [Ring.Snapshot] gives the
// same view. It fails with [ErrEmptyRing], for an empty tenant or a size below 1, and on
// a ring with handoff.
func (v *View) ShuffleShard(tenant string, size int) (*ShuffleShard, error) {
	shard, err := v.ring.ShuffleShard(tenant, size)
	if err != nil {
		return nil, publicError(err)
	}
	return &ShuffleShard{v, shard}, nil
}

// View is the version that the subset is of.
func (s *ShuffleShard) View() *View { return s.view }

// Nodes lists the tenant's nodes, whatever their state.
func (s *ShuffleShard) Nodes() []*Node {
	slots := s.shard.Slots()
	return s.view.appendNodes(make([]*Node, 0, len(slots)), slots)
}

// Lookup is [View.Lookup] inside the subset. It fails with [ErrNodeDown] if none of the
// subset's nodes is up, even if others are.
func (s *ShuffleShard) Lookup(key string) (*Node, error) {
	if len(key) > s.view.maxKeyBytes {
		return nil, s.view.refuse(len(key))
	}
	slot, err := s.shard.Primary(s.view.Position(key))
	if err != nil {
		return nil, publicError(err)
	}
	return s.view.bySlot[slot], nil
}

// AppendReplicas is [View.AppendReplicas] inside the subset.
func (s *ShuffleShard) AppendReplicas(dst []*Node, key string) ([]*Node, error) {
	if len(key) > s.view.maxKeyBytes {
		return dst, s.view.refuse(len(key))
	}
	var room scheme.Row
	slots, err := s.shard.Route(s.view.Position(key), &room)
	if err != nil {
		return dst, publicError(err)
	}
	return s.view.appendNodes(dst, slots), nil
}
