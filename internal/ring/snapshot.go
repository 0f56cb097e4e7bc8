package ring

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/handoff"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// partBytes fills a part. One more entry, with its most tokens, still leaves it under 1 MiB.
const partBytes = 448 << 10

// Snapshot gives the ring in parts that etcd and gRPC take by default.
func (r *Ring) Snapshot() []*pb.Snapshot {
	parts := []*pb.Snapshot{{Name: r.name, Stamp: r.stamp.Proto(), Settings: r.settings(false)}}
	filled := 0
	partFor := func(size int) *pb.Snapshot {
		if filled >= partBytes {
			parts, filled = append(parts, &pb.Snapshot{}), 0
		}
		filled += size
		return parts[len(parts)-1]
	}
	for _, e := range r.entries {
		part := partFor(proto.Size(e.wire))
		part.Entries = append(part.Entries, e.wire)
	}
	for cells := range slices.Chunk(r.allocated.Cells(), partBytes/2) {
		part := partFor(2 * len(cells))
		part.Table = append(part.Table, appendCells(nil, cells))
	}
	if r.pins != nil {
		partFor(proto.Size(r.pins)).Pins = r.pins
	}
	if r.hot != nil {
		partFor(proto.Size(r.hot)).HotKeys = r.hot
	}
	if r.handoff != nil {
		parts[0].Handoff = r.handoff.Header()
		for index := range r.handoff.ChangedSince(handoff.New(r.handoff.Len())) {
			shard := r.handoff.Shard(index)
			part := partFor(shard.MaxWireSize())
			part.ShardStates = append(part.ShardStates, shard.Proto(index))
		}
	}
	return parts
}

func appendCells(dst []byte, cells []uint16) []byte {
	dst = slices.Grow(dst, 2*len(cells))
	// Four at a time halves the cost of a digest.
	for ; len(cells) >= 4; cells = cells[4:] {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(cells[0])|uint64(cells[1])<<16|uint64(cells[2])<<32|uint64(cells[3])<<48)
	}
	for _, cell := range cells {
		dst = binary.LittleEndian.AppendUint16(dst, cell)
	}
	return dst
}

// FromSnapshot builds the ring that the parts, followed by any deltas, describe,
// and checks its digest. It keeps parts of its arguments. It fails with
// REASON_UNSUPPORTED or REASON_CORRUPT.
func FromSnapshot(parts []*pb.Snapshot, deltas ...*pb.Delta) (*Ring, error) {
	var in incoming
	var settings *pb.Settings
	var table [][]byte
	for _, part := range parts {
		in.name = cmp.Or(part.GetName(), in.name)
		settings = cmp.Or(part.GetSettings(), settings)
		if part.GetStamp() != nil {
			in.stamp = StampOf(part.GetStamp())
		}
		table = append(table, part.GetTable()...)
		if err := in.put(part.GetEntries()); err != nil {
			return nil, err
		}
	}
	var err error
	if in.rules, err = (content{}).withSettings(settings); err != nil {
		if errors.Is(err, scheme.ErrUnknown) || ReasonOf(err) == pb.Reason_REASON_UNSUPPORTED {
			return nil, Errorf(pb.Reason_REASON_UNSUPPORTED, "ring %q needs a newer release of Ringward: %v", in.name, err)
		}
		return nil, corrupt("the snapshot's settings are wrong: %v", err)
	}
	if in.rules.policy.handoff {
		in.handoff = handoff.New(in.rules.config.Shards).Edit()
	}
	for _, part := range parts {
		in.putLists(part.GetPins(), part.GetHotKeys())
		if err := in.putShards(part.GetHandoff(), part.GetShardStates()); err != nil {
			return nil, err
		}
	}
	encoded := slices.Concat(table...)
	in.cells = make([]uint16, len(encoded)/2)
	if _, err := binary.Decode(encoded, binary.LittleEndian, in.cells); err != nil {
		return nil, corrupt("the snapshot's table is cut short")
	}
	return in.finish(deltas, nil)
}

// incoming is a version on its way in, not yet trusted.
type incoming struct {
	name  string
	stamp Stamp
	// rules has all but the entries.
	rules  content
	bySlot []*entry
	cells  []uint16
	// handoff is nil on a ring without it.
	handoff *handoff.Editor
}

// putLists replaces the lists that are not nil.
func (in *incoming) putLists(pins *pb.Pins, hot *pb.HotKeys) {
	if pins != nil {
		in.rules = in.rules.withPins(pins.GetPins())
	}
	if hot != nil {
		in.rules = in.rules.withHotKeys(hot.GetKeys())
	}
}

func (in *incoming) putShards(header *pb.HandoffState, shards []*pb.ShardState) error {
	if in.handoff == nil {
		return nil // the digest tells if that lost anything
	}
	if err := in.handoff.Load(header, shards); err != nil {
		return corrupt("ring %q: %v", in.name, err)
	}
	return nil
}

func (in *incoming) put(entries []*pb.Entry) error {
	for _, wire := range entries {
		node, slot := wire.GetNode(), wire.GetSlot()
		if slot >= maxSlots || checkWeight(node) != nil {
			return corrupt("node %.64q has slot %d and weight %v, which no ring can have", node.GetId(), slot, node.GetWeight())
		}
		if node.GetState() < pb.NodeState_NODE_STATE_UP || node.GetState() > pb.NodeState_NODE_STATE_DRAINED {
			return Errorf(pb.Reason_REASON_UNSUPPORTED, "ring %q needs a newer release of Ringward: node %.64q is in unknown state %d", in.name, node.GetId(), node.GetState())
		}
		for len(in.bySlot) <= int(slot) {
			in.bySlot = append(in.bySlot, nil)
		}
		in.bySlot[slot] = newEntry(wire)
	}
	return nil
}

// finish applies the deltas and builds only the last version. before is nil for a snapshot.
func (in *incoming) finish(deltas []*pb.Delta, before *Ring) (*Ring, error) {
	for _, delta := range deltas {
		if err := in.apply(delta); err != nil {
			return nil, err
		}
	}
	c := in.rules
	c.entries = slices.DeleteFunc(in.bySlot, func(e *entry) bool { return e == nil })
	slices.SortFunc(c.entries, func(a, b *entry) int { return cmp.Compare(a.wire.GetRank(), b.wire.GetRank()) })
	err := c.check()
	if ReasonOf(err) == pb.Reason_REASON_UNSUPPORTED {
		return nil, err
	}
	var placement, previous *scheme.Placement
	if before != nil {
		previous = before.allocated
	}
	if err == nil {
		placement, err = scheme.Load(c.config, c.placedNodes(), in.cells, previous)
	}
	if err != nil {
		return nil, corrupt("version %d of ring %q is malformed: %v", in.stamp.Version, in.name, err)
	}
	var shards *handoff.State
	if in.handoff != nil {
		shards = in.handoff.Done()
	}
	r := newRing(in.name, in.stamp, c, placement, shards, before)
	if r.stamp != in.stamp {
		return nil, corrupt("version %d of ring %q has digest %s, not %.64q as it claims", in.stamp.Version, in.name, r.stamp.Digest, in.stamp.Digest)
	}
	if err := r.checkCopies(before); err != nil {
		return nil, err
	}
	return r, nil
}
