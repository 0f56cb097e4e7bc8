package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

// contents is the whole store at one etcd revision.
type contents struct {
	// meta and rawMeta are empty if the store is.
	meta     *storepb.Meta
	rawMeta  string
	revision int64
	asOf     time.Time
	rings    map[string]*state
	// lost are the stores that only coordinators' memory has.
	lost []string
	// unreadable says why a ring's state lacks its ring, or even its head.
	unreadable map[string]error
}

func (s *Store) readContents(ctx context.Context) (*contents, error) {
	if err := s.failFast(ctx); err != nil {
		return nil, err
	}
	// Taken first: memory that is no newer than the heads is the likelier to match them.
	known := map[string]*state{}
	for _, t := range s.allTracked() {
		known[t.name] = t.state.Load()
	}
	all, err := s.readHeads(ctx, callTimeout)
	if err != nil && ring.ReasonOf(err) != pb.Reason_REASON_WRONG_STORE {
		return nil, err
	}
	if _, _, err := s.readCandidates(ctx, callTimeout); err != nil {
		return nil, err
	}
	found, err := decode[storepb.Meta]([]byte(all.rawMeta))
	if err != nil {
		return nil, err
	}
	c := &contents{
		meta: found, rawMeta: all.rawMeta, revision: all.revision, asOf: all.asOf,
		rings: map[string]*state{}, lost: lostAmong(found, s.Lost()...), unreadable: map[string]error{},
	}
	for name, rawHead := range all.byName {
		if c.rings[name] = known[name]; known[name] != nil && known[name].rawHead == rawHead {
			continue
		}
		c.rings[name], err = s.readState(ctx, name, rawHead, all.revision)
		if ring.ReasonOf(err) == pb.Reason_REASON_UNAVAILABLE {
			return nil, err
		} else if err != nil {
			c.unreadable[name] = err
		}
	}
	return c, nil
}

// readState gives as much as it could read, even with an error.
func (s *Store) readState(ctx context.Context, name, rawHead string, revision int64) (st *state, err error) {
	st = &state{rawHead: rawHead}
	if st.head, err = decodeHead(name, rawHead); err == nil && st.head.GetDeletedAt() == nil {
		st.ring, err = s.readHeadVersion(ctx, name, st.head, revision)
	}
	return st, err
}

// Backup gives every ring, by name, as of one revision of etcd.
func (s *Store) Backup(ctx context.Context) (*pb.BackupHeader, []*ring.Ring, error) {
	const advice = `"backup --from-memory" saves the rings that this coordinator still serves`
	stored, err := s.readContents(ctx)
	switch {
	case ring.ReasonOf(err) == pb.Reason_REASON_UNAVAILABLE:
		// Unlike a coordinator that is away, this one can still save its memory.
		return nil, nil, ring.Errorf(pb.Reason_REASON_STORE_LOST, "%v", err)
	case ring.ReasonOf(err) == pb.Reason_REASON_STORE_LOST:
		return nil, nil, err
	case err != nil:
		return nil, nil, fmt.Errorf("%w; %s", err, advice)
	case slices.Contains(stored.lost, s.HeldID()):
		return nil, nil, ring.Errorf(pb.Reason_REASON_WRONG_STORE, "etcd was wiped or replaced, and no longer has store %q; %s", s.HeldID(), advice)
	case stored.rawMeta == "" && len(stored.lost) > 0:
		return nil, nil, errWiped
	case stored.rawMeta == "":
		return nil, nil, ring.Errorf(pb.Reason_REASON_WRONG_STORE, "the store is empty, so there is nothing to back up")
	}
	var rings []*ring.Ring
	for _, name := range slices.Sorted(maps.Keys(stored.rings)) {
		if err := stored.unreadable[name]; err != nil {
			return nil, nil, fmt.Errorf("%w; %s", err, advice)
		}
		if r := stored.rings[name].ring; r != nil {
			rings = append(rings, r)
		}
	}
	return &pb.BackupHeader{StoreId: stored.meta.GetStoreId(), Time: timestamppb.New(stored.asOf), RingCount: uint32(len(rings))}, rings, nil
}

// BackupMemory is Backup from the rings that are served, whatever etcd holds.
func (s *Store) BackupMemory() (*pb.BackupHeader, []*ring.Ring, error) {
	rings := s.Rings()
	if len(rings) == 0 {
		return nil, nil, ring.Errorf(pb.Reason_REASON_RING_NOT_FOUND, "this coordinator has no rings in memory; try one that has run since before the store was lost")
	}
	id, oldest := rings[0].Stamp().StoreID, Age(0)
	for _, r := range rings {
		if other := r.Stamp().StoreID; other != id {
			return nil, nil, ring.Errorf(pb.Reason_REASON_WRONG_STORE, "this coordinator is passing from one store to another, and has rings of both %q and %q; try again", id, other)
		}
		oldest = max(oldest, s.RingAge(r.Name()))
	}
	asOf := timestamppb.New(time.Now().Add(-time.Duration(oldest)))
	return &pb.BackupHeader{StoreId: id, Time: asOf, RingCount: uint32(len(rings)), FromMemory: true}, rings, nil
}

// latestOf is what a restore replaces: the stored ring, or failing that the served one.
func (s *Store) latestOf(stored *contents, name string) *ring.Ring {
	st := cmp.Or(stored.rings[name], absent)
	if st.ring == nil && st.head.GetDeletedAt() == nil {
		return s.stateOf(name).ring
	}
	return st.ring
}
