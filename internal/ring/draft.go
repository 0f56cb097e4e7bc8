package ring

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/handoff"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Draft gathers changes to a ring for one run of the allocator. Each change
// applies whole, or fails and leaves the draft as it was. One that brings its own
// placement must be the draft's only change.
type Draft struct {
	// Throttle, if set, hears each scheme.Effort before it is spent. It may wait, or refuse.
	Throttle func(effort int) error

	name string
	// base is nil if the ring did not exist, and current if it does not now.
	base    *Ring
	current *content
	// start is the placement that Build moves least from. If it has the draft's
	// settings and nodes, Build keeps it exactly.
	start *scheme.Placement

	changes int
	summary string
	evicted []uint64

	// shards is nil until a change touches the base's handoff state.
	shards *handoff.Editor
	// lostData holds the slots of the members that have said so.
	lostData []uint16
}

// NewDraft starts from base, which is nil for a ring that does not exist.
func NewDraft(name string, base *Ring) *Draft {
	d := &Draft{name: name, base: base}
	if base != nil {
		d.current, d.start = &base.content, base.allocated
	}
	return d
}

// Changes counts the calls so far that altered the draft.
func (d *Draft) Changes() int { return d.changes }

// Summary describes, for people, the last call that altered the draft.
func (d *Draft) Summary() string { return d.summary }

// Build places the nodes. It gives nil if the ring does not exist. The result
// depends only on the base, the changes and the stamp, whose digest is ignored.
func (d *Draft) Build(stamp Stamp) *Ring {
	if d.current == nil {
		return nil
	}
	c := *d.current
	place := scheme.Place
	if c.policy.balanceLoad {
		place = scheme.PlaceSkewed
	}
	allocated := place(c.config, c.placedNodes(), d.start, stamp.Version)
	var shards *handoff.State
	if c.policy.handoff {
		c, shards = d.advance(c, c.pin(allocated, d.base).placement, stamp)
	}
	return newRing(d.name, stamp, c.withPresentReaders(), allocated, shards, d.base)
}

// ThrottleBuild asks Throttle for the effort of Build.
func (d *Draft) ThrottleBuild() error { return d.throttle(d.current, d.start) }

func (d *Draft) throttle(c *content, previous *scheme.Placement) error {
	if d.Throttle == nil || c == nil {
		return nil
	}
	return d.Throttle(scheme.Effort(c.config, c.placedNodes(), previous))
}

// existing gives the content that a change to nodes starts from.
func (d *Draft) existing() (content, error) {
	switch {
	case d.current != nil:
		return *d.current, nil
	case d.name == DefaultName:
		config, err := scheme.Resolve(scheme.Config{})
		return content{config: config}, err
	default:
		return content{}, NotFound(d.name)
	}
}

// accept makes next the draft's content if it is sound, and can follow the present one.
func (d *Draft) accept(next content) error { return d.acceptAs(next, "") }

// acceptAs is accept with a summary in place of the one that the difference gives.
func (d *Draft) acceptAs(next content, summary string) error {
	if d.current != nil && d.current.equal(next) {
		return nil
	}
	if err := next.checkAfter(*cmp.Or(d.current, &content{})); err != nil {
		return err
	}
	if err := d.checkHandoffChange(next, d.start); err != nil {
		return err
	}
	if summary == "" {
		summary = summarize(d.current, next)
	}
	d.change(&next, summary)
	return nil
}

// acceptPlaced is accept for content that comes with its placement.
func (d *Draft) acceptPlaced(next content, placement *scheme.Placement, verb string) error {
	if err := d.checkHandoffChange(next, placement); err != nil {
		return err
	}
	if d.current == nil || !d.current.equal(next) {
		verb += ": " + summarize(d.current, next)
	} else if slices.Equal(placement.Cells(), d.start.Cells()) {
		return nil
	}
	d.start = placement
	d.change(&next, verb)
	return nil
}

func (d *Draft) change(next *content, summary string) {
	d.current, d.summary = next, summary
	d.changes++
}

func (c content) equal(other content) bool {
	return c.sameSettings(other) && slices.EqualFunc(c.entries, other.entries, sameEntry) && c.samePins(other) && c.sameHotKeys(other)
}

func (c content) samePins(other content) bool {
	return c.pins == other.pins || proto.Equal(c.pins, other.pins)
}

func (c content) sameHotKeys(other content) bool {
	return c.hot == other.hot || proto.Equal(c.hot, other.hot)
}

func sameEntry(a, b *entry) bool { return a.hash == b.hash }

// withNode gives e's place to node. It returns e itself if nothing differs.
func (e *entry) withNode(node *pb.Node) *entry {
	if proto.Equal(e.wire.GetNode(), node) {
		return e
	}
	return newEntry(&pb.Entry{Slot: e.wire.GetSlot(), Rank: e.wire.GetRank(), Node: node})
}

// replacing gives the place of entry i to node.
func (c content) replacing(i int, node *pb.Node) content {
	c.entries = slices.Clone(c.entries)
	c.entries[i] = c.entries[i].withNode(node)
	return c
}

// joined lists nodes after the entries of c.
func (d *Draft) joined(c content, nodes ...*pb.Node) (content, error) {
	if err := checkNodeCount(len(c.entries) + len(nodes)); err != nil {
		return c, err
	}
	var taken [maxSlots]bool
	var rank uint64
	for _, e := range c.entries {
		taken[e.placed.Slot], rank = true, e.wire.GetRank()
	}
	// A slot of the base still has shards, so only the node that left it may have it.
	vacated := map[string]uint16{}
	if d.base != nil {
		for _, e := range d.base.entries {
			if slot := e.placed.Slot; !taken[slot] {
				taken[slot], vacated[e.placed.ID] = true, slot
			}
		}
	}
	c.entries = slices.Grow(slices.Clip(c.entries), len(nodes))
	var free uint16
	for _, node := range nodes {
		slot, returning := vacated[node.GetId()]
		if !returning {
			for taken[free] {
				free++
			}
			slot, taken[free] = free, true
		}
		rank++
		c.entries = append(c.entries, newEntry(&pb.Entry{Slot: uint32(slot), Rank: rank, Node: node}))
	}
	return c, nil
}

// without drops the entries that leave, guarding against a slip of the hand.
func (d *Draft) without(c content, leaves func(id string) bool, force bool) (content, error) {
	if c.policy.handoff {
		return d.departing(c, leaves, force)
	}
	kept := make([]*entry, 0, len(c.entries))
	var total, lost uint64
	for _, e := range c.entries {
		total += e.placed.Weight
		if leaves(e.placed.ID) {
			lost += e.placed.Weight
		} else {
			kept = append(kept, e)
		}
	}
	switch {
	case force || 2*lost <= total:
		c.entries = kept
		return c, nil
	case len(c.entries) == 1:
		return c, needsForce("node %q is the last node of ring %q", c.entries[0].placed.ID, d.name)
	default:
		return c, needsForce("this removes nodes that have %.1f%% of the weight of ring %q, more than half", 100*float64(lost)/float64(total), d.name)
	}
}

func needsForce(format string, args ...any) error {
	return Errorf(pb.Reason_REASON_NEEDS_FORCE, format+"; use --force if you mean it", args...)
}
