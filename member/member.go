// Package member lets a process put itself in a ring, and keeps it there for as
// long as it lives.
//
//	m, err := member.Join(ctx, c, "cache", client.Node{ID: "cache-7", Address: "10.0.0.7:11211"})
//	...
//	err = m.Leave(ctx) // and only then close the listener
//
// It guarantees that:
//   - A node gets no keys before it is ready.
//   - A member outlasts any outage, and registers again if its lease ran out.
//   - Of two processes with one id, the one with the lease keeps it. The other waits.
//   - A member that an operator removed stays out.
//   - A member never joins another store than its first, such as a wiped etcd.
//
// On a ring with handoff, a [Handler] moves the node's data, and [Member.EnterPrimary]
// and [Member.EnterReplica] guard each request. Then also:
//   - No node enters a shard as primary while another has a call as primary that can
//     still exit without error.
//   - A shard is served only after its Acquire, and released only after its calls.
//
// A [Meter] tells the coordinators what load the node serves.
//
// Everything but a [Call] is safe for concurrent use. An empty ring name means "default".
package member

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

// withdrawTimeout is short because it runs past the end of Join's context.
const withdrawTimeout = 150 * time.Millisecond

// Member is one process's membership of a ring.
type Member struct {
	config
	client *client.Client
	ring   string
	node   *pb.Node
	self   identity

	standing standing
	// turn is held while a registration is in flight, so that none overtakes another.
	turn *semaphore.Weighted
	// doubts wakes keepRegistered, and renewals keepRenewing.
	doubts, renewals signal

	// trouble is the outcome of the latest registration or renewal.
	trouble atomic.Pointer[error]

	guard *guard
	// watch and mover are nil without a handler.
	watch *client.Ring
	mover *mover
	// handedOver is set, before life ends, by a leave with handoff that has finished.
	handedOver atomic.Bool

	// meter is nil until it is asked for. meterTurn guards it.
	meter     *Meter
	meterTurn *semaphore.Weighted

	// active ends when the member stops registering and renewing. life ends, with
	// Err, no sooner.
	active, life context.Context
	retire, kill context.CancelCauseFunc
	running      sync.WaitGroup
}

// Join registers a node, and returns once the ring has it. ctx bounds only that:
// the member goes on until [Member.Leave], [Member.Stop] or the client's Close.
//
// Join waits while no coordinator answers or another process holds the id, and if
// ctx ends first, fails with that cause. Any other refusal, such as
// [client.ErrRingNotFound], fails it at once.
//
// If the ring has the node already, the fields that are empty here stay as they are.
func Join(ctx context.Context, c *client.Client, ringName string, node client.Node, options ...Option) (*Member, error) {
	m := &Member{
		config: configure(options), client: c, ring: cmp.Or(ringName, ring.DefaultName), node: node.Proto(),
		self: identity{node.ID, 1 + rand.Uint64N(math.MaxUint64)}, turn: semaphore.NewWeighted(1), doubts: newSignal(), renewals: newSignal(),
		meterTurn: semaphore.NewWeighted(1),
	}
	m.log = m.log.With("ring", m.ring, "id", node.ID)
	m.guard = newGuard(m.self)
	m.standing = standing{guard: m.guard, lease: m.lease, now: stance{incarnation: 1, ready: !m.startNotReady}}
	m.life, m.kill = context.WithCancelCause(context.Background())
	m.active, m.retire = context.WithCancelCause(m.life)

	if err := m.begin(ctx); err != nil {
		m.withdraw()
		return nil, fmt.Errorf("join ring %q as %q: %w", m.ring, node.ID, err)
	}
	m.running.Go(m.keepRenewing)
	m.running.Go(m.keepRegistered)
	return m, nil
}

func (m *Member) begin(ctx context.Context) (err error) {
	if m.handler == nil {
		return m.register(ctx, passing, false)
	}
	if m.watch, err = m.client.Watch(ctx, m.ring); err != nil {
		return err
	}
	m.mover = newMover(m.self.id, m.handler, m.log, m.openOutbox)
	m.guard.see(m.watch.Snapshot())
	go m.keepFollowing()
	if err := m.register(ctx, passing, false); err != nil {
		return err
	}
	go m.keepMoving()
	return nil
}

// end closes the guard first, so that whoever sees Done finds nothing being served.
func (m *Member) end(cause error) {
	m.guard.seal()
	m.guard.revoke()
	m.kill(cause)
}

// withdraw undoes a registration that may have landed although Join failed.
func (m *Member) withdraw() {
	defer m.end(ErrLeft)
	if m.standing.get().leased {
		ctx, cancel := context.WithTimeout(context.Background(), withdrawTimeout)
		defer cancel()
		_, _ = m.deregister(ctx, true) // failing that, the lease runs out
	}
}

// SetReady says whether the node can serve, and returns once the ring agrees. A node
// that is not ready is down and keeps its place, however long that lasts.
//
// It waits and fails as [Join] does. Even after an error, the member goes on trying
// to tell the ring the latest value. Repeating a value costs nothing.
func (m *Member) SetReady(ctx context.Context, ready bool) error {
	m.standing.want(ready)
	err := m.register(ctx, passing, false)
	if err != nil {
		m.doubts.raise()
	}
	return err
}

// Done is closed when the member has ended for good. No outage ends it.
func (m *Member) Done() <-chan struct{} { return m.life.Done() }

// Err is nil until [Member.Done] is closed, and then matches [ErrLeft], [ErrRemoved]
// or [client.ErrClosed]; or [ErrIDInUse], if another process took over during a leave.
func (m *Member) Err() error { return context.Cause(m.life) }
