// Package control is what only the elected leader does: it holds the members'
// leases and their load reports, and changes rings when leases run out or load is uneven.
//
// Leases live in its memory, not in etcd, where they would all run out while the
// coordinators were away. Each decision is a pure function of a ring and a time;
// Controller only feeds it and commits what it says.
package control

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/pause"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
)

// A gap between two rosters postpones every lease, and a long one restarts every timer.
// Whether etcd or this process stalled, the members may have had nobody to renew with.
const (
	stallAfter  = 5 * store.RosterInterval
	outageAfter = 3 * time.Second
)

// Controller stands for election, and does the leader's work while it leads.
type Controller struct {
	// PublicKey, if set before Run, is published for the other coordinators to know this one by.
	PublicKey []byte

	store *store.Store
	log   *slog.Logger
	// commits holds the goroutines that enforce verdicts and balance load.
	commits sync.WaitGroup
	// listed and loads follow roster and term, for load reports to read without the lock.
	listed atomic.Pointer[[]*pb.Coordinator]
	loads  atomic.Pointer[loads]

	mu     sync.Mutex
	roster store.Roster
	// nextRoster is closed when roster is replaced.
	nextRoster chan struct{}
	// term is nil while another coordinator leads.
	term *term
}

// term is everything that a leader forgets when it is deposed.
type term struct {
	store.Term
	ctx    context.Context
	cancel context.CancelFunc
	rings  map[string]*leases
	// enforcing holds the rings with a commit under way.
	enforcing map[string]bool
}

// New makes a controller that does nothing until Run.
func New(s *store.Store, log *slog.Logger) *Controller {
	return &Controller{store: s, log: log, nextRoster: make(chan struct{})}
}

// Run campaigns until ctx ends. address is where other coordinators reach this one.
func (c *Controller) Run(ctx context.Context, address string) {
	self := &pb.Coordinator{Address: address, Started: timestamppb.Now(), PublicKey: c.PublicKey}
	c.store.Campaign(ctx, self, func(roster store.Roster) { c.step(ctx, roster) })
	c.step(ctx, store.Roster{AsOf: time.Now()})
	c.commits.Wait()
}

// Coordinators lists those last seen, the leader first. The caller must not change them.
func (c *Controller) Coordinators() []*pb.Coordinator {
	if listed := c.listed.Load(); listed != nil {
		return *listed
	}
	return nil
}

// step acts on a roster. Nothing else judges a lease, so a leader that cannot
// confirm its term marks nobody down.
func (c *Controller) step(ctx context.Context, roster store.Roster) {
	rings := c.store.Rings()
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	gap := now.Sub(c.roster.AsOf)
	c.changeTerm(ctx, roster.Term)
	c.roster = roster
	c.listed.Store(&roster.Coordinators)
	close(c.nextRoster)
	c.nextRoster = make(chan struct{})

	t := c.term
	if t == nil {
		return
	}
	current := make(map[string]*leases, len(rings))
	for _, r := range rings {
		l := t.leasesOf(r, now)
		if current[r.Name()] = l; gap > outageAfter {
			l.restart(now)
		} else if gap > stallAfter {
			l.postpone(gap)
		}
		if t.enforcing[r.Name()] {
			continue
		}
		if verdict, due := l.judge(now); due {
			t.enforcing[r.Name()] = true
			c.commits.Go(func() { c.enforce(t, r.Name(), verdict) })
		}
	}
	t.rings = current
}

func (c *Controller) changeTerm(ctx context.Context, next store.Term) {
	if c.term != nil && c.term.Term != next {
		c.term.cancel()
		c.term = nil
		c.loads.Swap(nil).close()
		c.log.Info("no longer the leader")
	}
	if c.term == nil && next != (store.Term{}) {
		c.term = &term{Term: next, rings: map[string]*leases{}, enforcing: map[string]bool{}}
		c.term.ctx, c.term.cancel = context.WithCancel(ctx)
		c.loads.Store(&loads{store: c.store, log: c.log, term: next, ctx: c.term.ctx, running: &c.commits, balancers: map[lineage]*balancer{}})
		c.log.Info("elected leader")
	}
}

// leasesOf gives a ring's leases, as of r unless they have seen a later version.
func (t *term) leasesOf(r *ring.Ring, now time.Time) *leases {
	l := t.rings[r.Name()]
	if l == nil {
		l = newLeases(r, now)
		t.rings[r.Name()] = l
	} else if !l.ring.Stamp().After(r.Stamp()) {
		l.observe(r, now)
	}
	return l
}

// enforce runs apart from step, so that a slow ring holds up no renewal and no other ring.
func (c *Controller) enforce(t *term, name string, verdict ring.Verdict) {
	result, summary, err := commit(t.ctx, c.store, t.Term, name, pb.Routine_ROUTINE_UNSPECIFIED, func(d *ring.Draft) error { return d.Enforce(verdict) })
	switch {
	case err == nil && result.GetChanged():
		c.log.Warn("members are gone", "ring", name, "version", result.GetStamp().GetVersion(), "change", summary)
	case err != nil && t.ctx.Err() == nil:
		c.log.Warn("members that are gone stay in lookups for now", "ring", name, "error", err)
		// The verdict comes again; not with every roster.
		pause.For(t.ctx, time.Second)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(t.enforcing, name)
}

// commit makes a change of the leader's own, which lands only while its term lasts.
func commit(ctx context.Context, s *store.Store, term store.Term, name string, routine pb.Routine, edit func(*ring.Draft) error) (*pb.ChangeResult, string, error) {
	var summary string
	result, err := s.Update(ctx, store.Change{
		Ring: name, Term: term, Routine: routine, Options: &pb.ChangeOptions{Author: "leader"},
		Edit: func(d *ring.Draft) error {
			err := edit(d)
			summary = d.Summary()
			return err
		},
	})
	if err != nil {
		return nil, "", err // the edit may still be running
	}
	return result, summary, nil
}
