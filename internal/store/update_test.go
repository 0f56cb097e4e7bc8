package store

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

func TestQueuedChangesShareACommitAndFailOneByOne(t *testing.T) {
	t.Parallel()
	s := open(t, Config{DataDir: t.TempDir()})
	s.must(put("cache", "a"))
	entered, release := make(chan struct{}), make(chan struct{})
	block := sync.OnceFunc(func() { close(entered); <-release })
	var callers sync.WaitGroup
	callers.Go(func() {
		_, err := s.Update(t.Context(), Change{Ring: "cache", Edit: func(*ring.Draft) error { block(); return nil }})
		assert.NoError(t, err)
	})
	<-entered
	s.must(put("other", "a")) // a busy ring holds up no other

	expecting := put("cache", "e")
	expecting.Options = &pb.ChangeOptions{ExpectedVersion: new(uint64(1))}
	changes := []Change{put("cache", "b").withID("b"), drop("cache", "nobody"), put("cache", "a"), put("cache", "c"), put("cache", "b").withID("b"), expecting}
	outcomes := make([]outcome, len(changes))
	for i, change := range changes {
		callers.Go(func() { outcomes[i].result, outcomes[i].err = s.Update(t.Context(), change) })
		require.Eventually(t, func() bool {
			s.queues.mu.Lock()
			defer s.queues.mu.Unlock()
			return s.queues.waiting[operatorLane] == i+1
		}, patience, tick)
	}
	close(release)
	callers.Wait()

	assert.Equal(t, uint32(2), outcomes[0].result.GetRequestCount())
	assert.InDelta(t, 2.0/3, outcomes[0].result.GetPlan().GetMoved(), 0.01)
	assert.Len(t, outcomes[0].result.GetPlan().GetShares(), 3)
	assert.Equal(t, pb.Reason_REASON_NODE_NOT_FOUND, ring.ReasonOf(outcomes[1].err))
	assert.False(t, outcomes[2].result.GetChanged())
	assert.True(t, outcomes[3].result.GetChanged())
	assert.True(t, outcomes[4].result.GetReplayed())
	assert.Equal(t, pb.Reason_REASON_VERSION_MISMATCH, ring.ReasonOf(outcomes[5].err))
	assert.Equal(t, uint64(2), s.latest("cache").Stamp().Version)
	assert.Equal(t, []string{"a", "b", "c"}, ids(s.latest("cache")))
}

// lagging opens a store that hears of nothing unless it asks.
func lagging(t *testing.T, config Config) opened {
	t.Helper()
	s := open(t, config)
	s.cancel()
	s.work.Wait()
	s.ctx = t.Context()
	return s
}

func TestNoOpsAndRefusalsAreDecidedOnTheHead(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t)
	ahead := open(t, on(etcd))
	ahead.must(put("cache", "a"))
	behind := lagging(t, on(etcd))

	ahead.must(drop("cache", "a"))
	assert.True(t, behind.must(put("cache", "a")).GetChanged(), "its memory still had a")
	ahead.must(put("cache", "b"))
	assert.True(t, behind.must(drop("cache", "b")).GetChanged(), "its memory had no b")

	version := ahead.must(put("cache", "c")).GetStamp().GetVersion()
	r, _, err := behind.Read(t.Context(), "cache", nil)
	require.NoError(t, err)
	assert.Equal(t, version-1, r.Stamp().Version)
	r, _, err = behind.Read(t.Context(), "cache", &pb.ReadOptions{MinVersion: version})
	require.NoError(t, err)
	assert.Equal(t, version, r.Stamp().Version)
	_, _, err = behind.Read(t.Context(), "cache", &pb.ReadOptions{MinVersion: version + 1})
	assert.Equal(t, pb.Reason_REASON_VERSION_MISMATCH, ring.ReasonOf(err))

	ahead.must(put("young", "a"))
	_, _, err = behind.Read(t.Context(), "young", nil)
	assert.NoError(t, err, "a ring is not called missing on memory's word")
}

func TestASlowChangeIsNotStarvedByABusyCoordinator(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t)
	busy, slow := open(t, on(etcd)), open(t, on(etcd))
	busy.must(put("cache", "first"))
	var commits atomic.Int64
	var done atomic.Bool
	var flood sync.WaitGroup
	flood.Go(func() {
		for !done.Load() {
			for _, change := range []Change{put("cache", "flicker"), drop("cache", "flicker")} {
				commits.Add(1)
				if _, err := busy.Update(t.Context(), change); err != nil {
					t.Error(err)
				}
			}
		}
	})
	// The edit outlasts two of the rival's commits, unless the rival has to wait.
	change := put("cache", "slow")
	edit := change.Edit
	change.Edit = func(d *ring.Draft) error {
		for target := commits.Load() + 2; commits.Load() < target && len(slow.keysUnder(slow.keys.turn("cache"))) == 0; {
			time.Sleep(tick)
		}
		return edit(d)
	}
	slow.must(change)
	done.Store(true)
	flood.Wait()
	assert.Equal(t, []string{"first", "slow"}, ids(busy.latest("cache")))
}

func TestAPanicFailsOnlyItsChange(t *testing.T) {
	t.Parallel()
	s := open(t, Config{DataDir: t.TempDir()})
	_, err := s.try(Change{Ring: "cache", Edit: func(*ring.Draft) error { panic("oops") }})
	require.ErrorContains(t, err, "oops")
	s.must(put("cache", "a"))
}

func TestRingsMadeAtOnceDoNotWriteOverAndOver(t *testing.T) {
	const rings = 64
	var conflicts atomic.Int64
	s := open(t, Config{DataDir: t.TempDir(), OnAttempt: func(a Attempt) {
		if a.Outcome == Conflicted {
			conflicts.Add(1)
		}
	}})
	var callers sync.WaitGroup
	for i := range rings {
		callers.Go(func() {
			_, err := s.Update(t.Context(), put(fmt.Sprint("ring-", i), "a"))
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.EqualValues(t, 1+rings, s.meta.Load().GetRingCount())
	// A poll that a commit overtakes may still leave an old count in memory.
	assert.Less(t, conflicts.Load(), int64(2*rings))
}

func TestTheRingLimitHoldsAcrossCoordinators(t *testing.T) {
	t.Parallel()
	config := on(etcdtest.Start(t), func(l *limits) { l.rings = 5 })
	stores := []opened{open(t, config), open(t, config)}
	var created atomic.Int64
	var callers sync.WaitGroup
	for i := range 12 {
		callers.Go(func() {
			if _, err := stores[i%2].Update(t.Context(), put(numbered(i), "a")); err == nil {
				created.Add(1)
			} else {
				assert.ErrorContains(t, err, "limit of 5 rings")
			}
		})
	}
	callers.Wait()
	assert.Equal(t, int64(5), created.Load())
	require.NoError(t, stores[0].SyncAll(t.Context()))
	stores[1].must(deleteRing(stores[0].Rings()[0].Name()))
	stores[0].must(put("another", "a"))
}
