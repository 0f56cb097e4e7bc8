package scheme

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// rendezvous gives a key to the nodes that finish first in a race. Each draws a
// score from the key and its name, and its time is −ln(score ÷ 2^64) ÷ weight.
var rendezvous = definition{
	defaults: Config{Hash: defaultHash, Replicas: 1},
	replicas: rankedReplicas,
	nameOf:   verbatim,
	layout:   byRendezvous,
}

// race is the nodes of a rendezvous ring, the heaviest heat first.
type race []heat

// heat is the nodes of one weight, by name. Their scores alone rank them.
type heat struct {
	// pace is 1 ÷ weight.
	pace  float64
	seeds []uint64
	slots []uint16
}

func newRace(nodes []namedNode) race {
	sortByName(nodes)
	slices.SortStableFunc(nodes, func(a, b namedNode) int { return cmp.Compare(b.Weight, a.Weight) })
	seeds, slots := make([]uint64, len(nodes)), slotsOf(nodes)
	var r race
	start := 0
	for i, n := range nodes {
		seeds[i] = xxhash.Sum64String(n.name)
		if end := i + 1; end == len(nodes) || nodes[end].Weight != n.Weight {
			r = append(r, heat{1 / float64(n.Weight), seeds[start:end], slots[start:end]})
			start = end
		}
	}
	return r
}

// runner is a node's result for one key.
type runner struct {
	time  float64
	score uint64
	slot  uint16
}

func (r runner) beats(other runner) bool {
	return r.time < other.time || r.time == other.time && r.score > other.score
}

// podium is the best runners so far, in order. It is as long as is wanted.
type podium []runner

// admit inserts r if it beats the last runner. A tie goes to the one already there.
func (p podium) admit(r runner) {
	at := len(p)
	for at > 0 && r.beats(p[at-1]) {
		if at--; at+1 < len(p) {
			p[at+1] = p[at]
		}
	}
	if at < len(p) {
		p[at] = r
	}
}

func (p podium) reset() {
	for i := range p {
		p[i] = runner{time: math.Inf(1)}
	}
}

// winner is place for one node.
func (r race) winner(position uint64) uint16 {
	if len(r) == 1 {
		return r[0].best(position).slot
	}
	first := runner{time: math.Inf(1)}
	for i := range r {
		h := &r[i]
		if next := h.best(position); h.mayBeat(next.score, first.time) {
			next.time = minusLog(next.score) * h.pace
			if next.beats(first) {
				first = next
			}
		}
	}
	return first.slot
}

// place fills slots with the first to finish. There must be enough nodes.
func (r race) place(position uint64, slots []uint16) {
	var overall, spare [MaxReplicas]runner
	r.rank(position, overall[:len(slots)], spare[:])
	for i := range slots {
		slots[i] = overall[i].slot
	}
}

// rank is place for a podium of any length. It works in spare, which must be as long.
func (r race) rank(position uint64, overall, spare podium) {
	overall.reset()
	for i := range r {
		h := &r[i]
		for _, next := range h.leaders(position, spare[:min(len(overall), len(h.seeds))]) {
			if !h.mayBeat(next.score, overall[len(overall)-1].time) {
				break
			}
			if len(r) > 1 {
				next.time = minusLog(next.score) * h.pace
			}
			overall.admit(next)
		}
	}
}

func (h *heat) best(position uint64) runner {
	var winner int
	var highest uint64
	for i, seed := range h.seeds {
		if score := avalanche(position ^ seed); score > highest {
			winner, highest = i, score
		}
	}
	return runner{score: highest, slot: h.slots[winner]}
}

// leaders fills p with the highest scores, untimed.
func (h *heat) leaders(position uint64, p podium) podium {
	p.reset()
	var lowest uint64
	for i, seed := range h.seeds {
		if score := avalanche(position ^ seed); score >= lowest {
			p.admit(runner{score: score, slot: h.slots[i]})
			lowest = p[len(p)-1].score
		}
	}
	return p
}

// mayBeat spares most logarithms, as −ln u ≥ 1 − u. The margin covers minusLog's error.
func (h *heat) mayBeat(score uint64, time float64) bool {
	return float64(int64(^score>>11))*(0.99*0x1p-53)*h.pace <= time
}

// minusLog is −ln u to five digits, where u is a score's top 53 bits, plus one,
// over 2^53. It never rises with the score. math.Log's bits vary by architecture.
func minusLog(score uint64) float64 {
	n := score>>11 + 1
	// u is m halved so many times, with m in (1/2, 1].
	halvings := 53 - bits.Len64(n-1)
	m := float64(float64(int64(n<<halvings)) * 0x1p-53)
	z := (1 - m) / (1 + m)
	// −ln m = 2z × (1 + z²/3 + z⁴/5 + …)
	square, series := z*z, 1.0/9
	for _, coefficient := range [...]float64{1.0 / 7, 1.0 / 5, 1.0 / 3, 1} {
		series = float64(series*square) + coefficient
	}
	return float64(float64(halvings)*math.Ln2) + float64(2*z*series)
}
