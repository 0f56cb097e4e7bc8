package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

const (
	// inlineBytes is the largest snapshot that rides in the commit's own transaction.
	inlineBytes = 512 << 10
	// leastLogBytes keeps a small ring from taking a snapshot every few versions.
	leastLogBytes = 256 << 10
	// metaGuard is the index of the guard on the store's Meta.
	metaGuard = 0
)

// commit is one step of a ring from base to the next version.
type commit struct {
	name   string
	base   *state
	time   time.Time
	guards []clientv3.Cmp
	// hasTurn lets the commit pass writers that are waiting for their turn.
	hasTurn bool
	// afterWipe is set if the commit starts a store in the place of a lost one.
	afterWipe bool

	// meta and stamp are those after the commit.
	meta     *storepb.Meta
	stamp    ring.Stamp
	requests []*storepb.Request

	// build sets the rest. ring is nil if the commit deletes the ring.
	ring    *ring.Ring
	plan    *pb.Plan
	evicted []uint64
}

func (s *Store) newCommit(name string, base *state) *commit {
	current := s.meta.Load()
	if current.raw == "" {
		// Whatever memory holds came from a store that is gone.
		base = absent
	}
	c := &commit{
		name: name, base: base, time: time.Now(), afterWipe: current.wiped(), meta: current.orNew(), stamp: base.stamp(),
		guards: []clientv3.Cmp{metaGuard: holds(s.keys.meta(), current.raw), holds(s.keys.head(name), base.rawHead)},
	}
	c.stamp.StoreID, c.stamp.Digest = c.meta.GetStoreId(), ""
	c.stamp.Version++
	if base.ring == nil {
		c.stamp.Epoch = epochBeyond(c.time, base.stamp())
	}
	return c
}

func (c *commit) build(draft *ring.Draft, listing ring.Listing) {
	c.ring = draft.Build(c.stamp)
	c.evicted = draft.Evicted()
	c.plan = listing.Plan(c.base.ring, c.ring)
	if len(c.evicted) > 0 {
		c.plan.Warnings = append(c.plan.Warnings, fmt.Sprintf("the members that this removes (%d) stay out until their processes restart", len(c.evicted)))
	}
	if c.ring != nil {
		c.stamp = c.ring.Stamp()
	}
}

// countRings follows build. It goes by the latest count, so that a ring made or deleted
// meanwhile is no conflict, and a slow allocation need not run again.
func (s *Store) countRings(c *commit) {
	if latest := s.meta.Load(); latest.raw != "" && latest.GetStoreId() == c.meta.GetStoreId() {
		c.meta, c.guards[metaGuard] = latest.orNew(), holds(s.keys.meta(), latest.raw)
	}
	switch {
	case c.ring == nil:
		c.meta.RingCount--
	case c.base.ring == nil:
		c.meta.RingCount++
	}
}

func (c *commit) previousVersion() uint64 {
	if c.base.ring == nil {
		return 0
	}
	return c.base.stamp().Version
}

// record is what the history keeps of the commit.
func (c *commit) record() *storepb.Commit {
	return &storepb.Commit{
		Stamp: c.stamp.Proto(), Time: timestamppb.New(c.time), Requests: c.requests, PreviousVersion: c.previousVersion(), Evicted: c.evicted,
		Plan: &pb.Plan{
			Moved: c.plan.GetMoved(), LowerBound: c.plan.GetLowerBound(), PrimariesMoved: c.plan.GetPrimariesMoved(),
			SampleSize: c.plan.GetSampleSize(), RangeCount: c.plan.GetRangeCount(), Warnings: c.plan.GetWarnings(),
		},
	}
}

// writes is a commit as etcd operations.
type writes struct {
	next   *state
	deltas []*pb.Delta
	// staged go first, one to a request. Nothing refers to them until final lands.
	staged, final []clientv3.Op
}

