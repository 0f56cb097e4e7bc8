package store

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

func (s opened) backedUp() Restoration {
	s.t.Helper()
	header, rings, err := s.Backup(s.t.Context())
	require.NoError(s.t, err)
	r := Restoration{Header: header, Rings: map[string]*ring.Ring{}}
	for _, saved := range rings {
		r.Rings[saved.Name()] = saved
	}
	return r
}

func (r Restoration) forced() Restoration {
	r.Force = true
	return r
}

func (s opened) restore(r Restoration) *pb.RestoreResponse {
	s.t.Helper()
	response, err := s.Restore(s.t.Context(), r)
	require.NoError(s.t, err)
	return response
}

func (s opened) refusesToRestore(r Restoration, reason pb.Reason) {
	s.t.Helper()
	before := s.keysUnder(DefaultPrefix)
	_, err := s.Restore(s.t.Context(), r)
	require.Equal(s.t, reason, ring.ReasonOf(err), "%v", err)
	assert.Equal(s.t, before, s.keysUnder(DefaultPrefix))
}

func digests(rings []*ring.Ring) map[string]string {
	all := map[string]string{}
	for _, r := range rings {
		all[r.Name()] = r.Stamp().Digest
	}
	return all
}

func TestAForcedRestoreReplacesALiveStore(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	s, other := open(t, on(etcd)), open(t, on(etcd))
	other.must(put("cache", "a"))
	saved := s.backedUp()
	lost := ring.StampOf(other.must(put("cache", "b")).GetStamp())
	other.must(put("later", "a"))

	s.refusesToRestore(saved, pb.Reason_REASON_NEEDS_FORCE)
	dry := saved.forced()
	dry.DryRun = true
	assert.InDelta(t, 0.5, s.restore(dry).GetRestored()[0].GetMoved(), 0.01)
	assert.Equal(t, lost, s.latest("cache").Stamp())

	response := s.restore(saved.forced())
	assert.Equal(t, "later", response.GetDropped()[0].GetName())
	stamp := s.stateOf("cache").stamp()
	assert.Greater(t, stamp.Epoch, lost.Epoch+lost.Version)
	assert.Equal(t, lost.Version+1, stamp.Version)
	want := map[string]string{"cache": saved.Rings["cache"].Stamp().Digest}
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Equal(t, want, digests(other.Rings())) }, patience, tick)
	assert.Len(t, s.keysUnder(s.keys.ring("cache")), 2, "one snapshot and one commit")

	other.must(put("cache", "c"))
	other.must(put("later", "c"))
	history, err := s.History(t.Context(), "cache", 0, 10)
	require.NoError(t, err)
	require.Len(t, history.GetCommits(), 2)
	assert.Contains(t, history.GetCommits()[1].GetRequests()[0].GetSummary(), "restore version 1 from the backup of 2")
	assert.EqualValues(t, 2, s.meta.Load().GetRingCount())
}

func TestARestoreMendsADamagedRing(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	s := open(t, on(etcd))
	s.must(put("cache", "a"))
	saved := s.backedUp()
	_, err := etcd.Client().Put(t.Context(), s.keys.head("cache"), "damaged")
	require.NoError(t, err)

	s = open(t, on(etcd))
	_, _, err = s.Backup(t.Context())
	require.ErrorContains(t, err, "damaged")
	s.refusesToRestore(saved, pb.Reason_REASON_NEEDS_FORCE)
	s.restore(saved.forced())
	assert.Equal(t, []string{"a"}, ids(open(t, on(etcd)).latest("cache")))
}

func TestTheMostRingsAreSwappedAtOneRevision(t *testing.T) {
	if testing.Short() {
		t.Skip("it restores 2,000 rings")
	}
	t.Parallel()
	source := open(t, Config{DataDir: t.TempDir()})
	many := func(letter string) Restoration {
		r := Restoration{Header: source.backedUp().Header, Rings: map[string]*ring.Ring{}, Force: true, By: &pb.CommitRequest{Author: strings.Repeat("x", 253)}}
		for i := range defaultLimits.rings {
			name := fmt.Sprintf("%s%062d", letter, i)
			draft := ring.NewDraft(name, nil)
			require.NoError(t, put(name, "a").Edit(draft))
			r.Rings[name] = draft.Build(ring.Stamp{StoreID: source.ID(), Epoch: 1, Version: 1})
		}
		return r
	}
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	s := open(t, on(etcd))
	s.restore(many("a"))
	assert.Len(t, s.restore(many("b")).GetDropped(), defaultLimits.rings)
	assert.Len(t, s.backedUp().Rings, defaultLimits.rings)

	heads, err := etcd.Client().Get(t.Context(), s.keys.heads(), clientv3.WithPrefix(), clientv3.WithKeysOnly())
	require.NoError(t, err)
	require.Len(t, heads.Kvs, 2*defaultLimits.rings)
	for _, head := range heads.Kvs {
		require.Equal(t, heads.Kvs[0].ModRevision, head.ModRevision)
	}
	s.refuses(put("more", "a"), pb.Reason_REASON_LIMIT_REACHED)
}

