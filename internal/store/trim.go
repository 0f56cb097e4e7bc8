package store

import (
	"context"
	"errors"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

func lastSegment(head *storepb.Head) *storepb.Segment {
	return head.GetSegments()[len(head.GetSegments())-1]
}

func segmentBytes(segments []*storepb.Segment) (total uint64) {
	for _, segment := range segments {
		total += segment.GetSnapshotBytes() + segment.GetLogBytes()
	}
	return total
}

func (st *state) storedBytes() uint64 {
	return segmentBytes(st.head.GetSegments()) + st.head.GetSpentBytes()
}

// surplus counts the oldest segments that keep does not leave room or need for.
func surplus(head *storepb.Head, keep limits) int {
	segments, count := head.GetSegments(), 0
	for ; count < len(segments)-1; count++ {
		versionsWithout := head.GetStamp().GetVersion() - segments[count+1].GetVersion() + 1
		if head.GetDeletedAt() == nil && versionsWithout < keep.historyVersions &&
			segmentBytes(segments[count:len(segments)-1]) <= keep.historyBytes {
			break
		}
	}
	return count
}

// trim drops a ring's surplus history. It changes the head but makes no version.
func (s *Store) trim(ctx context.Context, name string, keep limits) error {
	if surplus(s.stateOf(name).head, keep) == 0 {
		return nil
	}
	return s.locked(ctx, name, func(t *tracked) error {
		c := s.newCommit(name, t.state.Load())
		count := surplus(c.base.head, keep)
		if count == 0 {
			return nil
		}
		head := proto.CloneOf(c.base.head)
		head.Segments = head.GetSegments()[count:]
		oldest := head.GetSegments()[0].GetVersion()

		read, err := s.txn(ctx, callTimeout, c.guards, s.keys.commits(name).get(0, oldest), s.keys.spent(name).getAll())
		if err != nil {
			return err
		}
		commits, commitsErr := decodeAll[storepb.Commit](read.values[0])
		ops, spentBytes, spentErr := spendPaged(read.values[1], s.keys.spent(name).at(oldest), commits, s.limits.spentBytes)
		if err := errors.Join(commitsErr, spentErr); err != nil {
			return err
		}
		head.SpentBytes = uint64(spentBytes)

		next, started := &state{head: head, rawHead: encode(head), ring: c.base.ring}, time.Now()
		ops = append(ops, clientv3.OpPut(s.keys.head(name), next.rawHead))
		_, err = s.txn(ctx, callTimeout, c.guards, append(ops, s.keys.historyBefore(name, oldest)...)...)
		if err == nil {
			s.install(t, next, nil, started)
		}
		return err
	})
}

// makeRoom keeps the store within its bytes, giving up history before it refuses
// a change. Removing nodes or a ring is the way out, so it is never refused.
func (s *Store) makeRoom(ctx context.Context, c *commit, next *state) error {
	all, total := s.allTracked(), next.storedBytes()
	for _, t := range all {
		if t.name != c.name {
			total += t.state.Load().storedBytes()
		}
	}
	if total <= s.limits.totalBytes {
		return nil
	}
	var largest *tracked
	var most uint64
	for _, t := range all {
		head := t.state.Load().head
		if old := segmentBytes(head.GetSegments()[:surplus(head, limits{})]); old > most {
			largest, most = t, old
		}
	}
	if largest != nil {
		err := s.trim(ctx, largest.name, limits{})
		if errors.Is(err, errConflict) {
			err = s.reload(ctx, largest.name, ring.Stamp{})
		}
		if err != nil {
			return err
		}
		if largest.name == c.name {
			return errConflict
		}
		return s.makeRoom(ctx, c, next)
	}
	if c.ring == nil || c.base.ring != nil && c.ring.Len() < c.base.ring.Len() {
		return nil
	}
	if err := s.confirmBase(ctx, c); err != nil {
		return err
	}
	return ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "the rings would take %d bytes, over the store's limit of %d; delete a ring, or use fewer shards", total, s.limits.totalBytes)
}

// purgeDeleted removes what remains of rings that were deleted long ago.
func (s *Store) purgeDeleted(ctx context.Context) error {
	for _, t := range s.allTracked() {
		st := t.state.Load()
		if at := st.head.GetDeletedAt(); at == nil || time.Since(at.AsTime()) < s.limits.deletedKept {
			continue
		}
		// The next poll sees that the head is gone. A restore may be staging a ring of this name.
		_, err := s.txn(ctx, callTimeout, append(s.newCommit(t.name, st).guards, s.nobodyWaits(t.name)),
			clientv3.OpDelete(s.keys.head(t.name)), clientv3.OpDelete(s.keys.ring(t.name), clientv3.WithPrefix()))
		if err != nil && !errors.Is(err, errConflict) {
			return err
		}
	}
	return nil
}
