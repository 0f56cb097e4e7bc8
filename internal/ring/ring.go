// Package ring is the immutable ring: its content, the changes to it, and its
// wire form. It does no I/O and reads no clock, so the coordinator and its
// clients get the same results from the same code.
package ring

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/handoff"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Ring is one version of a ring. The messages that its methods return are
// shared between versions and must not be changed.
type Ring struct {
	content
	name  string
	stamp Stamp
	// allocated is the placement that is stored, and that the next change starts from.
	allocated *scheme.Placement
	tableHash uint64
	pinned
	hotReaders slotsByPosition
	// handoff is nil unless the policy has it. placement is then only the target.
	handoff *handoff.State
	// overallProgress takes a pass over the shards, so it waits until it is needed.
	overallProgress func() *pb.Progress
	// bySlot is nil at a free slot.
	bySlot []*entry
	// live is set at the slots of the nodes that are up, and up counts them.
	live      []bool
	up        int
	survivors scheme.Survivors
}

// content is what a change can edit.
type content struct {
	config scheme.Config
	policy policy
	// entries are by rising rank.
	entries []*entry
	// These two are nil, not empty.
	pins *pb.Pins
	hot  *pb.HotKeys
}

// entry is a node in each form that a version needs. Versions share the entries
// that did not change.
type entry struct {
	wire *pb.Entry
	// brief is the node as lookups name it.
	brief  *pb.Node
	placed scheme.Node
	hash   uint64
}

func newEntry(wire *pb.Entry) *entry {
	n := wire.GetNode()
	return &entry{wire: wire, brief: briefly(n), hash: hashMessage(wire), placed: scheme.Node{
		Slot: uint16(wire.GetSlot()), ID: n.GetId(), HashName: n.GetHashName(),
		Weight: millionths(n.GetWeight()), Zone: n.GetZone(), Rack: n.GetRack(), Tokens: n.GetTokens(),
	}}
}

func (c content) placedNodes() []*scheme.Node {
	nodes := make([]*scheme.Node, 0, len(c.entries))
	for _, e := range c.entries {
		if c.isPlaced(e) {
			nodes = append(nodes, &e.placed)
		}
	}
	return nodes
}

// isPlaced is false for a node that handoff is emptying.
func (c content) isPlaced(e *entry) bool {
	return !c.policy.handoff || !isDrained(e.brief) && !isDeparting(e.brief)
}

// slots is one more than the highest slot in use.
func (c content) slots() (count int) {
	for _, e := range c.entries {
		count = max(count, int(e.placed.Slot)+1)
	}
	return count
}

// indexByID maps each id to its place in c.entries.
func (c content) indexByID() map[string]int {
	index := make(map[string]int, len(c.entries))
	for i, e := range c.entries {
		index[e.placed.ID] = i
	}
	return index
}

// newRing computes the digest; the one in stamp is ignored. before may be nil, and only saves work.
func newRing(name string, stamp Stamp, c content, allocated *scheme.Placement, shards *handoff.State, before *Ring) *Ring {
	r := &Ring{content: c, name: name, stamp: stamp, allocated: allocated, pinned: c.pin(allocated, before), handoff: shards}
	if before != nil && before.allocated == allocated {
		r.tableHash = before.tableHash
	} else {
		r.tableHash = hashTable(allocated.Cells())
	}
	if shards != nil {
		r.overallProgress = sync.OnceValue(func() *pb.Progress { return r.measureProgress("") })
	}
	slots := c.slots()
	r.bySlot, r.live = make([]*entry, slots), make([]bool, slots)
	for _, e := range c.entries {
		r.bySlot[e.placed.Slot] = e
		// With handoff, a drained node serves each shard until it has moved.
		if isUp(e.brief) || shards != nil && e.brief.GetDownCause() == pb.DownCause_DOWN_CAUSE_UNSPECIFIED {
			r.live[e.placed.Slot] = true
			r.up++
		}
	}
	r.survivors, r.hotReaders = r.placement.Survivors(r.live), r.indexHotKeys()
	r.stamp.Digest = r.digest()
	return r
}

// Name is the ring's name.
func (r *Ring) Name() string { return r.name }