func TestARestoreThatDiesHalfwayLeavesNoTraceAfterTheNext(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	s := open(t, on(etcd))
	s.must(put("gone", "a"))
	s.must(put("cache", "a"))
	saved := s.backedUp().forced()
	etcd.Wipe()
	s = open(t, on(etcd))
	s.must(put("cache", "b"))

	stored, err := s.readContents(t.Context())
	require.NoError(t, err)
	w, err := s.prepareSwap(s.planRestore(saved, stored, 0))
	require.NoError(t, err)
	require.NoError(t, s.stage(t.Context(), nil, w))

	s = open(t, on(etcd))
	require.Len(t, s.Rings(), 1)
	s.must(put("cache", "c"))
	assert.Equal(t, []string{"b", "c"}, ids(open(t, on(etcd)).latest("cache")))
	s.restore(saved)
	assert.Equal(t, saved.Header.GetStoreId(), s.ID())
	assert.Equal(t, []string{"a"}, ids(open(t, on(etcd)).latest("cache")))
	assert.Len(t, s.keysUnder(DefaultPrefix+"rings/"), 4, "a snapshot and a commit for each ring")
	assert.Empty(t, s.keysUnder(s.keys.staged()))
}

func TestAWriteDuringARestoreStopsItsSwap(t *testing.T) {
	t.Parallel()
	s := open(t, Config{DataDir: t.TempDir()})
	s.must(put("cache", "a"))
	saved := s.backedUp()
	s.must(drop("cache", "a"))
	stored, err := s.readRestorable(t.Context(), saved)
	require.NoError(t, err)
	lock, err := s.lockForRestore(t.Context(), nil)
	defer lock.release()
	require.NoError(t, err)

	s.must(put("cache", "b"))
	require.ErrorIs(t, s.landRestore(t.Context(), s.planRestore(saved, stored, 0), lock), errConflict)
	assert.Equal(t, []string{"b"}, ids(s.latest("cache")))
}

func TestBusyWritersNeitherStarveARestoreNorLoseLaterChanges(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	stores := []opened{open(t, on(etcd)), open(t, on(etcd))}
	stores[0].must(put("cache", "a"))
	saved := stores[0].backedUp().forced()

	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	var committed sync.Map
	for w, s := range stores {
		writers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				id := fmt.Sprint(w, "-", i)
				if result, err := s.Update(t.Context(), put("cache", id)); assert.NoError(t, err) {
					committed.Store(id, result.GetStamp().GetVersion())
				}
			}
		})
	}
	passes := func(version uint64) {
		require.Eventually(t, func() bool { return stores[0].stateOf("cache").stamp().Version > version+5 }, patience, tick)
	}
	var restoredAt uint64
	for _, s := range stores {
		passes(restoredAt)
		restoredAt = s.restore(saved).GetRestored()[0].GetStamp().GetVersion()
	}
	passes(restoredAt)
	stop()
	writers.Wait()
	want := []string{"a"}
	for id, version := range committed.Range {
		if version.(uint64) > restoredAt {
			want = append(want, id.(string))
		}
	}
	assert.ElementsMatch(t, want, ids(open(t, on(etcd)).latest("cache")))
}

func TestARestoreNeverCutsAPrimarysLeaseShort(t *testing.T) {
	t.Parallel()
	s := open(t, Config{DataDir: t.TempDir()})
	edit := func(edit func(*ring.Draft) error) { s.must(Change{Ring: "db", Alone: true, Edit: edit}) }
	lacking := s.backedUp().forced()
	edit(func(d *ring.Draft) error { return d.Create(&pb.Settings{Shards: new(uint32(8))}) })
	plain := s.backedUp().forced()
	edit(func(d *ring.Draft) error { return d.Update(&pb.Settings{Handoff: new(true)}, false) })
	saved := s.backedUp().forced()
	edit(func(d *ring.Draft) error {
		return d.Register(&pb.RegisterMemberRequest{Member: &pb.MemberRef{Id: "a", Incarnation: &pb.Incarnation{Process: 1, Number: 1}}, Ready: true})
	})

	s.refusesToRestore(lacking, pb.Reason_REASON_NOT_YET)
	s.refusesToRestore(plain, pb.Reason_REASON_NOT_YET)
	assert.True(t, s.restore(saved).GetRestored()[0].GetFrozen())
	assert.True(t, s.latest("db").Handoff().FrozenAt.After(time.Now().Add(-pollInterval)), "leases were renewed until the swap")

	// The member is out of the ring, but its lease runs on.
	s.refusesToRestore(lacking, pb.Reason_REASON_NOT_YET)
	s.refusesToRestore(plain, pb.Reason_REASON_NOT_YET)
}
