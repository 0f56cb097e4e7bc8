package load

import "math"

const (
	// A key is tracked from this part of a node's mean load.
	trackAt = 0.15
	// keyJump is the relative change that no sampling error explains.
	keyJump = 0.5
)

// key is a heavy key. Until it is published, all its load is in its home as well.
type key struct {
	position uint64
	// load is what its owner would serve without readers.
	load estimate
	// spread is the part of that which callers divide among owner and readers; it is 0
	// unless published. At age 0 it is only the hope that all of it does.
	spread    estimate
	published bool
	owner     uint16
	// readers are up, and do not include the owner.
	readers   []uint16
	validFrom uint64
}

// piece is what each of the servers has of the spread reads.
func (k *key) piece() float64 { return float64(k.spread.rate) / float64(1+len(k.readers)) }

// servers lists the owner and the readers of a published key.
func (k *key) servers(yield func(uint16) bool) {
	if !k.published || !yield(k.owner) {
		return
	}
	for _, slot := range k.readers {
		if !yield(slot) {
			return
		}
	}
}

func (n *node) rateOf(position uint64) float64 {
	for i := range n.keys {
		if n.keys[i].position == position {
			return n.keys[i].rate
		}
	}
	return 0
}

func (m *Model) learnKeys(scale float64, upheaved bool) {
	if !m.settings.GetHotKeys() {
		clear(m.keys)
		return
	}
	mean := m.reportedMean()
	m.trackKeys(trackAt * mean)
	// A small estimate is mostly sampling error, so a jump is measured against at least a piece.
	observe := func(e *estimate, rate float64) {
		was := float64(e.rate)
		if upheaved || math.Abs(rate-was) > keyJump*max(was, pieceSize*mean) {
			e.age = 0
		}
		e.observe(rate)
	}
	for position, k := range m.keys {
		k.load.rate *= float32(scale)
		k.spread.rate *= float32(scale)
		piece, measured := m.measurePiece(k)
		if measured {
			observe(&k.spread, piece*float64(1+len(k.readers)))
		}
		if m.heardSince(k.owner, k.validFrom) && (measured || k.spread.age > 0 || len(k.readers) == 0) {
			if !measured {
				piece = k.piece()
			}
			observe(&k.load, m.nodes[k.owner].rateOf(position)+piece*float64(len(k.readers)))
		}
		if !k.published && float64(k.load.rate) <= trackAt*mean/2 {
			delete(m.keys, position)
		}
	}
}

// trackKeys starts on the keys that their owners report as heavier than least.
func (m *Model) trackKeys(least float64) {
	for slot := range m.nodes {
		if !m.heardSince(uint16(slot), 0) {
			continue
		}
		for _, s := range m.nodes[slot].keys {
			if s.rate <= least || m.keys[s.position] != nil {
				continue
			}
			if owner, err := m.ring.Primary(s.position); err == nil && int(owner) == slot {
				m.keys[s.position] = &key{position: s.position, owner: owner}
			}
		}
	}
}

// measurePiece is the mean of what the readers report. One that is also a replica
// serves more of the key than its piece, so it counts only where there is no other.
func (m *Model) measurePiece(k *key) (piece float64, measured bool) {
	for _, replicas := range []bool{false, true} {
		var sum, count float64
		for _, slot := range k.readers {
			if m.heardSince(slot, k.validFrom) && (replicas || !m.isReplica(k.position, slot)) {
				sum, count = sum+m.nodes[slot].rateOf(k.position), count+1
			}
		}
		if count > 0 {
			return sum / count, true
		}
	}
	return 0, false
}
