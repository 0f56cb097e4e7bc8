// Package bounded is consistent hashing with bounded loads (Mirrokni, Thorup and
// Zadimoghaddam), over the calls that one caller has in flight.
package bounded

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// ErrHandoff is the cause of [CheckRing]'s error.
var ErrHandoff = errors.New("bounded loads cannot be used with handoff")

// CheckRing refuses a ring on which a call must not overflow.
func CheckRing(r *ring.Ring) error {
	if r.Handoff() != nil {
		return fmt.Errorf("%w: in ring %q only a shard's holders have its data; route by plain lookups", ErrHandoff, r.Name())
	}
	return nil
}

// Loads counts calls in flight. One lock covers a whole choice, which keeps the bound exact.
type Loads struct {
	factor float64

	mu sync.Mutex
	// byID has only nodes with calls. Ids, unlike slots, mean the same in every version.
	byID map[string]int
	// seats holds a call each, but for those listed in free.
	seats []seat
	free  []int
	// upWeight is that of the nodes that are up in weighed.
	weighed  *ring.Ring
	upWeight float64
}

type seat struct {
	id string
	// turn rises with each release, which voids the ticket.
	turn uint64
}

// Ticket is one call in flight. The zero ticket is none.
type Ticket struct {
	loads *Loads
	seat  int
	turn  uint64
}

// New bounds each node at factor times its share.
func New(factor float64) (*Loads, error) {
	if math.IsNaN(factor) || math.IsInf(factor, 0) || factor <= 1 {
		return nil, fmt.Errorf("the factor of bounded loads is %v; use a finite number above 1, such as 1.25", factor)
	}
	return &Loads{factor: factor, byID: map[string]int{}}, nil
}

// Acquire counts a call on first, which must be up, if that has room, and otherwise on
// the first of the position's candidates that has and is not to be avoided.
//
// The bounds add up to more than the calls, so some node has room. Only if all those are
// to be avoided does first take a call beyond its bound.
func (l *Loads) Acquire(r *ring.Ring, position uint64, first uint16, avoid []uint16) (uint16, Ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.weigh(r)
	chosen := first
	if !l.hasRoom(r, first) {
		passOver := func(slot uint16) bool {
			if !r.Routable(slot) || !l.hasRoom(r, slot) || slices.Contains(avoid, slot) {
				return true
			}
			chosen = slot
			return false
		}
		if len(avoid) == 0 || l.hasRoomBeside(r, avoid) {
			walk(r, position, passOver)
		}
	}
	return chosen, l.seat(r.Node(chosen).GetId())
}

// Force counts a call on a node whatever its load.
func (l *Loads) Force(id string) Ticket {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seat(id)
}

// walk has the order of Ring.WalkCandidates. It ignores on_down, and may repeat a node,
// which spares it a set of those seen.
func walk(r *ring.Ring, position uint64, visit func(slot uint16) bool) {
	for _, slot := range r.Owners(position, new(scheme.Row)) {
		if !visit(slot) {
			return
		}
	}
	r.Placement().WalkStandIns(position, visit)
}

// hasRoom uses that, for a whole load, load + 1 ≤ ⌈x⌉ just if load < x.
func (l *Loads) hasRoom(r *ring.Ring, slot uint16) bool {
	node, calls := r.Node(slot), len(l.seats)-len(l.free)+1
	return float64(l.byID[node.GetId()])*l.upWeight < l.factor*node.GetWeight()*float64(calls)
}

// hasRoomBeside spares a walk of the whole circle in vain. It passes only nodes with calls.
func (l *Loads) hasRoomBeside(r *ring.Ring, avoid []uint16) bool {
	for slot := range r.Nodes() {
		if r.Routable(slot) && l.hasRoom(r, slot) && !slices.Contains(avoid, slot) {
			return true
		}
	}
	return false
}

func (l *Loads) weigh(r *ring.Ring) {
	if l.weighed == r {
		return
	}
	l.weighed, l.upWeight = r, 0
	for slot, node := range r.Nodes() {
		if r.Routable(slot) {
			l.upWeight += node.GetWeight()
		}
	}
}

func (l *Loads) seat(id string) Ticket {
	i := len(l.seats)
	if last := len(l.free) - 1; last >= 0 {
		i, l.free = l.free[last], l.free[:last]
	} else {
		l.seats = append(l.seats, seat{})
	}
	l.seats[i].id = id
	l.byID[id]++
	return Ticket{l, i, l.seats[i].turn}
}

// Release ends the call. Doing so again, even through a copy, does nothing.
func (t Ticket) Release() {
	l := t.loads
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &l.seats[t.seat]
	if s.turn != t.turn {
		return
	}
	s.turn++
	l.free = append(l.free, t.seat)
	if left := l.byID[s.id] - 1; left > 0 {
		l.byID[s.id] = left
	} else {
		delete(l.byID, s.id)
	}
}