// Stamp identifies this version.
func (r *Ring) Stamp() Stamp { return r.stamp }

// Settings are the ring's settings, with the defaults filled in.
func (r *Ring) Settings() *pb.Settings { return r.settings(true) }

func (c content) settings(withDefaults bool) *pb.Settings {
	return c.policy.fill(settingsOf(c.config), withDefaults)
}

func (c content) sameSettings(other content) bool {
	return c.config == other.config && c.policy == other.policy
}

// Placement maps keys to slots. It has the pins of shards, but not those of positions.
func (r *Ring) Placement() *scheme.Placement { return r.placement }

// Allocated is the placement without any pins.
func (r *Ring) Allocated() *scheme.Placement { return r.allocated }

// Len is the number of nodes.
func (r *Ring) Len() int { return len(r.entries) }

// Slots is one more than the highest slot in use.
func (r *Ring) Slots() int { return len(r.bySlot) }

// Node gives the node in a slot, or nil. After a delta, a node that did not
// change is the same pointer as before.
func (r *Ring) Node(slot uint16) *pb.Node {
	if e := r.entryAt(slot); e != nil {
		return e.wire.GetNode()
	}
	return nil
}

func (r *Ring) entryAt(slot uint16) *entry {
	if int(slot) < len(r.bySlot) {
		return r.bySlot[slot]
	}
	return nil
}

// Nodes lists the nodes with their slots, by rising rank.
func (r *Ring) Nodes() iter.Seq2[uint16, *pb.Node] {
	return func(yield func(uint16, *pb.Node) bool) {
		for _, e := range r.entries {
			if !yield(e.placed.Slot, e.wire.GetNode()) {
				return
			}
		}
	}
}

// Summary describes the ring without its nodes.
func (r *Ring) Summary() *pb.Ring {
	summary := &pb.Ring{
		Name: r.name, StoreId: r.stamp.StoreID, Epoch: r.stamp.Epoch, Version: r.stamp.Version, Digest: r.stamp.Digest,
		Settings: r.Settings(), NodeCount: uint32(r.Len()),
		Imbalance: r.placement.Imbalance(), Warnings: r.Warnings(), Progress: r.Progress(""),
		PinCount: uint32(len(r.Pins())), HotKeyCount: uint32(len(r.HotKeys())),
	}
	for _, node := range r.Nodes() {
		if isDrained(node) {
			summary.DrainedCount++
		} else if !isUp(node) {
			summary.DownCount++
		}
		if node.GetMembership() != nil {
			summary.MemberCount++
		}
	}
	if progress := summary.GetProgress(); progress.GetShardsUnavailable() > 0 && !progress.GetFrozen() {
		summary.Warnings = append(summary.Warnings, `some shards have no current copy on a live node: bring their holder back, or give up on their data `+
			`with "node remove --force" if it is down, and "ring recover --force" if there is none`)
	}
	return summary
}

// Describe is Summary with the pins, and each node and its share.
func (r *Ring) Describe() *pb.Ring {
	description := r.Summary()
	description.Pins, description.Nodes = r.Pins(), slices.Grow(description.Nodes, r.Len())
	for slot, node := range r.Nodes() {
		node = proto.CloneOf(node)
		node.Share = new(r.placement.Share(slot))
		description.Nodes = append(description.Nodes, node)
	}
	return description
}

func (r *Ring) placementWarnings() []string {
	warnings := append(r.placement.Warnings(), r.pinWarnings()...)
	if excess := r.allocated.Excess(); excess > 0 && !r.policy.balanceLoad {
		warnings = append(warnings, fmt.Sprintf(
			`the shard table is uneven: the next change of a weight, a label or the set of nodes, or "ring update --rebalance", will move about %.3g%% of the data to even it out`, 100*excess))
	}
	return warnings
}

// Handoff gives who has each shard, or nil on a ring without handoff.
func (r *Ring) Handoff() *handoff.State { return r.handoff }

// SlotOf finds a node by its id.
func (r *Ring) SlotOf(id string) (slot uint16, ok bool) {
	if i := r.find(id); i >= 0 {
		return r.entries[i].placed.Slot, true
	}
	return 0, false
}
