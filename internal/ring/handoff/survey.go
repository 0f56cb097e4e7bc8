package handoff

import (
	"iter"
	"math/bits"
	"slices"
)

// survey sums the shards up for one world. Advance leaves it with the state, so that
// the next commit looks only at what it changes. It saves work, and
// never alters the outcome.
type survey struct {
	world *World
	// loads is by slot.
	loads []load
	// restless holds the shards that are not at rest.
	restless shardSet
}

// load is what one node has. Its moves are either working or, with a problem, stuck.
type load struct{ copies, working, stuck int }

func newSurvey(w *World, shards int) *survey {
	return &survey{world: w, loads: make([]load, len(w.Nodes)), restless: newShardSet(shards)}
}

// carriedTo gives a copy of the survey, or nil if the world's table has another shape.
func (s *survey) carriedTo(w *World) *survey {
	if s == nil || s.world.Target.Width != w.Target.Width {
		return nil
	}
	loads := make([]load, max(len(s.loads), len(w.Nodes)))
	copy(loads, s.loads)
	return &survey{world: w, loads: loads, restless: slices.Clone(s.restless)}
}

// count adds a shard to the loads, or with -1 takes it out.
func (s *survey) count(shard *Shard, by int) {
	for _, c := range shard.Copies {
		s.loads[c.Slot].copies += by
	}
	if shard.Move.Step == noStep {
		return
	}
	for _, slot := range [...]uint16{shard.Move.To, shard.Move.From} {
		switch {
		case slot == Nobody:
		case shard.Problem == "":
			s.loads[slot].working += by
		default:
			s.loads[slot].stuck += by
		}
	}
}

// stuckAllowance lets a node have this many times MaxMoves if the extra ones are
// failing, so that they hold up no others.
const stuckAllowance = 4

// full tells whether a node can take part in no further move.
func (s *survey) full(slot uint16) bool {
	l, most := s.loads[slot], s.world.MaxMoves
	return s.world.Paused || l.working >= most || l.working+l.stuck >= stuckAllowance*most
}

// hasRoom tells whether these nodes, of which any may be Nobody, can begin a move.
func (s *survey) hasRoom(slots ...uint16) bool {
	return !slices.ContainsFunc(slots, func(slot uint16) bool { return slot != Nobody && s.full(slot) })
}

// relievedSince lists the nodes that were full in an earlier survey, and are not now.
func (s *survey) relievedSince(earlier *survey) (slots []uint16) {
	for slot := range uint16(len(s.loads)) {
		if earlier.full(slot) && !s.full(slot) {
			slots = append(slots, slot)
		}
	}
	return slots
}

// shardSet has a bit for each shard.
type shardSet []uint64

func newShardSet(shards int) shardSet { return make(shardSet, (shards+63)/64) }

func (s shardSet) has(index int) bool { return s[index/64]&(1<<(index%64)) != 0 }

func (s shardSet) set(index int, member bool) {
	if s[index/64] &^= 1 << (index % 64); member {
		s[index/64] |= 1 << (index % 64)
	}
}

// all lists the shards in order.
func (s shardSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
