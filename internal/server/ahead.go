package server

import (
	"context"
	"maps"
	"sync"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/ring"
)

// raiseInterval is how often callers other than admins may have one ring's epoch raised.
const raiseInterval = time.Minute

// catchUp reads a ring linearizably for a caller that holds have. If that is ahead of the
// store, the store was restored or the caller lies. Believing it costs a commit, and freezes
// a ring with handoff, so a caller that is not believed is told to wait.
func (s *Server) catchUp(ctx context.Context, name string, have ring.Stamp) error {
	caller := access.CallerOf(ctx)
	if caller.Has(access.Admin, name) {
		return s.store.Sync(ctx, name, have)
	}
	if err := s.store.Sync(ctx, name, ring.Stamp{}); err != nil {
		return err
	}
	r := s.hub.Current(name)
	switch {
	case r == nil || r.Stamp().StoreID != have.StoreID || r.Stamp().Covers(have):
		return nil
	case r.Handoff() != nil && !caller.Has(access.Member, name):
		return errAhead(r, "a member or an admin has shown that too")
	case !s.raises.begin(name, time.Now()):
		return errAhead(r, "the coordinator takes such a claim again, within a minute")
	}
	err := s.store.Sync(ctx, name, have)
	// Only a claim that led to nothing is free. One that failed may have been committed.
	if err == nil && !s.hasReached(name, have) {
		s.raises.forget(name)
	} else if err == nil {
		s.log.WarnContext(ctx, "a caller was ahead of the store", "ring", name, "principal", caller.Identity, "peer", peerAddress(ctx))
	}
	return err
}

func errAhead(r *ring.Ring, until string) error {
	return ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "the caller is ahead of ring %q, as after a restore of the store; it must wait until %s", r.Name(), until)
}

// raises holds when each ring's epoch was last raised on a caller's word.
type raises struct {
	mu     sync.Mutex
	recent map[string]time.Time
}

func (r *raises) begin(name string, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.recent, func(_ string, at time.Time) bool { return now.Sub(at) >= raiseInterval })
	if _, waits := r.recent[name]; waits {
		return false
	}
	if r.recent == nil {
		r.recent = map[string]time.Time{}
	}
	r.recent[name] = now
	return true
}

func (r *raises) forget(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.recent, name)
}
