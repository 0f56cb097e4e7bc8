package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

// reload replaces a ring in memory with what etcd holds. seen is as for Sync.
func (s *Store) reload(ctx context.Context, name string, seen ring.Stamp) error {
	return s.locked(ctx, name, func(t *tracked) error { return s.reloadLocked(ctx, t, seen) })
}

func (s *Store) reloadLocked(ctx context.Context, t *tracked, seen ring.Stamp) error {
	for {
		// A conflict means that another coordinator wrote first, so look again.
		if err := s.tryReload(ctx, t, seen); !errors.Is(err, errConflict) {
			return err
		}
	}
}

func (s *Store) tryReload(ctx context.Context, t *tracked, seen ring.Stamp) error {
	known, started := t.state.Load(), time.Now()
	found, err := s.readSince(ctx, t.name, known)
	if err != nil {
		return err
	}
	next, deltas := &state{head: found.head, rawHead: found.rawHead}, found.deltas
	stamp := next.stamp()
	if found.head == nil || found.head.GetDeletedAt() != nil {
		s.install(t, next, nil, started)
		return nil
	}

	rewound := stamp.StoreID == known.stamp().StoreID && stamp.Epoch <= known.stamp().Epoch &&
		(!stamp.Covers(known.stamp()) || found.forked)
	if stamp == known.stamp() {
		next.ring = known.ring
	} else if known.ring != nil && !rewound {
		// Deltas may be missing, trimmed or of another epoch; a snapshot mends all that.
		next.ring, _ = known.ring.Apply(deltas...)
	}
	if next.ring == nil || next.ring.Stamp() != stamp {
		deltas = nil
		if next.ring, err = s.readHeadVersion(ctx, t.name, found.head, found.revision); err != nil {
			return err
		}
	}

	switch {
	case rewound:
		return s.raiseEpoch(ctx, t, next, known.stamp())
	case seen.StoreID == stamp.StoreID && !stamp.Covers(seen) && plausible(seen, started):
		return s.raiseEpoch(ctx, t, next, seen)
	}
	s.install(t, next, deltas, started)
	return nil
}

// clockSkew is how far ahead of this clock another coordinator's may plausibly be.
const clockSkew = time.Hour

// plausible tells whether a coordinator can have made a stamp by now. No ring commits once a
// microsecond, so a caller cannot push an epoch further ahead of the clock than clockSkew.
func plausible(stamp ring.Stamp, now time.Time) bool {
	limit := epochAt(now.Add(clockSkew))
	return stamp.Epoch < limit && stamp.Version < limit-stamp.Epoch
}

func epochAt(now time.Time) uint64 { return uint64(now.UnixMicro()) }

// epochBeyond is at least the clock, and above every fencing token of the past.
func epochBeyond(now time.Time, past ...ring.Stamp) uint64 {
	epoch := epochAt(now)
	for _, stamp := range past {
		epoch = max(epoch, stamp.Epoch+stamp.Version+1)
	}
	return epoch
}

// raiseEpoch commits a restored ring again, unchanged, under an epoch that every
// client will step up to, and that exceeds every fencing token up to the lost version.
func (s *Store) raiseEpoch(ctx context.Context, t *tracked, restored *state, lost ring.Stamp) error {
	c := s.newCommit(t.name, restored)
	c.stamp.Epoch = epochBeyond(c.time, lost, c.base.stamp())
	draft := ring.NewDraft(t.name, restored.ring)
	draft.NoteRestore(c.time)
	c.build(draft, ring.Listing{})
	c.requests = []*storepb.Request{{Description: &pb.CommitRequest{Summary: "continue after a restore of the store"}}}
	// A writer that holds the turn needs this ring's lock, which is held here.
	c.hasTurn = true
	if err := s.write(ctx, t, c, s.prepare(c)); err != nil {
		return err
	}
	s.log.Warn("the store was restored; the ring continues under a new epoch", "ring", t.name, "version", c.stamp.Version, "epoch", c.stamp.Epoch)
	return nil
}

