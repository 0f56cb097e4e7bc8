package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

// etcd takes 128 operations in a transaction, but counts a nested one as one, and leaves
// it the rest. So one transaction of groups can hold the heads of 2,000 rings.
const (
	groupOps   = 64
	groupBytes = 1 << 20
)

// restoreLock keeps out other restores and, for progress alone, writers. It lapses
// within seconds of its coordinator's death.
type restoreLock struct {
	turn
	// alive is the guard that it has not lapsed.
	alive clientv3.Cmp
}

// lockForRestore gives a lock to release even if it fails.
func (s *Store) lockForRestore(ctx context.Context, names []string) (*restoreLock, error) {
	// No ring can have this name.
	const all = ".restore"
	lock := &restoreLock{}
	if err := lock.take(ctx, s.etcd, s.keys.turn(all)); err != nil {
		return lock, err
	}
	lease := lock.session.Lease()
	place := func(name string) string { return fmt.Sprintf("%s/%x", s.keys.turn(name), lease) }
	lock.alive = clientv3.Compare(clientv3.CreateRevision(place(all)), ">", 0)
	var puts []clientv3.Op
	for _, name := range names {
		puts = append(puts, clientv3.OpPut(place(name), "", clientv3.WithLease(lease)))
	}
	return lock, s.inGroups(ctx, nil, puts)
}

// inGroups runs ops in as few transactions as etcd allows.
func (s *Store) inGroups(ctx context.Context, guards []clientv3.Cmp, ops []clientv3.Op) error {
	for len(ops) > 0 {
		count, size := 0, 0
		for ; count < min(len(ops), groupOps); count++ {
			if size += len(ops[count].KeyBytes()) + len(ops[count].ValueBytes()); size > groupBytes && count > 0 {
				break
			}
		}
		if _, err := s.txn(ctx, bulkTimeout, guards, ops[:count]...); err != nil {
			return err
		}
		ops = ops[count:]
	}
	return nil
}

// swap is a restore as etcd operations.
type swap struct {
	// staged are beyond every head, so nobody reads them until heads have landed.
	staged, heads []clientv3.Op
	// snapshots are the prefixes of the staged parts.
	snapshots []string
	// sweep deletes the history that the new heads no longer name.
	sweep []clientv3.Op
}

func (s *Store) prepareSwap(plan *restorePlan) (swap, error) {
	var w swap
	var total uint64
	writer := randomID()
	for _, c := range plan.commits {
		version, record := c.stamp.Version, encode(c.record())
		own := s.keys.parts(c.name, version, writer)
		parts, size := snapshotPuts(own, c.ring)
		segment := &storepb.Segment{Version: version, Writer: writer, SnapshotBytes: size, LogBytes: uint64(len(record))}
		total += size + segment.GetLogBytes()
		w.snapshots = append(w.snapshots, own)
		w.staged = append(append(w.staged, parts...), clientv3.OpPut(s.keys.commits(c.name).at(version), record))
		w.heads = append(w.heads, clientv3.OpPut(s.keys.head(c.name), encode(restoredHead(c, segment))))
		w.sweep = append(w.sweep, s.keys.historyBefore(c.name, version)...)
	}
	if total > s.limits.totalBytes {
		return w, ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "the backup's rings would take %d bytes, over the store's limit of %d", total, s.limits.totalBytes)
	}
	id := plan.response.GetBackup().GetStoreId()
	restored := &storepb.Meta{Format: format, StoreId: id, RingCount: uint32(len(plan.response.GetRestored())), Replaces: replacing(id, plan.stored.meta, plan.stored.lost)}
	w.heads = append(w.heads, clientv3.OpPut(s.keys.meta(), encode(restored)), clientv3.OpDelete(s.keys.staged()))
	return w, nil
}

// landRestore fails with errConflict if the plan has to be made again.
func (s *Store) landRestore(ctx context.Context, plan *restorePlan, lock *restoreLock) error {
	w, err := s.prepareSwap(plan)
	if err != nil {
		return err
	}
	guards := []clientv3.Cmp{
		lock.alive, holds(s.keys.meta(), plan.stored.rawMeta),
		clientv3.Compare(clientv3.ModRevision(s.keys.heads()), "<", plan.stored.revision+1).WithPrefix(),
	}
	if err := s.stage(ctx, guards, w); err != nil {
		return err
	}
	timeout := bulkTimeout
	if !plan.deadline.IsZero() {
		if timeout = time.Until(plan.deadline); timeout < callTimeout/2 {
			return errConflict
		}
	}
	var groups []clientv3.Op
	for group := range slices.Chunk(w.heads, groupOps) {
		groups = append(groups, clientv3.OpTxn(nil, group, nil))
	}
	if _, err := s.txn(ctx, timeout, guards, groups...); err != nil {
		return err
	}
	s.log.Warn("restored a backup", "store", plan.response.GetBackup().GetStoreId(), "rings", len(plan.response.GetRestored()), "dropped", len(plan.response.GetDropped()))
	// The restore has landed. A later trim repeats the sweep, and the poll the loading.
	_ = s.inGroups(ctx, []clientv3.Cmp{lock.alive}, w.sweep)
	_ = s.SyncAll(ctx)
	return nil
}

// stage first deletes the parts of a restore that never landed, and notes its own for the next.
func (s *Store) stage(ctx context.Context, guards []clientv3.Cmp, w swap) error {
	read, err := s.txn(ctx, callTimeout, guards, clientv3.OpGet(s.keys.staged()))
	if err != nil {
		return err
	}
	var deletes []clientv3.Op
	for abandoned := range strings.SplitSeq(read.single(0), "\n") {
		if strings.HasPrefix(abandoned, s.keys.prefix) {
			deletes = append(deletes, clientv3.OpDelete(abandoned, clientv3.WithPrefix()))
		}
	}
	return s.inGroups(ctx, guards, slices.Concat(deletes, []clientv3.Op{clientv3.OpPut(s.keys.staged(), strings.Join(w.snapshots, "\n"))}, w.staged))
}
