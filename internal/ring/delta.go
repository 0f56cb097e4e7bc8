package ring

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// maxDeltaBytes leaves room in an etcd request for the rest of a commit.
const maxDeltaBytes = 256 << 10

// DeltaFrom gives the delta that turns the version before into r. It gives nil
// if r must travel as a snapshot: before is nil, or too much differs.
func (r *Ring) DeltaFrom(before *Ring) *pb.Delta {
	if before == nil || !r.stamp.follows(before.stamp) || !before.sameSettings(r.content) {
		return nil
	}
	was, cells := before.allocated.Cells(), r.allocated.Cells()
	if len(was) != len(cells) {
		return nil
	}
	delta := &pb.Delta{Stamp: r.stamp.Proto()}
	for _, e := range before.entries {
		if r.entryAt(e.placed.Slot) == nil {
			delta.RemovedSlots = append(delta.RemovedSlots, e.wire.GetSlot())
		}
	}
	for _, e := range r.entries {
		if old := before.entryAt(e.placed.Slot); old == nil || old.hash != e.hash {
			delta.Entries = append(delta.Entries, e.wire)
		}
	}
	last := 0
	for cell := range scheme.ChangedCells(was, cells) {
		if 2*len(delta.CellGaps) > maxDeltaBytes {
			return nil
		}
		delta.CellGaps = append(delta.CellGaps, uint32(cell-last))
		delta.CellSlots = append(delta.CellSlots, uint32(cells[cell]))
		last = cell
	}
	if r.handoff != nil {
		delta.Handoff = r.handoff.Header()
		for index := range r.handoff.ChangedSince(before.handoff) {
			if 16*len(delta.ShardStates) > maxDeltaBytes {
				return nil
			}
			delta.ShardStates = append(delta.ShardStates, r.handoff.Shard(index).Proto(index))
		}
	}
	if !r.samePins(before.content) {
		delta.Pins = &pb.Pins{Pins: r.Pins()}
	}
	if !r.sameHotKeys(before.content) {
		delta.HotKeys = &pb.HotKeys{Keys: r.HotKeys()}
	}
	if proto.Size(delta) > maxDeltaBytes {
		return nil
	}
	return delta
}

func (s Stamp) follows(before Stamp) bool {
	return s.StoreID == before.StoreID && s.Epoch == before.Epoch && s.Version == before.Version+1
}

// Apply gives the version that the deltas lead to, and checks its digest. It
// keeps parts of the deltas. It fails with REASON_UNSUPPORTED or REASON_CORRUPT.
func (r *Ring) Apply(deltas ...*pb.Delta) (*Ring, error) {
	in := incoming{name: r.name, stamp: r.stamp, rules: content{config: r.config, policy: r.policy, pins: r.pins, hot: r.hot}, bySlot: slices.Clone(r.bySlot), cells: r.allocated.Cells()}
	if slices.ContainsFunc(deltas, func(d *pb.Delta) bool { return len(d.GetCellGaps()) > 0 }) {
		in.cells = slices.Clone(in.cells)
	}
	if r.handoff != nil {
		in.handoff = r.handoff.Edit()
	}
	return in.finish(deltas, r)
}

func (in *incoming) apply(delta *pb.Delta) error {
	next := StampOf(delta.GetStamp())
	if !next.follows(in.stamp) {
		return corrupt("a delta to version %d does not follow version %d of ring %q", next.Version, in.stamp.Version, in.name)
	}
	in.stamp = next
	malformed := func() error {
		return corrupt("the delta to version %d of ring %q names a slot or a cell that does not exist", next.Version, in.name)
	}
	for _, slot := range delta.GetRemovedSlots() {
		if slot >= uint32(len(in.bySlot)) {
			return malformed()
		}
		in.bySlot[slot] = nil
	}
	slots := delta.GetCellSlots()
	if len(slots) != len(delta.GetCellGaps()) {
		return malformed()
	}
	var cell uint64
	for i, gap := range delta.GetCellGaps() {
		if cell += uint64(gap); cell >= uint64(len(in.cells)) || slots[i] >= maxSlots {
			return malformed()
		}
		in.cells[cell] = uint16(slots[i])
	}
	in.putLists(delta.GetPins(), delta.GetHotKeys())
	return cmp.Or(in.put(delta.GetEntries()), in.putShards(delta.GetHandoff(), delta.GetShardStates()))
}