// news is what etcd holds of a ring beyond a known state.
type news struct {
	head     *storepb.Head
	rawHead  string
	revision int64
	deltas   []*pb.Delta
	// forked is set if etcd has another commit under the known version's number.
	forked bool
}

func (s *Store) readSince(ctx context.Context, name string, known *state) (news, error) {
	started := time.Now()
	version, end := known.stamp().Version, uint64(math.MaxUint64)
	if known.ring == nil {
		end = version + 1
	}
	read, err := s.txn(ctx, callTimeout, nil,
		clientv3.OpGet(s.keys.meta()),
		clientv3.OpGet(s.keys.head(name)),
		clientv3.OpGet(s.keys.commits(name).at(version)),
		s.keys.deltas(name).get(version+1, end))
	if err != nil {
		return news{}, err
	}
	if err := s.noteMeta(read.single(0), started); err != nil {
		return news{}, err
	}
	found := news{rawHead: read.single(1), revision: read.revision}
	if found.rawHead == "" {
		return found, nil
	}
	if found.head, err = decodeHead(name, found.rawHead); err != nil {
		return news{}, err
	}
	var deltasErr error
	found.deltas, deltasErr = decodeAll[pb.Delta](read.values[3])
	commits, commitErr := decodeAll[storepb.Commit](read.values[2])
	if err := errors.Join(deltasErr, commitErr); err != nil {
		return news{}, fmt.Errorf("ring %q: %w", name, err)
	}
	found.forked = len(commits) > 0 && ring.StampOf(commits[0].GetStamp()) != known.stamp()
	return found, nil
}

func decodeHead(name, rawHead string) (*storepb.Head, error) {
	head, err := decode[storepb.Head]([]byte(rawHead))
	if err != nil {
		return nil, fmt.Errorf("ring %q: %w", name, err)
	}
	if len(head.GetSegments()) == 0 {
		return nil, ring.Errorf(pb.Reason_REASON_CORRUPT, "the stored head of ring %q names no snapshot", name)
	}
	return head, nil
}

// readHeadVersion rebuilds a head's version as of the revision at which the head was read.
func (s *Store) readHeadVersion(ctx context.Context, name string, head *storepb.Head, revision int64) (*ring.Ring, error) {
	stamp := ring.StampOf(head.GetStamp())
	r, err := s.rebuild(ctx, name, lastSegment(head), stamp.Version, revision)
	if err == nil && r.Stamp() != stamp {
		return nil, ring.Errorf(pb.Reason_REASON_CORRUPT, "the stored history of ring %q ends at version %d, short of its head at %d", name, r.Stamp().Version, stamp.Version)
	}
	return r, err
}

// rebuild replays a segment up to a version, at an etcd revision or with 0 at the latest.
func (s *Store) rebuild(ctx context.Context, name string, segment *storepb.Segment, version uint64, revision int64) (*ring.Ring, error) {
	read, err := s.txn(ctx, bulkTimeout, nil,
		clientv3.OpGet(s.keys.parts(name, segment.GetVersion(), segment.GetWriter()), clientv3.WithPrefix(), clientv3.WithRev(revision)),
		s.keys.deltas(name).get(segment.GetVersion()+1, version+1, clientv3.WithRev(revision)))
	if err != nil {
		return nil, err
	}
	if len(read.values[0]) == 0 {
		return nil, ring.Errorf(pb.Reason_REASON_VERSION_NOT_KEPT, "the snapshot under version %d of ring %q is gone from the store", version, name)
	}
	parts, partsErr := decodeAll[pb.Snapshot](read.values[0])
	deltas, deltasErr := decodeAll[pb.Delta](read.values[1])
	if err := errors.Join(partsErr, deltasErr); err != nil {
		return nil, fmt.Errorf("ring %q: %w", name, err)
	}
	r, err := ring.FromSnapshot(parts, deltas...)
	if err != nil {
		return nil, fmt.Errorf("load ring %q: %w", name, err)
	}
	return r, nil
}
