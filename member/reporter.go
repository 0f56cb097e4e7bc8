package member

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

const (
	// reportTimeout is how late a report may be. The next one does not wait for it.
	reportTimeout = 2 * time.Second
	// A period starts sampling as if one part in headStartDivisor of the usual load had come.
	// From nothing, all of a busy node's goroutines would queue for the tally's lock.
	headStartDivisor = 64
)

// reporter cuts a meter's time into periods, and sends their tallies.
type reporter struct {
	member   *Member
	watch    *client.Ring
	meter    Meter
	sequence uint64
	// lastTotal is of the period before the present one.
	lastTotal uint64
	failing   atomic.Bool
}

// metering is what a period depends on. One in which it changes is dropped.
type metering struct {
	epoch                 uint64
	interval              time.Duration
	shards                uint32
	scheme, hash, hashTag string
}

func meteringOf(r *ring.Ring) metering {
	s := r.Settings()
	return metering{r.Stamp().Epoch, r.LoadInterval(), s.GetShards(), s.GetScheme(), s.GetHash(), s.GetHashTag()}
}

func startReporter(m *Member, watch *client.Ring) *Meter {
	p := &reporter{member: m, watch: watch}
	p.meter.tally.Store(newTally(p.latest(), 0))
	changes := newSignal()
	go func() {
		for range views(m.life, watch) {
			changes.raise()
		}
	}()
	go p.run(changes)
	return &p.meter
}

func (p *reporter) latest() *ring.Ring { return ring.HeldBy(p.watch.Snapshot()) }

func (p *reporter) run(changes signal) {
	current := meteringOf(p.meter.tally.Load().ring)
	// Members that start together must not report together.
	outOfPhase := func() time.Duration { return current.interval/2 + rand.N(current.interval) }
	due := time.NewTimer(outOfPhase())
	defer due.Stop()
	for {
		var ended bool
		select {
		case <-p.member.life.Done():
			return
		case <-changes:
		case <-due.C:
			ended = true
		}
		r := p.latest()
		if next := meteringOf(r); next != current {
			current = next
			due.Reset(outOfPhase())
			p.beginPeriod(r)
		} else if ended {
			due.Reset(current.interval)
			report := p.beginPeriod(r).close()
			p.sequence++
			report.Sequence = p.sequence
			go p.send(report)
		}
	}
}

// beginPeriod gives the tally of the period that it ends.
func (p *reporter) beginPeriod(r *ring.Ring) *tally {
	ending := p.meter.tally.Load()
	total := ending.counted()
	// The lesser of two, lest one huge cost blind the next period.
	p.meter.tally.Store(newTally(r, min(total, p.lastTotal)/headStartDivisor))
	p.lastTotal = total
	return ending
}

// send lets the client repeat a report, which the leader knows by its sequence.
func (p *reporter) send(report *pb.ReportLoadRequest) {
	m := p.member
	standing := m.standing.get()
	if !standing.leased {
		return
	}
	report.Ring, report.Member = m.ring, m.ref(standing)
	ctx, cancel := context.WithTimeout(m.life, reportTimeout)
	defer cancel()
	_, err := m.client.API().ReportLoad(ctx, report)
	switch failed := err != nil; {
	case m.active.Err() != nil || p.failing.Swap(failed) == failed:
	case failed:
		m.log.Warn("load reports are being dropped", "error", err)
	default:
		m.log.Info("load reports arrive again")
	}
}
