package store

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

// format is the version of the stored layout that this release writes.
const format = 1

// meta is the store's Meta, which is empty in an empty store, and what follows from it.
type meta struct {
	*storepb.Meta
	// raw is the stored bytes, which every commit compares. It is empty while lost is set,
	// so that no commit lands in a store that memory does not follow.
	raw string
	// since is when the store id last changed.
	since time.Time
	// lost is the store that the rings in memory came from, if etcd has lost it.
	lost string
	// lostElsewhere are the lost stores that candidates held at the last roster.
	lostElsewhere []string
}

// noteMeta records what a call that began at started found. It fails if the rings
// cannot be taken from that call.
func (s *Store) noteMeta(raw string, started time.Time) error {
	decoded, err := decode[storepb.Meta]([]byte(raw))
	if err != nil {
		return err
	}
	if decoded.GetFormat() > format {
		return ring.Errorf(pb.Reason_REASON_UNSUPPORTED, "the store has format %d, and this release reads up to %d; upgrade the coordinator", decoded.GetFormat(), format)
	}
	s.metaMu.Lock()
	defer s.metaMu.Unlock()
	current := s.meta.Load()
	next := *current
	next.Meta, next.raw = decoded, raw
	if decoded.GetStoreId() != current.GetStoreId() {
		// A read that the store's first commit overtook is no sign of a wipe.
		if started.Before(current.since) {
			return current.refusal()
		}
		next.since, next.lost = time.Now(), s.held(current)
		if slices.Contains(decoded.GetReplaces(), next.lost) {
			s.log.Warn("an operator has replaced the store; dropping its rings", "store", next.lost, "next", decoded.GetStoreId())
		}
	}
	if accountsFor(decoded, next.lost) {
		next.lost = ""
	} else {
		next.raw = ""
	}
	s.meta.Store(&next)
	return next.refusal()
}

// orNew gives a copy of m to change, with a fresh id if the store is empty.
func (m *meta) orNew() *storepb.Meta {
	if m.raw == "" {
		id := randomID()
		return &storepb.Meta{Format: format, StoreId: id, Replaces: replacing(id, nil, m.allLost())}
	}
	return proto.CloneOf(m.Meta)
}

// randomID has 80 random bits.
func randomID() string { return strings.ToLower(rand.Text()[:16]) }
