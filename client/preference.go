package client

import (
	"iter"

	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Preference is one place in a key's preference list.
type Preference struct {
	// Node is up.
	Node *Node
	// For is the replica, down or drained, that Node stands in for and should hand
	// the key back to. It is nil if Node is a replica itself.
	For *Node
}

// AppendPreferenceList appends to dst a key's replicas that are up, and then a
// distinct stand-in for each of the others, as far as nodes last: what a sloppy quorum
// writes to. The ring's on_down does not apply. It allocates only if dst lacks room,
// and fails with [ErrEmptyRing] or [ErrKeyTooLong].
func (v *View) AppendPreferenceList(dst []Preference, key string) ([]Preference, error) {
	if len(key) > v.maxKeyBytes {
		return dst, v.refuse(len(key))
	}
	position := v.placement.Position(key)
	for _, slot := range v.ring.Owners(position, new(scheme.Row)) {
		if node := v.upBySlot[slot]; node != nil {
			dst = append(dst, Preference{Node: node})
		}
	}
	var room [scheme.MaxReplicas]ring.StandIn
	for _, s := range room[:v.ring.StandIns(position, &room)] {
		dst = append(dst, Preference{Node: v.bySlot[s.Slot], For: v.bySlot[s.For]})
	}
	return dst, nil
}

// AppendOwners appends to dst all of a key's replicas, primary first, whatever their
// state. It fails with [ErrEmptyRing] or [ErrKeyTooLong].
func (v *View) AppendOwners(dst []*Node, key string) ([]*Node, error) {
	if len(key) > v.maxKeyBytes {
		return dst, v.refuse(len(key))
	}
	return v.appendNodes(dst, v.ring.Owners(v.placement.Position(key), new(scheme.Row))), nil
}

// Candidates lists the nodes that [View.Lookup] would give for a key if one after
// another went down. It is for a caller that cannot reach a node which the ring has
// as up, and is empty where Lookup fails.
func (v *View) Candidates(key string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if len(key) <= v.maxKeyBytes {
			v.ring.WalkCandidates(v.placement.Position(key), func(slot uint16) bool { return yield(v.bySlot[slot]) })
		}
	}
}
