package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const maxRequestIDBytes = 128

// maxDryRuns is how many rings may work out a dry run at once.
var maxDryRuns = int64(max(4, runtime.GOMAXPROCS(0)/2))

// Change is a request to edit one ring.
type Change struct {
	Ring    string
	Options *pb.ChangeOptions
	// Fingerprint tells a retry from another change with the same request id.
	Fingerprint uint64
	// Peer is the caller's address, for the history.
	Peer string
	// Principal is who the caller proved to be, if anyone. Each has request ids of its own.
	Principal string
	// Member is set if the change is a member's own. It is refused if that member
	// comes from another store or, unless it is Leaving, was evicted.
	Member  *pb.MemberRef
	Leaving bool
	// ByMember queues the change with members' and not with operators'.
	ByMember bool
	// Term is set if the change is the leader's. It cannot land once the term is over.
	Term Term
	// Alone keeps other changes out of the commit.
	Alone bool
	// Edit runs again whenever the ring turns out to have moved on. If it fails,
	// it must leave the draft as it was.
	Edit func(*ring.Draft) error
	// Routine goes into the history.
	Routine pb.Routine
}

// request is a Change that waits for its ring's writer.
type request struct {
	Change
	listing ring.Listing
	ctx     context.Context
	done    chan outcome
	queued  time.Time
}

type outcome struct {
	result *pb.ChangeResult
	err    error
}

func (r *request) alone() bool {
	return r.Alone || r.Term != (Term{}) || r.Options.GetDryRun() || r.Options.ExpectedVersion != nil || r.Options.GetExpectedDigest() != "" || r.Options.MaxRanges != nil
}

// id is empty for a request that leaves no trace.
func (r *request) id() string {
	switch id := r.Options.GetRequestId(); {
	case id == "" || r.Options.GetDryRun():
		return ""
	case r.Principal == "":
		return id
	default:
		return r.Principal + "\x00" + id
	}
}

var errClosed = ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "the coordinator is stopping")

// Update makes a change, and returns once Read serves it. Changes that arrive
// together share a commit. Whatever the outcome, it was decided on etcd's head.
// After REASON_UNAVAILABLE or the end of ctx, the change may yet have landed.
func (s *Store) Update(ctx context.Context, change Change) (*pb.ChangeResult, error) {
	change.Options = cmp.Or(change.Options, &pb.ChangeOptions{})
	listing, err := ring.NewListing(change.Options.MaxRanges, 0)
	if err := cmp.Or(ring.CheckName(change.Ring), ring.CheckAuthor(change.Options.GetAuthor()), err); err != nil {
		return nil, err
	}
	if size := len(change.Options.GetRequestId()); size > maxRequestIDBytes {
		return nil, ring.Errorf(pb.Reason_REASON_INVALID, "the request id is %d bytes, over the limit of %d", size, maxRequestIDBytes)
	}
	if err := s.failFast(ctx); err != nil {
		return nil, err
	}
	r := &request{Change: change, listing: listing, ctx: ctx, done: make(chan outcome, 1), queued: time.Now()}
	if err := s.enqueue(r); err != nil {
		return nil, err
	}
	select {
	case o := <-r.done:
		return o.result, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Store) enqueue(r *request) error {
	exists := s.stateOf(r.Ring).ring != nil
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.ctx.Err() != nil {
		return errClosed
	}
	needsWriter, err := s.queues.add(r, exists)
	if needsWriter {
		s.work.Go(func() {
			for batch := s.queues.nextBatch(r.Ring); batch != nil; batch = s.queues.nextBatch(r.Ring) {
				s.settle(r.Ring, batch)
			}
		})
	}
	return err
}

// settle answers every request of a batch.
func (s *Store) settle(name string, batch []*request) {
	var t turn
	outcomes, err := s.commitBatch(name, batch, &t)
	for i, r := range batch {
		if err != nil {
			r.done <- outcome{err: err}
		} else {
			r.done <- outcomes[i]
		}
	}
	t.release()
	if err == nil {
		// The next commit repeats, and reports, a trim that fails here.
		_ = s.trim(s.ctx, name, s.limits)
	}
}

// commitBatch tries until no other coordinator gets in between.
func (s *Store) commitBatch(name string, batch []*request, t *turn) (outcomes []outcome, err error) {
	// This goroutine is beyond the reach of the server's own recovery.
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("a change panicked", "ring", name, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("the change failed inside the coordinator: %v", cause)
		}
	}()
	// To wait here would hold up the ring's real changes.
	if batch[0].Options.GetDryRun() {
		defer s.dryRuns.Add(-1)
		if s.dryRuns.Add(1) > maxDryRuns {
			return nil, ring.Errorf(pb.Reason_REASON_OVERLOADED, "the coordinator is at its limit of %d dry runs at once; try again shortly", maxDryRuns)
		}
	}
	for conflicts := 0; ; conflicts++ {
		if outcomes, err = s.attempt(s.ctx, name, batch, t.held()); !errors.Is(err, errConflict) {
			return outcomes, err
		}
		if !slices.ContainsFunc(batch, func(r *request) bool { return !abandoned(r) }) {
			return nil, context.Canceled
		}
		// One conflict is usually just memory that lagged.
		if conflicts > 0 && !t.held() {
			if err := t.take(s.ctx, s.etcd, s.keys.turn(name)); err != nil {
				return nil, err
			}
		}
		if err := s.reload(s.ctx, name, ring.Stamp{}); err != nil && !errors.Is(err, errWiped) {
			return nil, err
		}
	}
}
