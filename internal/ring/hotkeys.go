package ring

import (
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// The most hot keys of a ring, and the most readers that they have together.
const (
	MaxHotKeys    = 4096
	MaxHotReaders = 1 << 16
)

// HotKeys lists the published hot keys, by rising position.
func (r *Ring) HotKeys() []*pb.HotKey { return r.hot.GetKeys() }

// IsHot tells whether a position is published as hot.
func (r *Ring) IsHot(position uint64) bool { return r.hotReaders.at(position) != nil }

// Readers gives the slots that are up among a hot position's readers, and within its pin if it
// has one. They may include the one that a lookup names, which then still counts once. The
// caller must not change them.
func (r *Ring) Readers(position uint64) []uint16 { return r.hotReaders.at(position) }

func (r *Ring) indexHotKeys() slotsByPosition {
	readers := make(map[uint64][]uint16, len(r.HotKeys()))
	for _, key := range r.HotKeys() {
		slots, pin := make([]uint16, 0, len(key.GetReaderSlots())), r.PinnedTo(key.GetPosition())
		for _, slot := range key.GetReaderSlots() {
			if int(slot) < len(r.live) && r.live[slot] && (pin == nil || slices.Contains(pin, uint16(slot))) {
				slots = append(slots, uint16(slot))
			}
		}
		readers[key.GetPosition()] = slots
	}
	return newSlotsByPosition(readers)
}

func (c content) withHotKeys(keys []*pb.HotKey) content {
	if c.hot = nil; len(keys) > 0 {
		c.hot = &pb.HotKeys{Keys: keys}
	}
	return c
}

// withReaders keeps the readers that stay, and the hot keys that then have any.
func (c content) withReaders(stays func(slot uint32) bool) content {
	goes := func(slot uint32) bool { return !stays(slot) }
	var keys []*pb.HotKey
	for _, key := range c.hot.GetKeys() {
		if slices.ContainsFunc(key.GetReaderSlots(), goes) {
			key = &pb.HotKey{Position: key.GetPosition(), ReaderSlots: slices.DeleteFunc(slices.Clone(key.GetReaderSlots()), goes)}
		}
		if len(key.GetReaderSlots()) > 0 {
			keys = append(keys, key)
		}
	}
	if slices.Equal(keys, c.hot.GetKeys()) {
		return c
	}
	return c.withHotKeys(keys)
}

// withPresentReaders keeps a later node in a reader's slot from taking its place.
func (c content) withPresentReaders() content {
	if c.hot == nil {
		return c
	}
	present := make([]bool, maxSlots)
	for _, e := range c.entries {
		present[e.placed.Slot] = true
	}
	return c.withReaders(func(slot uint32) bool { return slot < maxSlots && present[slot] })
}

func (c content) checkHotKeys() error {
	keys, readers := c.hot.GetKeys(), 0
	for i, key := range keys {
		readers += len(key.GetReaderSlots())
		switch {
		case len(key.ProtoReflect().GetUnknown()) > 0:
			return unknownFeature()
		case i > 0 && keys[i-1].GetPosition() >= key.GetPosition():
			return invalid("the hot keys are out of order")
		case len(keys) > MaxHotKeys || readers > MaxHotReaders:
			return Errorf(pb.Reason_REASON_LIMIT_REACHED, "a ring has at most %d hot keys, with %d readers together", MaxHotKeys, MaxHotReaders)
		}
	}
	return nil
}
