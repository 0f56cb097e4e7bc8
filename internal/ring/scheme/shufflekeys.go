package scheme

import "math"

// Subset is a tenant's nodes. It places keys on them by weighted rendezvous.
type Subset struct {
	// draw comes from the tenant, so that two tenants place one key independently.
	draw uint64
	// members are by name.
	members []member
	width   int
	// even is set if all weights are equal, so that scores alone rank the members.
	even bool
}

type member struct {
	seed uint64
	// pace is as in a heat.
	pace       float64
	slot, zone uint16
}

// Slots lists the nodes, by name.
func (s *Subset) Slots() []uint16 {
	slots := make([]uint16, len(s.members))
	for i, m := range s.members {
		slots[i] = m.slot
	}
	return slots
}

// Len is the number of nodes.
func (s *Subset) Len() int { return len(s.members) }

// Width is the number of nodes that each key has.
func (s *Subset) Width() int { return s.width }

// At gives the slots of a position's nodes, primary first, in room.
func (s *Subset) At(position uint64, room *Row) []uint16 {
	var taken [MaxReplicas]*member
	for i := range s.width {
		taken[i] = s.next(position, taken[:i], nil)
		room[i] = taken[i].slot
	}
	return room[:s.width]
}

// First gives a position's best node among the slots that are set in usable.
func (s *Subset) First(position uint64, usable []bool) (slot uint16, ok bool) {
	if m := s.next(position, nil, usable); m != nil {
		return m.slot, true
	}
	return 0, false
}

// next gives the first to finish in the zones that have the fewest of those taken.
// A nil usable allows all.
func (s *Subset) next(position uint64, taken []*member, usable []bool) (winner *member) {
	draw := avalanche(position ^ s.draw)
	var first runner
	fewest := math.MaxInt
members:
	for i := range s.members {
		m, neighbours := &s.members[i], 0
		for _, other := range taken {
			if other == m {
				continue members
			}
			if other.zone == m.zone {
				neighbours++
			}
		}
		if neighbours > fewest || usable != nil && !usable[m.slot] {
			continue
		}
		r := runner{score: avalanche(draw ^ m.seed)}
		if !s.even {
			if neighbours == fewest && !(&heat{pace: m.pace}).mayBeat(r.score, first.time) {
				continue
			}
			r.time = minusLog(r.score) * m.pace
		}
		if neighbours < fewest || r.beats(first) {
			winner, first, fewest = m, r, neighbours
		}
	}
	return winner
}
