package store

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

// attempt decides a batch on the ring in memory, then has etcd confirm that this
// was its head: by the commit, or with nothing to write by the guards alone.
func (s *Store) attempt(ctx context.Context, name string, batch []*request, hasTurn bool) ([]outcome, error) {
	if err := s.trim(ctx, name, s.limits); err != nil {
		return nil, err
	}
	c := s.newCommit(name, s.stateOf(name))
	c.hasTurn, c.guards = hasTurn, append(c.guards, batch[0].Term.guards(s.keys)...)
	ledger, err := s.ledgerFor(ctx, c)
	if err != nil {
		return nil, err
	}

	timed := Attempt{Ring: name, Began: time.Now()}
	allocating := permit{closing: s.ctx.Done()}
	defer allocating.release()
	draft := ring.NewDraft(name, c.base.ring)
	draft.Throttle = allocating.take
	outcomes := make([]outcome, len(batch))
	var changed, unchanged []int
	for i, r := range batch {
		changes := draft.Changes()
		if outcomes[i] = decide(r, c, ledger, draft); outcomes[i] != (outcome{}) {
			continue
		}
		if draft.Changes() == changes {
			unchanged = append(unchanged, i)
			continue
		}
		changed = append(changed, i)
		c.requests = append(c.requests, &storepb.Request{
			Id: r.id(), Fingerprint: r.Fingerprint,
			Description: &pb.CommitRequest{Author: r.Options.GetAuthor(), Principal: r.Principal, Peer: r.Peer, Summary: draft.Summary(), Routine: r.Routine},
		})
	}

	current, dryRun := c.base.ring, batch[0].Options.GetDryRun()
	if len(changed) > 0 {
		if err := draft.ThrottleBuild(); err != nil {
			return nil, err
		}
		listing := batch[changed[0]].listing
		listing.Callers = len(changed)
		c.build(draft, listing)
	}
	allocating.release()
	timed.Built, timed.Changes = time.Now(), len(changed)
	if len(changed) == 0 {
		// That a ring or a node is missing would only hide why.
		if err = s.confirmBase(ctx, c); err == nil && c.afterWipe {
			return refusedAfterWipe(outcomes), nil
		}
	} else {
		if c.afterWipe {
			c.plan.Warnings = append(c.plan.Warnings, wipeWarning)
		}
		current, err = c.ring, s.land(ctx, c, dryRun)
	}
	s.reportAttempt(timed, batch, err)
	if err != nil {
		return nil, err
	}
	if len(changed) > 0 && !dryRun {
		if c.afterWipe {
			s.log.Warn(wipeWarning, "ring", name)
		}
		ledger.add(c.record())
	}
	for _, i := range changed {
		outcomes[i].result = &pb.ChangeResult{
			Ring: name, PreviousVersion: c.previousVersion(), PreviousDigest: c.base.stamp().Digest, Stamp: c.stamp.Proto(),
			Changed: true, DryRun: dryRun, RequestCount: uint32(len(changed)), Plan: c.plan,
		}
	}
	var standstill *pb.Plan
	if len(unchanged) > 0 {
		standstill = ring.NewPlan(current, current)
	}
	for _, i := range unchanged {
		outcomes[i].result = &pb.ChangeResult{
			Ring: name, PreviousVersion: current.Stamp().Version, PreviousDigest: current.Stamp().Digest, Stamp: current.Stamp().Proto(),
			DryRun: dryRun, Plan: standstill,
		}
	}
	return outcomes, nil
}

// decide gives the zero outcome for a request that the draft has taken.
func decide(r *request, c *commit, ledger *ledger, draft *ring.Draft) outcome {
	if abandoned(r) {
		return outcome{err: r.ctx.Err()}
	}
	if err := (ring.Stamp{StoreID: r.Member.GetStoreId()}).CheckStore(c.base.stamp().StoreID); err != nil && c.base.head != nil {
		return outcome{err: err}
	}
	if r.Member != nil && !r.Leaving && ledger.evicted(r.Member.GetIncarnation().GetProcess()) {
		return outcome{err: ring.Removed(c.name, r.Member.GetId())}
	}
	if earlier := ledger.recall(r); earlier != (outcome{}) {
		return earlier
	}
	if r.Options.ExpectedVersion != nil && r.Options.GetExpectedVersion() != c.previousVersion() {
		if c.base.ring == nil {
			return outcome{err: ring.NotFound(c.name)}
		}
		return outcome{err: ring.Errorf(pb.Reason_REASON_VERSION_MISMATCH,
			"ring %q is at version %d, not %d; look at it again before you change it", c.name, c.previousVersion(), r.Options.GetExpectedVersion())}
	}
	if digest := r.Options.GetExpectedDigest(); digest != "" && digest != c.base.stamp().Digest {
		return outcome{err: ring.Errorf(pb.Reason_REASON_VERSION_MISMATCH,
			"ring %q does not have digest %.32q; look at it again before you change it", c.name, digest)}
	}
	if c.afterWipe && !r.Options.GetForce() {
		if trial := ring.NewDraft(c.name, nil); r.Edit(trial) == nil && trial.Changes() > 0 {
			return outcome{err: errWipedNeedsForce}
		}
		return outcome{err: errWiped}
	}
	return outcome{err: r.Edit(draft)}
}

func (s *Store) confirmBase(ctx context.Context, c *commit) error {
	// etcd serves a transaction that has no linearizable read in it from a
	// member's own, possibly old, copy.
	_, err := s.txn(ctx, callTimeout, c.guards, clientv3.OpGet(s.keys.meta(), clientv3.WithCountOnly()))
	return err
}

// land writes a commit if the store has room for it.
func (s *Store) land(ctx context.Context, c *commit, dryRun bool) error {
	if !dryRun && (c.ring == nil || c.base.ring == nil) {
		s.counting.Lock()
		defer s.counting.Unlock()
	}
	s.countRings(c)
	if c.base.ring == nil && int(c.meta.GetRingCount()) > s.limits.rings {
		if err := s.confirmBase(ctx, c); err != nil {
			return err
		}
		return ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "the store is at its limit of %d rings; delete one first", s.limits.rings)
	}
	if dryRun {
		return s.confirmBase(ctx, c)
	}
	w := s.prepare(c)
	if err := s.makeRoom(ctx, c, w.next); err != nil {
		return err
	}
	return s.locked(ctx, c.name, func(t *tracked) error { return s.write(ctx, t, c, w) })
}
