package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

func TestAFollowerHearsEachVersionAsDeltas(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t)
	writer := open(t, on(etcd))
	writer.must(put("cache", "first"))
	var heard *ring.Ring
	config := on(etcd)
	config.OnChange = func(_ string, r *ring.Ring, deltas []*pb.Delta) {
		if heard != nil {
			applied, err := heard.Apply(deltas...)
			if assert.NoError(t, err) {
				assert.Equal(t, r.Stamp(), applied.Stamp())
			}
		}
		heard = r
	}
	follower := open(t, config)
	for i := range 20 {
		if result := writer.must(put("cache", numbered(i))); i%4 == 3 {
			follower.await(result)
		}
	}
	assert.Equal(t, 21, heard.Len())
}

func TestACutOffCoordinatorGoesStaleThenCatchesUpPastACompaction(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t)
	link := nettest.NewProxy(t, etcd.Endpoint)
	writer, cutOff := open(t, on(etcd)), open(t, Config{Endpoints: []string{link.Addr}})
	cutOff.await(writer.must(put("cache", "a")))
	assert.False(t, cutOff.RingAge("cache").Stale())

	link.Silence()
	missed := writer.must(put("cache", "b"))
	etcd.Compact()
	_, err := cutOff.Update(t.Context(), put("cache", "a"))
	assert.Equal(t, pb.Reason_REASON_UNAVAILABLE, ring.ReasonOf(err), "even a no-op is refused")
	require.Eventually(t, func() bool { return cutOff.RingAge("cache").Stale() }, patience, tick)
	require.Eventually(t, func() bool { return cutOff.Age().Stale() }, patience, tick)
	_, err = cutOff.Update(t.Context(), put("cache", "c"))
	assert.Equal(t, pb.Reason_REASON_STORE_LOST, ring.ReasonOf(err))
	r, age, err := cutOff.Read(t.Context(), "cache", nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, ids(r))
	assert.True(t, age.Stale())

	link.Reset()
	cutOff.await(missed)
	assert.False(t, cutOff.RingAge("cache").Stale())
}

func TestARestoreRaisesTheEpoch(t *testing.T) {
	t.Parallel()
	// The restored history may end behind, beside or beyond what memory holds.
	for _, rewritten := range []int{0, 2, 4} {
		t.Run(numbered(rewritten), func(t *testing.T) {
			t.Parallel()
			etcd := etcdtest.Start(t)
			link := nettest.NewProxy(t, etcd.Endpoint)
			s := open(t, Config{Endpoints: []string{link.Addr}})
			s.must(put("cache", "kept"))
			backup := etcd.Backup()
			s.must(put("cache", "lost1"))
			s.must(put("cache", "lost2"))
			s.must(put("young", "lost"))
			before := s.latest("cache").Stamp()

			link.Retarget("")
			etcd.Restore(backup)
			unaware, want := open(t, on(etcd)), []string{"kept"}
			for i := range rewritten {
				unaware.must(put("cache", numbered(i)))
				want = append(want, numbered(i))
			}
			link.Retarget(etcd.Endpoint)

			require.Eventually(t, func() bool { return s.stateOf("cache").stamp().Epoch > before.Epoch && len(s.Rings()) == 1 }, patience, tick)
			assert.Equal(t, want, ids(s.latest("cache")))
			assert.Equal(t, s.latest("cache").Stamp(), unaware.latest("cache").Stamp())
			s.await(unaware.must(put("cache", "later")))
		})
	}
}

func TestOnlyAPlausibleEpochOfAClientIsPassed(t *testing.T) {
	t.Parallel()
	s := open(t, Config{DataDir: t.TempDir()})
	stored := s.latest("default").Stamp()
	seen := stored
	seen.Epoch *= 2
	require.NoError(t, s.Sync(t.Context(), "default", seen))
	assert.Equal(t, stored, s.latest("default").Stamp())
	seen.Epoch = stored.Epoch + 1
	require.NoError(t, s.Sync(t.Context(), "default", seen))
	assert.Greater(t, s.latest("default").Stamp().Epoch, seen.Epoch)
}

func TestAWipedStoreKeepsItsLastRingsUntilAnOperatorActs(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t)
	s := open(t, on(etcd))
	s.must(put("cache", "a"))
	s.must(put("other", "a"))
	oldID := s.ID()
	etcd.Wipe()
	require.Eventually(t, func() bool { return ring.ReasonOf(s.SyncAll(t.Context())) == pb.Reason_REASON_WRONG_STORE }, patience, tick)
	assert.Len(t, s.Rings(), 2)
	assert.Empty(t, s.keysUnder(DefaultPrefix))

	s.refuses(drop("cache", "a"), pb.Reason_REASON_WRONG_STORE)
	anew := put("cache", "b")
	s.refuses(anew, pb.Reason_REASON_NEEDS_FORCE)
	assert.Empty(t, s.keysUnder(DefaultPrefix))
	anew.Options = &pb.ChangeOptions{Force: true}
	assert.Contains(t, s.must(anew).GetPlan().GetWarnings(), wipeWarning)
	assert.NotEqual(t, oldID, s.ID())
	assert.Equal(t, []string{"b"}, ids(s.latest("cache")))
	require.Eventually(t, func() bool { return len(s.Rings()) == 1 }, patience, tick)
}
