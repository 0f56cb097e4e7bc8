package grpcring

import (
	"errors"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/balancer"
	"google.golang.org/grpc/balancer/base"
	"google.golang.org/grpc/connectivity"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

const (
	balancerName = "ringward"
	// dialBatch is the most addresses that one update of the pool adds.
	dialBatch = 256
)

var errForeignResolver = errors.New(`grpcring: the balancer needs a connection from grpcring.NewClient`)

func init() { balancer.Register(balancerBuilder{}) }

type balancerBuilder struct{}

func (balancerBuilder) Name() string { return balancerName }

func (balancerBuilder) Build(channel balancer.ClientConn, options balancer.BuildOptions) balancer.Balancer {
	b := &ringBalancer{
		channel: channel, pool: newPool(channel, options),
		resolved: make(chan *resolution), wanted: make(chan string, dialBatch), closed: make(chan struct{}),
	}
	b.running.Go(b.run)
	return b
}

// ringBalancer gives gRPC a new picker whenever the ring or a connection changes.
// One goroutine, run, owns its state.
type ringBalancer struct {
	channel balancer.ClientConn
	pool    *pool
	current *resolution
	// up holds the nodes that the current view may name, and served their addresses.
	up     upNodes
	served map[string]bool

	resolved chan *resolution
	// wanted carries the addresses that pickers found no connection to.
	wanted  chan string
	closed  chan struct{}
	running sync.WaitGroup
}

// upNodes are the nodes that one view may name.
type upNodes struct {
	slots  map[*client.Node]uint16
	bySlot []*client.Node
}

func (b *ringBalancer) UpdateClientConnState(state balancer.ClientConnState) error {
	next, ok := state.ResolverState.Attributes.Value(resolutionKey{}).(*resolution)
	if !ok {
		b.channel.UpdateState(balancer.State{ConnectivityState: connectivity.TransientFailure, Picker: base.NewErrPicker(errForeignResolver)})
		return balancer.ErrBadResolverState
	}
	// gRPC never calls this during or after Close, so run is there to receive.
	b.resolved <- next
	return nil
}

// ResolverError is never called: the resolver's errors come in resolutions.
func (*ringBalancer) ResolverError(error) {}

// UpdateSubConnState is never called: the pool's children have listeners.
func (*ringBalancer) UpdateSubConnState(balancer.SubConn, balancer.SubConnState) {}

// ExitIdle dials nothing, as only a key tells which node is needed.
func (*ringBalancer) ExitIdle() {}

func (b *ringBalancer) Close() {
	close(b.closed)
	b.running.Wait()
}

func (b *ringBalancer) run() {
	defer b.pool.close()
	for overdue := (<-chan time.Time)(nil); ; overdue = b.publish() {
		select {
		case next := <-b.resolved:
			b.adopt(next)
		case address := <-b.wanted:
			b.dial(address)
		case <-b.pool.changed:
			// A lost connection is made again only when a call needs it.
			b.pool.drop(func(_ string, state connectivity.State) bool { return state == connectivity.Idle })
		case <-overdue:
		case <-b.closed:
			return
		}
	}
}

// adopt drops the connections that the next view has no use for. It also drops those
// not yet made to a node that is new or changed, so that one which restarted is
// dialled afresh even if no view showed it down.
func (b *ringBalancer) adopt(next *resolution) {
	if b.current = next; next.view == nil {
		return
	}
	r := ring.HeldBy(next.view)
	up := upNodes{make(map[*client.Node]uint16, r.Len()), make([]*client.Node, r.Slots())}
	served, renewed := make(map[string]bool, len(b.served)), map[string]bool{}
	for _, node := range next.view.Nodes() {
		// The state does not tell: with handoff, a drained node serves until its shards have left.
		slot, _ := r.SlotOf(node.ID)
		if !r.Routable(slot) {
			continue
		}
		up.slots[node], up.bySlot[slot], served[node.Address] = slot, node, true
		if _, known := b.up.slots[node]; !known {
			renewed[node.Address] = true
		}
	}
	b.up, b.served = up, served
	b.pool.drop(func(address string, state connectivity.State) bool {
		return !served[address] || renewed[address] && state != connectivity.Ready
	})
}

// dial connects to first and all else that is wanted, unless only an old view has it.
func (b *ringBalancer) dial(first string) {
	addresses := []string{first}
	for range len(b.wanted) {
		addresses = append(addresses, <-b.wanted)
	}
	b.pool.add(slices.DeleteFunc(addresses, func(address string) bool { return !b.served[address] }))
}

// publish makes waiting calls pick again. The result fires when the picker is out of date.
func (b *ringBalancer) publish() <-chan time.Time {
	connections, overdue := b.pool.pickers(b.current.connectTimeout)
	b.channel.UpdateState(balancer.State{
		ConnectivityState: b.channelState(),
		Picker:            &picker{resolution: b.current, upNodes: b.up, connections: connections, wanted: b.wanted},
	})
	if view := b.current.view; view != nil {
		b.current.routed.announce(versionOf(view))
	}
	return overdue
}

// channelState follows the ring, not the connections: with a ring, calls can be routed.
func (b *ringBalancer) channelState() connectivity.State {
	switch {
	case b.current.view != nil:
		return connectivity.Ready
	case errors.Is(b.current.err, balancer.ErrNoSubConnAvailable):
		return connectivity.Connecting
	}
	return connectivity.TransientFailure
}
