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
	// seats holds a call each, but for those listed in free.
	seats []seat
	free  []int
	// These two are as of the version in weighed. A node that is not up has no weight.
	bySlot   []load
	upWeight float64
	weighed  *ring.Ring
}

type load struct{ calls, weight float64 }

type seat struct {
	// id is empty while the seat is free. Ids, unlike slots, mean the same in every version.
	id string
	// slot is absent if weighed lacks the node.
	slot int
	// turn rises with each release, which voids the ticket.
	turn uint64
}

const absent = -1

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
	return &Loads{factor: factor}, nil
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
	if !l.hasRoom(first) {
		passOver := func(slot uint16) bool {
			if !l.hasRoom(slot) || slices.Contains(avoid, slot) {
				return true
			}
			chosen = slot
			return false
		}
		if len(avoid) == 0 || l.hasRoomBeside(avoid) {
			walk(r, position, passOver)
		}
	}
	return chosen, l.seat(chosen)
}

// Force counts a call on a node whatever its load.
func (l *Loads) Force(r *ring.Ring, slot uint16) Ticket {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.weigh(r)
	return l.seat(slot)
}

// walk has the order of Ring.WalkCandidates. It ignores on_down, and may repeat a node,
// which spares it a set of those seen.
func walk(r *ring.Ring, position uint64, visit func(slot uint16) bool) {
	for _, slot := range r.Owners(position, new(scheme.Row)) {
		if !visit(slot) {
			return
		}
	}
	r.WalkStandIns(position, visit)
}

// hasRoom uses that, for a whole load, load + 1 ≤ ⌈x⌉ just if load < x.
func (l *Loads) hasRoom(slot uint16) bool {
	node, calls := l.bySlot[slot], len(l.seats)-len(l.free)+1
	return node.calls*l.upWeight < l.factor*node.weight*float64(calls)
}

// hasRoomBeside spares a walk of the whole circle in vain.
func (l *Loads) hasRoomBeside(avoid []uint16) bool {
	for slot := range l.bySlot {
		if l.hasRoom(uint16(slot)) && !slices.Contains(avoid, uint16(slot)) {
			return true
		}
	}
	return false
}

// weigh carries the calls in flight over to the slots of another version.
func (l *Loads) weigh(r *ring.Ring) {
	if l.weighed == r {
		return
	}
	slotOf := map[string]int{}
	for _, s := range l.seats {
		slotOf[s.id] = absent
	}
	l.weighed, l.upWeight, l.bySlot = r, 0, append(l.bySlot[:0], make([]load, r.Slots())...)
	for slot, node := range r.Nodes() {
		if _, seated := slotOf[node.GetId()]; seated {
			slotOf[node.GetId()] = int(slot)
		}
		if r.Routable(slot) {
			l.bySlot[slot].weight = node.GetWeight()
			l.upWeight += node.GetWeight()
		}
	}
	for i := range l.seats {
		s := &l.seats[i]
		if s.slot = slotOf[s.id]; s.slot != absent {
			l.bySlot[s.slot].calls++
		}
	}
}

func (l *Loads) seat(slot uint16) Ticket {
	i := len(l.seats)
	if last := len(l.free) - 1; last >= 0 {
		i, l.free = l.free[last], l.free[:last]
	} else {
		l.seats = append(l.seats, seat{})
	}
	s := &l.seats[i]
	s.id, s.slot = l.weighed.Node(slot).GetId(), int(slot)
	l.bySlot[slot].calls++
	return Ticket{l, i, s.turn}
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
	if s.slot != absent {
		l.bySlot[s.slot].calls--
	}
	*s = seat{turn: s.turn + 1}
	l.free = append(l.free, t.seat)
}
