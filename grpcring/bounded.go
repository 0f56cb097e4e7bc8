package grpcring

import (
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/balancer"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ringward/ringward/internal/bounded"
	"github.com/ringward/ringward/internal/ring"
)

// BoundedLoads keeps any node from taking more than ⌈factor × its share × the connection's
// calls and streams in flight⌉; see [client.BoundedLoads]. The factor must be above 1.
// While the ring has handoff, every call fails.
func BoundedLoads(factor float64) grpc.DialOption {
	return option{set: func(c *config) { c.loads, c.invalid = bounded.New(factor) }}
}

// pickBounded moves a call off its usual node if that is full. It would rather break the
// bound than fail a call because the nodes with room cannot be reached.
func (p *picker) pickBounded(c call, info balancer.PickInfo) (choice, error) {
	r := ring.HeldBy(p.view)
	if err := bounded.CheckRing(r); err != nil {
		return choice{}, status.Error(codes.Internal, "grpcring: "+err.Error())
	}
	usual, err := p.pickUsual(c, info)
	if err != nil {
		return choice{}, err
	}
	position, first := p.view.Position(c.key), p.slots[usual.node]
	for avoid := make([]uint16, 0, maxCandidates); len(avoid) < maxCandidates; {
		slot, ticket := p.loads.Acquire(r, position, first, avoid)
		if slot == first {
			return usual.counted(ticket), nil
		}
		overflow, err := p.pickNode(p.bySlot[slot], info)
		if err == nil {
			return overflow.counted(ticket), nil
		}
		if ticket.Release(); !unreachable(err) {
			return choice{}, err
		}
		avoid = append(avoid, slot)
	}
	return usual.counted(p.loads.Force(r, first)), nil
}

// ending is reused, to spare each call a closure. gRPC calls done once.
type ending struct {
	ticket bounded.Ticket
	done   func(balancer.DoneInfo)
}

var endings sync.Pool

// counted releases the ticket when the call ends. pickfirst has no Done of its own to keep.
func (c choice) counted(ticket bounded.Ticket) choice {
	e, reused := endings.Get().(*ending)
	if !reused {
		e = new(ending)
		e.done = e.end
	}
	e.ticket, c.Done = ticket, e.done
	return c
}

func (e *ending) end(balancer.DoneInfo) {
	e.ticket.Release()
	e.ticket = bounded.Ticket{}
	endings.Put(e)
}