func (s *Store) prepare(c *commit) writes {
	head := &storepb.Head{Stamp: c.stamp.Proto(), Segments: slices.Clone(c.base.head.GetSegments()), SpentBytes: c.base.head.GetSpentBytes()}
	version, writer := c.stamp.Version, randomID()
	record := encode(c.record())
	w := writes{final: []clientv3.Op{clientv3.OpPut(s.keys.commits(c.name).at(version), record)}}
	logBytes := len(record)

	var delta *pb.Delta
	if c.ring == nil {
		head.DeletedAt = timestamppb.New(c.time)
	} else if delta = c.ring.DeltaFrom(c.base.ring); delta != nil {
		encoded := encode(delta)
		logBytes += len(encoded)
		w.deltas = []*pb.Delta{delta}
		w.final = append(w.final, clientv3.OpPut(s.keys.deltas(c.name).at(version), encoded))
	}

	own := s.keys.parts(c.name, version, writer)
	if delta != nil && !s.segmentFull(head) {
		head.Segments[len(head.Segments)-1] = proto.CloneOf(lastSegment(head))
	} else {
		segment := &storepb.Segment{Version: version, Writer: writer}
		head.Segments = append(head.Segments, segment)
		w.staged, segment.SnapshotBytes = snapshotPuts(own, c.ring)
		if segment.GetSnapshotBytes() <= inlineBytes {
			w.staged, w.final = nil, append(w.final, w.staged...)
		}
	}
	lastSegment(head).LogBytes += uint64(logBytes)

	w.next = &state{head: head, rawHead: encode(head), ring: c.ring}
	snapshots := s.keys.snapshots(c.name)
	w.final = append(w.final,
		clientv3.OpPut(s.keys.head(c.name), w.next.rawHead),
		// Writers that died or lost the race may have staged parts of this version.
		clientv3.OpDelete(snapshots.at(version), clientv3.WithRange(own)),
		clientv3.OpDelete(clientv3.GetPrefixRangeEnd(own), clientv3.WithRange(snapshots.at(version+1))))
	if c.ring == nil || c.base.ring == nil {
		w.final = append(w.final, clientv3.OpPut(s.keys.meta(), encode(c.meta)))
	}
	return w
}

// segmentFull bounds the work of loading a ring by about twice its snapshot. A large
// snapshot holds up the ring's commits, so it is taken as seldom as the history allows.
func (s *Store) segmentFull(head *storepb.Head) bool {
	segment, mostVersions := lastSegment(head), s.limits.segmentVersions
	if segment.GetSnapshotBytes() > inlineBytes {
		mostVersions = s.limits.historyVersions
	}
	return head.GetStamp().GetVersion()-segment.GetVersion() >= mostVersions ||
		segment.GetLogBytes() > max(segment.GetSnapshotBytes(), leastLogBytes)
}

func snapshotPuts(prefix string, r *ring.Ring) (puts []clientv3.Op, size uint64) {
	if r == nil {
		return nil, 0
	}
	for i, part := range r.Snapshot() {
		encoded := encode(part)
		size += uint64(len(encoded))
		puts = append(puts, clientv3.OpPut(fmt.Sprintf("%s%06d", prefix, i), encoded))
	}
	return puts, size
}

// write stores a commit and serves it. The ring's lock must be held.
func (s *Store) write(ctx context.Context, t *tracked, c *commit, w writes) error {
	guards := c.guards
	if !c.hasTurn {
		guards = append(slices.Clip(guards), s.nobodyWaits(c.name))
	}
	// Guarded too, so that no part arrives after the winner has swept them.
	for _, put := range w.staged {
		if _, err := s.txn(ctx, callTimeout, guards, put); err != nil {
			return err
		}
	}
	started := time.Now()
	if _, err := s.txn(ctx, callTimeout, guards, w.final...); err != nil {
		return err
	}
	if t.state.Load().stamp() != c.base.stamp() {
		w.deltas = nil
	}
	err := s.noteMeta(encode(c.meta), started)
	s.install(t, w.next, w.deltas, started)
	return err
}
