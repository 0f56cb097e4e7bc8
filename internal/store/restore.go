package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

// Restoration is a request to make the store hold a backup's rings, and no others.
type Restoration struct {
	Header *pb.BackupHeader
	Rings  map[string]*ring.Ring

	Force, DryRun bool
	// By says who asks, for the history.
	By *pb.CommitRequest
}

// restorePlan is a Restoration worked out against one revision of the store.
type restorePlan struct {
	stored *contents
	// commits has one for each ring that is restored or dropped.
	commits  []*commit
	response *pb.RestoreResponse
	// deadline, unless zero, is when the plan must have landed.
	deadline time.Time
}

const (
	restoreTries = 8
	restorePause = 50 * time.Millisecond
)

// Restore replaces all rings at once, and returns once Read serves them. After
// REASON_UNAVAILABLE or the end of ctx, it has done either all of that or none.
func (s *Store) Restore(ctx context.Context, r Restoration) (*pb.RestoreResponse, error) {
	if err := ring.CheckAuthor(r.By.GetAuthor()); err != nil {
		return nil, err
	}
	if len(r.Rings) > s.limits.rings {
		return nil, ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "the backup has %d rings, over the store's limit of %d", len(r.Rings), s.limits.rings)
	}
	stored, err := s.readRestorable(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.DryRun {
		plan := s.planRestore(r, stored, 0)
		_, err := s.prepareSwap(plan)
		return plan.response, err
	}
	lock, err := s.lockForRestore(ctx, s.touchedBy(r, stored))
	defer lock.release()
	if err != nil {
		return nil, err
	}
	allowance := callTimeout
	for try := range restoreTries {
		// Writers that already had their turn get through first.
		time.Sleep(time.Duration(try) * restorePause)
		if stored, err = s.readRestorable(ctx, r); err != nil {
			return nil, err
		}
		started := time.Now()
		plan := s.planRestore(r, stored, allowance)
		if err := s.landRestore(ctx, plan, lock); !errors.Is(err, errConflict) {
			return plan.response, err
		}
		allowance = callTimeout + 2*time.Since(started)
	}
	return nil, ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "the store kept changing under the restore, which has changed nothing; run it again")
}

// readRestorable reads the store, and refuses one that r may not replace.
func (s *Store) readRestorable(ctx context.Context, r Restoration) (*contents, error) {
	stored, err := s.readContents(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range stored.lost {
		if loss := s.lossBy(r, id); loss != "" && !r.Force {
			return nil, ring.Errorf(pb.Reason_REASON_NEEDS_FORCE, `etcd has lost store %q, whose rings coordinators still serve, and the backup %s; `+
				`save them with "backup --from-memory" and restore that, or use --force to drop them`, id, loss)
		}
	}
	names := slices.Sorted(maps.Keys(stored.rings))
	for _, name := range names {
		switch current := stored.rings[name].ring; {
		case r.Force:
		case stored.unreadable[name] != nil:
			return nil, ring.Errorf(pb.Reason_REASON_NEEDS_FORCE, "ring %q may have nodes, but cannot be read (%v); use --force to replace the store", name, stored.unreadable[name])
		case current != nil && current.Len() > 0:
			return nil, ring.Errorf(pb.Reason_REASON_NEEDS_FORCE, `ring %q has nodes (%d), and a restore replaces every ring; "ring history" shows if one has already landed; use --force if you mean it`, name, current.Len())
		}
	}
	for _, name := range names {
		// Only a freeze waits out the leases, and only a ring with handoff can have one.
		if saved := r.Rings[name]; saved == nil || saved.Handoff() == nil {
			if err := s.latestOf(stored, name).CheckNoPrimaries(time.Now()); err != nil {
				return nil, fmt.Errorf("the backup lacks ring %q, or has it without handoff, and %w", name, err)
			}
		}
	}
	return stored, nil
}

// touchedBy lists the rings that r restores or drops.
func (s *Store) touchedBy(r Restoration, stored *contents) []string {
	names := slices.Collect(maps.Keys(r.Rings))
	for name, st := range stored.rings {
		if st.head.GetDeletedAt() == nil {
			names = append(names, name)
		}
	}
	for _, served := range s.Rings() {
		if stored.rings[served.Name()] == nil {
			names = append(names, served.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// planRestore allows the plan that long to land, if leases are renewed until it does.
func (s *Store) planRestore(r Restoration, stored *contents, allowance time.Duration) *restorePlan {
	plan := &restorePlan{stored: stored, response: &pb.RestoreResponse{Backup: r.Header, PreviousStoreId: stored.meta.GetStoreId(), DryRun: r.DryRun}}
	now, taken := time.Now(), r.Header.GetTime().AsTime().Format(time.RFC3339)
	for _, name := range s.touchedBy(r, stored) {
		saved, replaced := r.Rings[name], s.latestOf(stored, name)
		c := &commit{name: name, base: cmp.Or(stored.rings[name], absent), time: now}
		past := []ring.Stamp{c.base.stamp(), s.stateOf(name).stamp()}
		if saved != nil {
			past = append(past, saved.Stamp())
		}
		c.stamp = stampBeyond(past, r.Header.GetStoreId(), now)
		description := proto.CloneOf(cmp.Or(r.By, &pb.CommitRequest{}))
		c.requests, plan.commits = []*storepb.Request{{Description: description}}, append(plan.commits, c)
		brief := &pb.RingBrief{Name: name}
		if replaced != nil {
			brief = replaced.Brief()
		}
		if saved == nil {
			description.Summary = "drop, as the backup of " + taken + " lacks the ring"
			plan.response.Dropped = append(plan.response.Dropped, brief)
			continue
		}
		description.Summary = fmt.Sprintf("restore version %d from the backup of %s", saved.Stamp().Version, taken)

		// Recovery waits out the leases from the time of the freeze, so that must come
		// after the last renewal by a leader that has yet to hear of the restore.
		// A leader that holds a lost store may be renewing leases that nothing here shows.
		frozenAt := now
		if replaced.CheckNoPrimaries(now) != nil || saved.Handoff() != nil && len(stored.lost) > 0 {
			plan.deadline = now.Add(allowance)
			frozenAt = plan.deadline.Add(staleAfter)
		}
		draft := ring.NewDraft(name, saved)
		draft.NoteRestore(frozenAt)
		c.ring = draft.Build(c.stamp)
		c.stamp, c.evicted, c.plan = c.ring.Stamp(), draft.Evicted(), ring.NewPlan(replaced, c.ring)
		restored := &pb.RestoredRing{Saved: saved.Brief(), Stamp: c.stamp.Proto(), Frozen: saved.Handoff() != nil}
		if replaced != nil {
			restored.Replaced, restored.Moved = brief, c.plan.GetMoved()
		}
		plan.response.Restored = append(plan.response.Restored, restored)
	}
	return plan
}

// stampBeyond reuses no version or fencing token of the past.
func stampBeyond(past []ring.Stamp, storeID string, now time.Time) ring.Stamp {
	next := ring.Stamp{StoreID: storeID, Epoch: epochBeyond(now, past...)}
	for _, stamp := range past {
		next.Version = max(next.Version, stamp.Version+1)
	}
	return next
}

// restoredHead starts a ring's history afresh at c.
func restoredHead(c *commit, segment *storepb.Segment) *storepb.Head {
	head := &storepb.Head{Stamp: c.stamp.Proto(), Segments: []*storepb.Segment{segment}, SpentBytes: c.base.head.GetSpentBytes()}
	if c.ring == nil {
		head.DeletedAt = timestamppb.New(c.time)
	}
	return head
}
