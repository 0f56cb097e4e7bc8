package ring

import (
	"iter"
	"maps"
	"slices"

	"github.com/ringward/ringward/internal/ring/scheme"
)

// Differences lists, in order, the ranges whose nodes differ between two versions.
// They need not be neighbours, and nil is a ring that does not exist. A pinned position
// is a range of its own. See scheme.Differences.
func Differences(before, after *Ring) iter.Seq[scheme.Difference] {
	before, after = orEmpty(before), orEmpty(after)
	return differences(before, after, heirs(before, after))
}

func differences(before, after *Ring, heirs []uint16) iter.Seq[scheme.Difference] {
	ranges := scheme.Differences(before.placement, after.placement, heirs)
	if len(before.positionPins.slots)+len(after.positionPins.slots) == 0 {
		return ranges
	}
	return func(yield func(scheme.Difference) bool) {
		pinned := slices.AppendSeq(slices.Collect(maps.Keys(before.positionPins.slots)), maps.Keys(after.positionPins.slots))
		slices.Sort(pinned)
		pinned = slices.Compact(pinned)
		yieldPinned := func() bool {
			at := pinned[0]
			d := scheme.Difference{First: at, Last: at, From: before.placedOrNone(at), To: after.placedOrNone(at)}
			pinned = pinned[1:]
			return d.Unchanged(heirs) || yield(d)
		}
		for d := range ranges {
			if len(d.From)+len(d.To) == 0 {
				yield(d) // any key may have moved
				return
			}
			rest := true
			for len(pinned) > 0 && pinned[0] <= d.Last {
				at := pinned[0]
				if at > d.First && !yield(scheme.Difference{First: d.First, Last: at - 1, From: d.From, To: d.To}) || !yieldPinned() {
					return
				}
				d.First, rest = max(d.First, at+1), at < d.Last
			}
			if rest && !yield(d) {
				return
			}
		}
		for len(pinned) > 0 && yieldPinned() {
			continue
		}
	}
}

func (r *Ring) placedOrNone(position uint64) []uint16 {
	if r.placement.Width() == 0 {
		return nil
	}
	return r.placedAt(position, new(scheme.Row))
}

// heirs gives, for each slot of before, the slot that the same id has in after.
func heirs(before, after *Ring) []uint16 {
	heirs := slices.Repeat([]uint16{scheme.Vacant}, before.Slots())
	// Nearly every node keeps its slot, so only the others need a map.
	elsewhere := map[string]uint16{}
	for _, e := range after.entries {
		slot := e.placed.Slot
		if old := before.entryAt(slot); old != nil && old.placed.ID == e.placed.ID {
			heirs[slot] = slot
		} else {
			elsewhere[e.placed.ID] = slot
		}
	}
	for _, e := range before.entries {
		if slot, ok := elsewhere[e.placed.ID]; ok {
			heirs[e.placed.Slot] = slot
		}
	}
	return heirs
}
