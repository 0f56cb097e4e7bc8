package member

import (
	"sync"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// stance is what a member says of itself, and how much of it the ring has heard.
type stance struct {
	// incarnation only rises.
	incarnation uint32
	ready       bool
	// joined is the ring as of the last registration. Once set, its store id never
	// changes, because any other store refuses it.
	joined ring.Stamp
	// agreed means that registering would change nothing, as far as is known.
	agreed bool
	// leased means that the incarnation may hold a lease. A new node has none until
	// it is ready.
	leased bool
	// asked is before any registration that may have begun the lease, or 0. Later ones
	// do not extend it.
	asked instant
	// leaving is set for good by a leave with handoff.
	leaving bool
}

// standing is the current stance. Each answer comes with the stance that was sent, so
// that a late one says nothing about a later incarnation.
//
// It tells the guard of each lease under its lock, so a refusal is never overtaken by a
// grant, and the next incarnation is not known before the last has stopped serving.
type standing struct {
	guard *guard
	lease time.Duration

	mu  sync.Mutex
	now stance
}

func (s *standing) get() stance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

func (s *standing) want(ready bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now.ready, s.now.agreed = ready, s.now.agreed && s.now.ready == ready
}

func (s *standing) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now.leaving = true
}

// registering gives the stance for a registration that is about to be sent.
func (s *standing) registering() stance {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.now.asked == 0 {
		s.now.asked = now()
	}
	return s.now
}

// registered takes the outcome of a registration.
func (s *standing) registered(sent stance, result *pb.ChangeResult, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.now.joined = ring.StampOf(result.GetStamp())
	}
	switch {
	case sent.incarnation != s.now.incarnation:
	case err == nil:
		s.now.agreed = sent.ready == s.now.ready
		s.now.leased = s.now.leased || sent.ready || result.GetChanged()
		if s.now.leased {
			s.guard.grant(sent.incarnation, sent.asked, s.lease)
		}
	case leaseEnded(err):
		s.reincarnate()
	case unanswered(err):
		s.now.leased = true
	}
}

// renewed takes the outcome of a renewal, and tells whether it calls for a registration.
func (s *standing) renewed(sent stance, asked instant, ready bool, err error) (disagrees bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case sent.incarnation != s.now.incarnation:
	case leaseEnded(err):
		s.reincarnate()
		return true
	case err == nil:
		s.guard.grant(sent.incarnation, asked, s.lease)
		disagrees = ready != s.now.ready
		s.now.agreed = s.now.agreed && !disagrees
	}
	return disagrees
}

// refused takes any other word that an incarnation is over.
func (s *standing) refused(incarnation uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if incarnation == s.now.incarnation {
		s.reincarnate()
	}
}

func (s *standing) reincarnate() {
	s.guard.revoke()
	s.now.incarnation++
	s.now.agreed, s.now.leased, s.now.asked = false, false, 0
}
