package client

import (
	"slices"
	"unsafe"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/handoff"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// View is one version of a ring. It never changes, so lookups on it agree with
// each other.
type View struct {
	held

	// maxKeyBytes is negative on an empty ring, and maxDirectBytes on any that direct
	// cannot answer, so that one test guards a lookup.
	maxKeyBytes, maxDirectBytes int

	// direct has detours at pinned keys. Detours at hot ones too would be so many
	// that a filter is faster, so directReads has none and goes with pinnedOrHot.
	direct, directReads scheme.Direct
	pinnedOrHot         ring.PositionFilter

	pinned    ring.PositionFilter
	placement *scheme.Placement
	// bySlot is nil at a free slot, and upBySlot also at a node that is not up.
	bySlot, upBySlot []*Node

	ring     *ring.Ring
	errEmpty error
	// superseded is closed when the Ring takes its next view.
	superseded chan struct{}
}

// held opens a view to the packages member and grpcring.
type held = ring.Held

// newView shares the nodes that did not change with previous, which may be nil.
func newView(r *ring.Ring, previous *View) *View {
	v := &View{
		maxKeyBytes: ring.MaxKeyBytes, maxDirectBytes: -1, placement: r.Placement(), bySlot: make([]*Node, r.Slots()),
		pinned: r.PinnedPositions(), held: ring.Hold(r), ring: r, superseded: make(chan struct{}),
	}
	switch {
	case !v.placement.IsDirect():
	case r.Handoff() != nil:
		v.goDirect(grantedPrimaries(r.Handoff(), previous))
	default:
		v.goDirect(v.placement.Direct())
	}
	if r.Len() == 0 {
		v.maxKeyBytes, v.errEmpty = -1, publicError(ring.Empty(r.Name()))
	}
	for slot, node := range r.Nodes() {
		if previous != nil && (previous.ring.Node(slot) == node || proto.Equal(previous.ring.Node(slot), node)) {
			v.bySlot[slot] = previous.bySlot[slot]
		} else {
			v.bySlot[slot] = nodeOf(node)
		}
	}
	if v.upBySlot = v.bySlot; !r.AsPlaced() {
		v.upBySlot = slices.Clone(v.bySlot)
		for slot := range r.Nodes() {
			if !r.Routable(slot) {
				v.upBySlot[slot] = nil
			}
		}
	}
	return v
}

// grantedPrimaries lists the slot of each shard's primary. Reading it from the shard itself
// costs a lookup two cache misses. previous may be nil, and only saves work.
func grantedPrimaries(shards *handoff.State, previous *View) scheme.Direct {
	changed, slots := upTo(shards.Len()), make(scheme.Direct, shards.Len())
	if previous != nil && previous.ring.Handoff() != nil && len(previous.directReads) == len(slots) {
		changed = shards.ChangedSince(previous.ring.Handoff())
		copy(slots, previous.directReads)
	}
	for shard := range changed {
		slots[shard] = shards.Shard(shard).PrimarySlot()
	}
	return slots
}

// goDirect prepares the lookups that need nothing but a table.
func (v *View) goDirect(direct scheme.Direct) {
	var positions []uint64
	for _, pin := range v.ring.Pins() {
		if key, ok := pin.GetTarget().(*pb.Pin_Position); ok {
			positions = append(positions, key.Position)
		}
	}
	v.maxDirectBytes, v.direct, v.directReads = ring.MaxKeyBytes, direct.WithDetours(positions), direct
	for _, key := range v.ring.HotKeys() {
		positions = append(positions, key.GetPosition())
	}
	v.pinnedOrHot = ring.NewPositionFilter(positions)
}

// Lookup gives the node for a key: the first of its replicas that is up or, with
// none, a stand-in. It fails with [ErrEmptyRing] or [ErrKeyTooLong], and with
// [ErrNodeDown] if no node is up or the ring's on_down forbids a stand-in.
//
// On a ring with handoff it gives only the shard's primary, and fails with
// [ErrShardMoving] for the moment between two of them.
func (v *View) Lookup(key string) (*Node, error) {
	if len(key) <= v.maxDirectBytes {
		position := xxh3.HashString(key)
		if node := v.upAt(v.direct.Primary(position)); node != nil {
			return node, nil
		}
		return v.lookUpAt(position)
	}
	if len(key) > v.maxKeyBytes {
		return nil, v.refuse(len(key))
	}
	position := v.placement.Position(key)
	if v.asPlaced(position) {
		return v.bySlot[v.placement.PrimaryAt(position)], nil
	}
	return v.lookUpAt(position)
}

// upAt is nil for a node that is not up, and for a detour.
func (v *View) upAt(slot uint16) *Node {
	if up := v.upBySlot; int(slot) < len(up) {
		return up[slot]
	}
	return nil
}

// asPlaced tells whether the placement alone answers for a position.
func (v *View) asPlaced(position uint64) bool {
	return v.ring.AsPlaced() && !v.pinned.MayHave(position)
}

// lookUpAt is apart from Lookup to keep that one's frame small. The ring must not be empty.
func (v *View) lookUpAt(position uint64) (*Node, error) {
	if v.asPlaced(position) {
		return v.bySlot[v.placement.PrimaryAt(position)], nil
	}
	slot, err := v.ring.Primary(position)
	if err != nil {
		return nil, publicError(err)
	}
	return v.bySlot[slot], nil
}

// LookupBytes is [View.Lookup] for a key held as bytes.
func (v *View) LookupBytes(key []byte) (*Node, error) { return v.Lookup(borrow(key)) }

// AppendReplicas appends to dst those of a key's replicas that are up, primary first,
// or with none the stand-in that [View.Lookup] gives. It allocates only if dst lacks
// room. It fails as Lookup does, and then gives dst unchanged.
func (v *View) AppendReplicas(dst []*Node, key string) ([]*Node, error) {
	if len(key) > v.maxKeyBytes {
		return dst, v.refuse(len(key))
	}
	return v.AppendReplicasAt(dst, v.placement.Position(key))
}

// AppendReplicasBytes is [View.AppendReplicas] for a key held as bytes.
func (v *View) AppendReplicasBytes(dst []*Node, key []byte) ([]*Node, error) {
	return v.AppendReplicas(dst, borrow(key))
}

// AppendReplicasAt is [View.AppendReplicas] for a position on the circle.
func (v *View) AppendReplicasAt(dst []*Node, position uint64) ([]*Node, error) {
	var room scheme.Row
	if v.errEmpty == nil && v.asPlaced(position) {
		return v.appendNodes(dst, v.placement.At(position, &room)), nil
	}
	slots, err := v.ring.Route(position, &room)
	if err != nil {
		return dst, publicError(err)
	}
	return v.appendNodes(dst, slots), nil
}

// Position gives a key's place on the circle, under the ring's hash and hash tag.
func (v *View) Position(key string) uint64 { return v.placement.Position(key) }

// Nodes lists the ring's nodes, in the order in which they joined.
func (v *View) Nodes() []*Node {
	nodes := make([]*Node, 0, v.ring.Len())
	for slot := range v.ring.Nodes() {
		nodes = append(nodes, v.bySlot[slot])
	}
	return nodes
}

// Version rises by one with each change. A restore of the store can take it back.
func (v *View) Version() uint64 { return v.ring.Stamp().Version }

// Epoch rises when the ring is created again, or a coordinator notices a restore.
// Versions are comparable only within one epoch.
func (v *View) Epoch() uint64 { return v.ring.Stamp().Epoch }

// Digest is a fingerprint of the content: views with equal digests route alike.
func (v *View) Digest() string { return v.ring.Stamp().Digest }

func (v *View) appendNodes(dst []*Node, slots []uint16) []*Node {
	for _, slot := range slots {
		dst = append(dst, v.bySlot[slot])
	}
	return dst
}

// refuse checks in the coordinator's order.
func (v *View) refuse(keyBytes int) error {
	if v.errEmpty != nil {
		return v.errEmpty
	}
	return publicError(ring.CheckKey(keyBytes), ErrKeyTooLong)
}

// borrow spares a copy of the key. Lookups keep no reference to it.
func borrow(key []byte) string { return unsafe.String(unsafe.SliceData(key), len(key)) }
