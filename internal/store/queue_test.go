package store

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/etcdtest"
	"github.com/ringward/ringward/internal/store/storepb"
)

func TestLanesHaveTheirOwnRoomAndTakeTurns(t *testing.T) {
	t.Parallel()
	var qs queues
	offer := func(name string, l lane, exists bool) error {
		change := Change{Ring: name, Options: &pb.ChangeOptions{}, ByMember: l == memberLane}
		if l == leaderLane {
			change.Term = Term{key: "leader"}
		}
		_, err := qs.add(&request{Change: change, ctx: t.Context()}, exists)
		return err
	}
	fill := func(name string, l lane) {
		for range rooms[l].perRing {
			require.NoError(t, offer(name, l, true))
		}
		assert.Equal(t, pb.Reason_REASON_OVERLOADED, ring.ReasonOf(offer(name, l, true)))
	}
	fill("a", operatorLane)
	fill("a", memberLane)
	require.NoError(t, offer("a", leaderLane, true))
	fill("b", memberLane)
	for _, name := range []string{"b", "c", "d"} {
		fill(name, operatorLane)
	}
	require.ErrorContains(t, offer("new", operatorLane, false), "limit of 4096 queued operators' changes")
	require.NoError(t, offer("quiet", operatorLane, true))
	require.Error(t, offer("quiet", operatorLane, true))

	for _, want := range []lane{leaderLane, memberLane, operatorLane, memberLane, operatorLane} {
		assert.Equal(t, want, qs.nextBatch("a")[0].lane())
	}
	for name := range qs.byRing {
		for qs.nextBatch(name) != nil {
			require.Contains(t, qs.byRing, name)
		}
	}
	assert.Empty(t, qs.byRing)
	assert.Zero(t, qs.waiting)
}

func TestSlowDryRunsHoldUpOnlyDryRuns(t *testing.T) {
	t.Parallel()
	s := open(t, Config{DataDir: t.TempDir()})
	dryRun := func(change Change) error {
		change.Options = &pb.ChangeOptions{DryRun: true}
		_, err := s.Update(t.Context(), change)
		return err
	}
	var callers sync.WaitGroup
	entered, release := make(chan struct{}), make(chan struct{})
	for i := range maxDryRuns {
		name := fmt.Sprint("slow-", i)
		s.must(put(name, "a"))
		block := sync.OnceFunc(func() { entered <- struct{}{}; <-release })
		callers.Go(func() {
			assert.NoError(t, dryRun(Change{Ring: name, Edit: func(*ring.Draft) error { block(); return nil }}))
		})
		<-entered
	}
	assert.Equal(t, pb.Reason_REASON_OVERLOADED, ring.ReasonOf(dryRun(put("other", "a"))))
	s.must(put("other", "a"))
	assert.Equal(t, []string{"a"}, ids(s.latest("slow-0")))
	close(release)
	callers.Wait()
	require.NoError(t, dryRun(put("other", "b")))
}

type countingKV struct {
	clientv3.KV
	txns atomic.Int64
}

func (c *countingKV) Txn(ctx context.Context) clientv3.Txn {
	c.txns.Add(1)
	return c.KV.Txn(ctx)
}

func TestSharedReadsAreFewAndSeeEveryEarlierCommit(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	writer, reader := open(t, on(etcd)), lagging(t, on(etcd))
	// It does not poll, so on a slow machine it would turn stale.
	reader.confirmed.advance(time.Now().Add(time.Hour))
	counted := &countingKV{KV: reader.etcd.KV}
	reader.etcd.KV = counted
	committed := atomic.Uint64{}
	committed.Store(writer.must(put("cache", "first")).GetStamp().GetVersion())

	const callers, rounds = 200, 5
	var all sync.WaitGroup
	all.Go(func() {
		for i := range 30 {
			committed.Store(writer.must(put("cache", fmt.Sprint(i))).GetStamp().GetVersion())
		}
	})
	for i := range callers {
		all.Go(func() {
			for range rounds {
				before := committed.Load()
				if r, _, err := reader.Read(t.Context(), "cache", &pb.ReadOptions{Linearizable: true}); assert.NoError(t, err) {
					assert.GreaterOrEqual(t, r.Stamp().Version, before)
				}
				_, _, err := reader.Read(t.Context(), fmt.Sprint("missing-", i), nil)
				assert.Equal(t, pb.Reason_REASON_RING_NOT_FOUND, ring.ReasonOf(err))
			}
		})
	}
	all.Wait()
	assert.Less(t, counted.txns.Load(), int64(callers*rounds), "of twice as many reads")
}

func TestChurnLeavesTheStoredBytesFlat(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	s := open(t, on(etcd, func(l *limits) { l.historyVersions, l.segmentVersions, l.spentBytes = 20, 5, 512 }))
	s.must(put("cache", "first"))
	var peaks [2]int
	for i := range 160 {
		id := fmt.Sprint(1000 + i)
		s.must(put("cache", id).withID("add " + id))
		s.must(drop("cache", id).withID("drop " + id))
		stored, err := etcd.Client().Get(t.Context(), "", clientv3.WithPrefix())
		require.NoError(t, err)
		bytes := 0
		for _, kv := range stored.Kvs {
			bytes += len(kv.Key) + len(kv.Value)
		}
		peaks[i/80] = max(peaks[i/80], bytes)
	}
	assert.InEpsilon(t, peaks[0], peaks[1], 0.1)
	ledger := &s.find("cache").ledger
	assert.LessOrEqual(t, len(ledger.receipts), 20+2*5)
	assert.LessOrEqual(t, len(ledger.spent), 512/8)
}

func TestSpentIDsAreWrittenByThePage(t *testing.T) {
	t.Parallel()
	const maxBytes, trims, idsEach = 64 << 10, 400, 30
	etcd := etcdtest.Start(t, etcdtest.NoSync).Client()
	read := func() []*mvccpb.KeyValue {
		stored, err := etcd.Get(t.Context(), "spent/", clientv3.WithPrefix())
		require.NoError(t, err)
		return stored.Kvs
	}
	for i := range trims {
		commit := &storepb.Commit{Time: timestamppb.New(time.Unix(int64(1+i), 0))}
		for j := range idsEach {
			commit.Evicted = append(commit.Evicted, uint64(i*idsEach+j))
		}
		ops, size, err := spendPaged(read(), series("spent/").at(uint64(i)), []*storepb.Commit{commit}, maxBytes)
		require.NoError(t, err)
		require.LessOrEqual(t, size, maxBytes)
		require.Less(t, len(ops[len(ops)-1].ValueBytes()), 2*maxBytes/spentPages)
		_, err = etcd.Txn(t.Context()).Then(ops...).Commit()
		require.NoError(t, err)
	}
	pages, err := decodeAll[storepb.Spent](read())
	require.NoError(t, err)
	l := newLedger(0, pages)
	assert.InEpsilon(t, maxBytes/8, len(l.spent), 0.1)
	for id := range uint64(trims * idsEach) {
		require.Equal(t, int64(1+id/idsEach) > l.forgottenUntil.Unix(), l.evicted(id), "id %d is either kept or known to be forgotten", id)
	}
}
