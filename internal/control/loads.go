package control

import (
	"context"
	"log/slog"
	"sync"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control/load"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
)

// loads is what one term knows of its rings' load. It shares no lock with the leases.
type loads struct {
	store *store.Store
	log   *slog.Logger
	term  store.Term
	// ctx ends with the term, and the balancers with it.
	ctx     context.Context
	running *sync.WaitGroup

	mu sync.Mutex
	// balancers has the rings that have had a report. It is nil after the term.
	balancers map[lineage]*balancer
}

// lineage is a ring from its creation, or a restore, until its deletion or the next.
type lineage struct {
	name, storeID string
	epoch         uint64
}

func lineageOf(r *ring.Ring) lineage { return lineage{r.Name(), r.Stamp().StoreID, r.Stamp().Epoch} }

// ReportLoad takes a report from a member's live incarnation.
func (c *Controller) ReportLoad(ctx context.Context, name string, actor ring.Actor, report *pb.ReportLoadRequest) error {
	if err := load.Check(report); err != nil {
		return err
	}
	l := c.loads.Load()
	if l == nil {
		return errNotLeader
	}
	r, _, err := c.store.Read(ctx, name, nil)
	if err == nil && checkLive(r, actor, report.GetMember()) != nil {
		// The member may have registered, at another coordinator, a moment ago.
		if r, _, err = c.store.Read(ctx, name, &pb.ReadOptions{Linearizable: true}); err == nil {
			err = checkLive(r, actor, report.GetMember())
		}
	}
	if err != nil {
		return err
	}
	b := l.open(r)
	if b == nil {
		return errNotLeader
	}
	return b.report(ctx, r, report)
}

func checkLive(r *ring.Ring, actor ring.Actor, member *pb.MemberRef) error {
	if err := checkSpeaker(r, actor, member); err != nil {
		return err
	}
	if slot, ok := r.SlotOf(member.GetId()); ok && !ring.Ended(r.Node(slot)) {
		membership := r.Node(slot).GetMembership()
		if membership != nil && ring.IncarnationOf(membership.GetIncarnation()) == ring.IncarnationOf(member.GetIncarnation()) {
			return nil
		}
	}
	return ring.LeaseEnded(r.Name(), member.GetId())
}

// Load describes a ring's load, with at most limit shards and keys.
func (c *Controller) Load(ctx context.Context, r *ring.Ring, limit int) (*pb.Load, error) {
	l := c.loads.Load()
	if l == nil {
		return nil, errNotLeader
	}
	b := l.find(r)
	if b == nil {
		b = newBalancer(l, r) // which tells who is silent, and why the ring rests
	}
	return b.describe(ctx, r, limit)
}

// LoadInUse is Load for an overview, which also cuts the nodes down to limit. It is nil
// unless this coordinator leads, and the ring has recent reports or rests for want of them.
func (c *Controller) LoadInUse(ctx context.Context, r *ring.Ring, limit int) *pb.Load {
	if l, s := c.loads.Load(), r.Settings(); l == nil || l.find(r) == nil && !s.GetBalanceLoad() && !s.GetHotKeys() {
		return nil
	}
	described, err := c.Load(ctx, r, limit)
	if err != nil || described.GetReportingCount() == 0 && described.GetResting() == "" {
		return nil
	}
	described.Nodes = described.GetNodes()[:min(limit, len(described.GetNodes()))]
	return described
}

func (l *loads) find(r *ring.Ring) *balancer {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.balancers[lineageOf(r)]
}

// open gives a ring's balancer, which it starts if need be, or nil after the term.
func (l *loads) open(r *ring.Ring) *balancer {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := l.balancers[lineageOf(r)]
	if b == nil && l.balancers != nil {
		b = newBalancer(l, r)
		l.balancers[b.lineage] = b
		l.running.Go(func() {
			b.run()
			l.forget(b)
		})
	}
	return b
}

func (l *loads) forget(b *balancer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.balancers, b.lineage)
}

func (l *loads) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.balancers = nil
}
