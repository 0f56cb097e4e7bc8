package load

import (
	"cmp"
	"maps"
	"math"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// The thresholds for hot keys, as parts of a node's mean load.
const (
	// A key that has stayed under publishAt for settledAge reports has to reach
	// publishLateAt, so that one at the threshold is not published by chance long after.
	publishAt, publishLateAt, withdrawAt = 0.4, 0.5, 0.2
	// A key has readers for pieces of pieceSize, and keeps them while a piece stays within bounds.
	pieceSize, leastPiece, mostPiece = 0.2, 0.08, 0.3
	// leastKeyCount is how many calls for a key an interval must have for it to be more than chance.
	leastKeyCount = 30
)

// spreader chooses the hot keys and their readers.
type spreader struct {
	*prediction
	// lightest ranks the nodes as readers.
	lightest ranking
}

// spreadKeys gives the hot keys that the ring should have, or nil if it has them.
func (p *prediction) spreadKeys() *pb.HotKeys {
	heaviest := slices.SortedFunc(maps.Values(p.keys), func(a, b *key) int {
		return cmp.Or(cmp.Compare(b.load.rate, a.load.rate), cmp.Compare(a.position, b.position))
	})
	s := spreader{prediction: p}
	s.lightest = newRanking(p.up, s.score)
	hot, spare, changed := &pb.HotKeys{}, ring.MaxHotReaders, false
	for _, k := range heaviest {
		wanted := 0
		if len(hot.Keys) < ring.MaxHotKeys && s.isHot(k) {
			wanted = min(s.readerCount(k), spare)
		}
		readers := s.assign(k, wanted)
		changed = changed || !slices.Equal(readers, k.readers) || k.published && len(readers) == 0
		if spare -= len(readers); len(readers) > 0 {
			published := &pb.HotKey{Position: k.position}
			for _, slot := range readers {
				published.ReaderSlots = append(published.ReaderSlots, uint32(slot))
			}
			hot.Keys = append(hot.Keys, published)
		}
	}
	if !changed {
		return nil
	}
	slices.SortFunc(hot.Keys, func(a, b *pb.HotKey) int { return cmp.Compare(a.GetPosition(), b.GetPosition()) })
	return hot
}

func (s *spreader) isHot(k *key) bool {
	load, interval := float64(k.load.rate), s.ring.LoadInterval().Seconds()
	if k.published {
		return k.load.age == 0 || load > withdrawAt*s.mean
	}
	threshold := publishAt
	if k.load.age >= settledAge {
		threshold = publishLateAt
	}
	owner := &s.nodes[k.owner]
	return s.calls(owner, load*interval) >= leastKeyCount && load > max(threshold, significant*s.noise(s.calls(owner, s.mean*interval)))*s.mean
}

// spreadOf is what a key's readers would share: until they have reported, all of it.
func spreadOf(k *key) float64 {
	if k.published {
		return float64(k.spread.rate)
	}
	return float64(k.load.rate)
}

// readerCount is at least 1 even for a key that does not spread: callers still learn
// that it is hot, and that reader shows when they begin to use it.
func (s *spreader) readerCount(k *key) int {
	if piece := k.piece() / s.mean; len(k.readers) > 0 && (k.spread.age == 0 || leastPiece <= piece && piece <= mostPiece) {
		return len(k.readers)
	}
	return int(max(1, min(math.Ceil(spreadOf(k)/s.mean/pieceSize), float64(len(s.up)))-1))
}

func (s *spreader) score(slot uint16) float64 {
	b := &s.burdens[slot]
	return (b.load + b.doubt + pieceSize*s.mean) / b.due
}

// change alters a node's burden, and keeps the ranking.
func (s *spreader) change(slot uint16, alter func()) {
	was := s.score(slot)
	alter()
	s.lightest.rescore(slot, was, s.score(slot))
}

// assign gives a key so many readers, if there are, keeping those it has where it can.
func (s *spreader) assign(k *key, wanted int) []uint16 {
	readers := slices.Clone(k.readers)
	if len(readers) > wanted {
		slices.SortStableFunc(readers, func(a, b uint16) int { return cmp.Compare(s.score(a), s.score(b)) })
		readers = readers[:wanted]
	}
	pin := s.ring.PinnedTo(k.position)
	// A key's other replicas come last, as they may be serving its writes.
	for _, replicas := range []bool{false, true} {
		for _, candidate := range s.lightest {
			if len(readers) == wanted {
				break
			}
			slot := candidate.slot
			if slot != k.owner && (pin == nil || slices.Contains(pin, slot)) && s.isReplica(k.position, slot) == replicas && !slices.Contains(k.readers, slot) {
				readers = append(readers, slot)
			}
		}
	}
	if slices.Sort(readers); !slices.Equal(readers, k.readers) {
		s.lay(k, readers)
	}
	return readers
}

// lay predicts the loads once a key has these readers.
func (s *spreader) lay(k *key, readers []uint16) {
	var spread, piece float64
	if len(readers) > 0 {
		spread = spreadOf(k)
		piece = spread / float64(1+len(readers))
	}
	for _, slot := range k.readers {
		s.change(slot, func() { s.addFixed(slot, -k.piece()) })
	}
	for _, slot := range readers {
		s.change(slot, func() { s.addFixed(slot, piece) })
	}
	s.noteReaders(k, readers)
	s.change(k.owner, func() {
		s.addHome(k, float64(k.spread.rate)-k.piece()-spread+piece)
		if !k.published {
			s.burdens[k.owner].doubt += spread
		}
	})
}
