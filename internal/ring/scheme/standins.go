package scheme

import "math/bits"

const (
	// maxDraws bounds a walk in which each step costs a lookup.
	maxDraws = 64
	// With less than one part in sparseWeight up, a walk would mostly pass nodes that are down.
	sparseWeight = 4
)

// Survivors are the nodes of a placement that are up.
type Survivors struct {
	*Placement
	up []bool
	// marks has a bit for each cell whose node is up. It is nil unless those are few.
	marks []uint64
}

// Survivors keeps up, which is indexed by slot.
func (p *Placement) Survivors(up []bool) Survivors {
	s := Survivors{Placement: p, up: up}
	var left, total uint64
	for _, n := range p.nodes {
		if total += n.Weight; up[n.Slot] {
			left += n.Weight
		}
	}
	if p.layout.hasRanges() && left*sparseWeight < total {
		s.marks = make([]uint64, (len(p.table.Cells)+63)/64)
		for cell, slot := range p.table.Cells {
			if up[slot] {
				s.marks[cell/64] |= 1 << (cell % 64)
			}
		}
	}
	return s
}

// Walk visits the survivors that would take a position over, in order, until
// visit returns false. Nodes may repeat, its own replicas among them, and each comes
// at least once. The order does not depend on who is down, so a node's failure moves
// no key but its own. The ring must not be empty.
func (s *Survivors) Walk(position uint64, visit func(slot uint16) bool) {
	ifUp := func(slot uint16) bool { return !s.up[slot] || visit(slot) }
	var more bool
	switch s.layout {
	case byShards, byPoints:
		after := (s.arcAt(position) + 1) * s.table.Width
		more = s.walkCells(after, len(s.table.Cells), visit) && s.walkCells(0, after, visit)
	case byRendezvous, byGoRedis:
		more = s.walkRunnersUp(position, ifUp)
	default:
		more = s.walkRehashed(position, ifUp)
	}
	if !more {
		return
	}
	// Some nodes may own nothing.
	start := position % uint64(len(s.nodes))
	for _, stretch := range [...][]*Node{s.nodes[start:], s.nodes[:start]} {
		for _, n := range stretch {
			if !ifUp(n.Slot) {
				return
			}
		}
	}
}

func (s *Survivors) walkCells(from, to int, visit func(uint16) bool) bool {
	for cell := s.skip(from); cell < to; cell = s.skip(cell + 1) {
		if slot := s.table.Cells[cell]; s.up[slot] && !visit(slot) {
			return false
		}
	}
	return true
}

// skip passes the cells from this one on that the marks rule out.
func (s *Survivors) skip(cell int) int {
	for word := cell / 64; word < len(s.marks); word++ {
		if rest := s.marks[word] >> (cell & 63); rest != 0 {
			return cell + bits.TrailingZeros64(rest)
		}
		cell = (word + 1) * 64
	}
	return cell
}

func (p *Placement) walkRehashed(position uint64, visit func(uint16) bool) bool {
	for attempt := range uint64(maxDraws) {
		if !visit(p.computePrimary(avalanche(position + attempt + 1))) {
			return false
		}
	}
	return true
}

// walkRunnersUp goes down a rendezvous ranking, so a key goes where it would if the
// nodes before were not in the ring at all. Most walks are short, and a ranking costs
// more the longer it is, so it is run again for more places as they are needed.
func (p *Placement) walkRunnersUp(position uint64, visit func(uint16) bool) bool {
	var room, spare [maxDraws]runner
	for done, last := 0, min(maxDraws, len(p.nodes)); done < last; {
		best := podium(room[:min(max(4, 4*done), last)])
		if p.layout == byGoRedis {
			goRedisRank(p.seeds, p.table.Cells, position, best)
		} else {
			p.race.rank(position, best, spare[:])
		}
		for ; done < len(best); done++ {
			if !visit(best[done].slot) {
				return false
			}
		}
	}
	return true
}
