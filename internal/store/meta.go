package store

import (
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

// format is the version of the stored layout that this release writes.
const format = 1

// meta is the store's Meta with its stored bytes. Both are empty in an empty store.
type meta struct {
	*storepb.Meta
	raw string
	// since is when the store id last changed; zero while no store has been seen.
	since time.Time
}

var errWiped = ring.Errorf(pb.Reason_REASON_WRONG_STORE,
	"the store is empty, as etcd was wiped or replaced, though it held rings; "+wipeAdvice)

var errWipedNeedsForce = ring.Errorf(pb.Reason_REASON_NEEDS_FORCE,
	"etcd was wiped or replaced, and this change would start a new store and drop the rings that are still served; "+wipeAdvice+", or use --force to start anew")

const wipeAdvice = `bring them back with "restore", from a backup or from "backup --from-memory"`

const wipeWarning = "etcd was wiped, and this change starts a new store: the rings that coordinators still serve are dropped, " +
	"and clients that hold one keep it until they restart"

// refusedAfterWipe blames the wipe for every outcome of a batch that changed nothing.
func refusedAfterWipe(outcomes []outcome) []outcome {
	for i, o := range outcomes {
		if !errors.Is(o.err, errWipedNeedsForce) {
			outcomes[i] = outcome{err: errWiped}
		}
	}
	return outcomes
}

func (m *meta) wiped() bool { return m.raw == "" && !m.since.IsZero() }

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
	next := &meta{decoded, raw, current.since}
	if decoded.GetStoreId() != current.GetStoreId() {
		// A read that the store's first commit overtook is no sign of a wipe.
		if started.Before(current.since) {
			return nil
		}
		next.since = time.Now()
	}
	s.meta.Store(next)
	if next.wiped() {
		return errWiped
	}
	return nil
}

// orNew gives a copy of m to change, with a fresh id if the store is empty.
func (m *meta) orNew() *storepb.Meta {
	if m.raw == "" {
		return &storepb.Meta{Format: format, StoreId: randomID()}
	}
	return proto.CloneOf(m.Meta)
}

// randomID has 80 random bits.
func randomID() string { return strings.ToLower(rand.Text()[:16]) }
