package control

import (
	"context"
	"maps"
	"time"

	"golang.org/x/sync/semaphore"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control/load"
	"github.com/ringward/ringward/internal/pause"
	"github.com/ringward/ringward/internal/ring"
)

// lookInterval bounds the time to notice another load_interval, or that the ring is gone.
const lookInterval = 250 * time.Millisecond

// balancer feeds one ring's load model, and commits what it decides.
type balancer struct {
	loads   *loads
	lineage lineage

	// turn guards what follows. Unlike a mutex, it is first come, first served, so reports
	// cannot starve a round, and a caller that gives up leaves the queue.
	turn  *semaphore.Weighted
	model *load.Model
	// latest is by node id.
	latest map[string]reportID
}

type reportID struct{ process, sequence uint64 }

func newBalancer(l *loads, r *ring.Ring) *balancer {
	return &balancer{loads: l, lineage: lineageOf(r), turn: semaphore.NewWeighted(1), model: load.New(), latest: map[string]reportID{}}
}

func (b *balancer) inTurn(ctx context.Context, use func(now time.Time)) error {
	if err := b.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer b.turn.Release(1)
	use(time.Now())
	return nil
}

func (b *balancer) report(ctx context.Context, r *ring.Ring, report *pb.ReportLoadRequest) error {
	member := report.GetMember()
	id := reportID{member.GetIncarnation().GetProcess(), report.GetSequence()}
	return b.inTurn(ctx, func(now time.Time) {
		if last := b.latest[member.GetId()]; id.sequence == 0 || id.process != last.process || id.sequence > last.sequence {
			b.latest[member.GetId()] = id
			b.model.Report(r, report, now)
		}
	})
}

func (b *balancer) describe(ctx context.Context, r *ring.Ring, limit int) (described *pb.Load, err error) {
	err = b.inTurn(ctx, func(now time.Time) { described = b.model.Describe(r, limit, now) })
	return described, err
}

// run holds a round each load_interval, until the term or the ring's lineage ends.
func (b *balancer) run() {
	ctx := b.loads.ctx
	for last := time.Now(); ctx.Err() == nil; {
		r, _, err := b.loads.store.Read(ctx, b.lineage.name, nil)
		if err != nil || lineageOf(r) != b.lineage {
			return
		}
		if wait := r.LoadInterval() - time.Since(last); wait > 0 {
			pause.For(ctx, min(wait, lookInterval))
		} else {
			last = time.Now()
			b.round(ctx, r)
		}
	}
}

func (b *balancer) round(ctx context.Context, r *ring.Ring) {
	var (
		steering ring.Steering
		act      bool
	)
	err := b.inTurn(ctx, func(now time.Time) {
		maps.DeleteFunc(b.latest, func(id string, _ reportID) bool {
			_, present := r.SlotOf(id)
			return !present
		})
		steering, act = b.model.Round(r, now)
	})
	if err != nil || !act {
		return
	}
	result, summary, err := commit(ctx, b.loads.store, b.loads.term, r.Name(), pb.Routine_ROUTINE_LOAD, func(d *ring.Draft) error { return d.Steer(steering) })
	switch {
	case err == nil && result.GetChanged():
		b.loads.log.Info("acted on load", "ring", r.Name(), "version", result.GetStamp().GetVersion(), "change", summary)
	case err != nil && ctx.Err() == nil:
		b.loads.log.Warn("a round of balancing load is lost", "ring", r.Name(), "error", err)
	}
}
