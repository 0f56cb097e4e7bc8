package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

func (c Change) forced() Change {
	c.Options = &pb.ChangeOptions{Force: true}
	return c
}

func (s opened) awaitHeld(id string, rings int) {
	s.t.Helper()
	require.Eventually(s.t, func() bool { return s.SyncAll(s.t.Context()) == nil && s.HeldID() == id && len(s.Rings()) == rings }, patience, tick)
	assert.Empty(s.t, s.Lost())
}

func (c *candidate) awaitListedAsHolder(id string) {
	c.t.Helper()
	require.Eventually(c.t, func() bool {
		listed, _, err := c.readCandidates(c.t.Context(), pollTimeout)
		return err == nil && len(listed) == 1 && listed[0].GetStoreId() == id
	}, patience, tick)
}

func TestACoordinatorStartedAfterAWipeLearnsOfItFromTheOthers(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	holder := campaign(t, etcd.Endpoint, "holder")
	holder.must(put("cache", "a"))
	holder.must(put("other", "a"))
	stranger := open(t, Config{DataDir: t.TempDir()}).backedUp()
	old := holder.ID()
	etcd.Wipe()
	holder.awaitListedAsHolder(old)

	late := open(t, on(etcd))
	assert.Equal(t, []string{old}, late.Lost())
	late.refuses(put("cache", "b"), pb.Reason_REASON_NEEDS_FORCE)
	late.refuses(drop("cache", "a"), pb.Reason_REASON_WRONG_STORE)
	late.refusesToRestore(stranger, pb.Reason_REASON_NEEDS_FORCE)
	_, _, err := late.Backup(t.Context())
	require.ErrorContains(t, err, "--from-memory")

	assert.Contains(t, late.must(put("cache", "b").forced()).GetPlan().GetWarnings(), wipeWarning)
	holder.awaitHeld(late.ID(), 1)
	assert.Equal(t, []string{"b"}, ids(holder.latest("cache")))
}

func TestAnOlderBackupDisplacesNoLastCopyUnlessForced(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	holder := campaign(t, etcd.Endpoint, "holder")
	holder.must(put("cache", "a"))
	lacksRing := holder.backedUp()
	holder.must(put("other", "a"))
	lacksVersion := holder.backedUp()
	holder.must(put("cache", "b"))
	current := holder.backedUp()
	etcd.Wipe()
	holder.awaitListedAsHolder(current.Header.GetStoreId())
	late := open(t, on(etcd))

	delete(lacksRing.Rings, "cache")
	for _, s := range []opened{holder.opened, late} {
		s.refusesToRestore(lacksRing, pb.Reason_REASON_NEEDS_FORCE)
		s.refusesToRestore(lacksVersion, pb.Reason_REASON_NEEDS_FORCE)
	}
	late.refusesToRestore(current, pb.Reason_REASON_NEEDS_FORCE)
	current.DryRun = true
	holder.restore(current)
	current.DryRun, current.Header.FromMemory = false, true
	late.restore(current)
	assert.Equal(t, []string{"a", "b"}, ids(late.latest("cache")))
}

func TestAStoreBegunUnawareDisplacesNoRings(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	link := nettest.NewProxy(t, etcd.Endpoint)
	holder := campaign(t, link.Addr, "holder")
	holder.must(put("cache", "a"))
	holder.must(put("other", "a"))
	old, before := holder.ID(), digests(holder.Rings())
	link.Retarget("")
	etcd.Wipe()
	unaware := campaign(t, etcd.Endpoint, "unaware")
	unaware.must(put("cache", "b"))
	link.Retarget(etcd.Endpoint)

	for _, change := range []Change{put("cache", "c"), put("new", "c"), put("new", "c").forced()} {
		holder.refuses(change, pb.Reason_REASON_WRONG_STORE)
	}
	require.ErrorContains(t, holder.SyncAll(t.Context()), "--from-memory")
	_, _, err := holder.Backup(t.Context())
	require.ErrorContains(t, err, "--from-memory")
	assert.Equal(t, before, digests(holder.Rings()))
	require.Eventually(t, func() bool { return len(unaware.Lost()) == 1 }, patience, tick)
	unaware.must(put("cache", "d"))

	header, rings, err := holder.BackupMemory()
	require.NoError(t, err)
	rescued := Restoration{Header: header, Rings: map[string]*ring.Ring{"cache": rings[0], "other": rings[1]}}
	_, err = holder.Restore(t.Context(), rescued)
	require.Equal(t, pb.Reason_REASON_NEEDS_FORCE, ring.ReasonOf(err))
	holder.restore(rescued.forced())
	for _, c := range []*candidate{holder, unaware} {
		c.awaitHeld(old, 2)
		assert.Equal(t, before, digests(c.Rings()))
	}
}

func TestACoordinatorFollowsReplacementsThatItMissed(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	link := nettest.NewProxy(t, etcd.Endpoint)
	s, away := open(t, on(etcd)), open(t, Config{Endpoints: []string{link.Addr}})
	away.await(s.must(put("cache", "a")))
	link.Retarget("")
	for range 2 {
		s.restore(open(t, Config{DataDir: t.TempDir()}).backedUp().forced())
	}
	link.Retarget(etcd.Endpoint)
	away.awaitHeld(s.ID(), 1)
}

func TestARestoreAllowsForLeasesThatAHolderStillRenews(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	holder := campaign(t, etcd.Endpoint, "holder")
	holder.must(Change{Ring: "db", Edit: func(d *ring.Draft) error { return d.Create(&pb.Settings{Shards: new(uint32(8)), Handoff: new(true)}) }})
	saved := holder.backedUp()
	etcd.Wipe()
	holder.awaitListedAsHolder(saved.Header.GetStoreId())
	late := open(t, on(etcd))
	began := time.Now()
	late.restore(saved.forced())
	assert.True(t, late.latest("db").Handoff().FrozenAt.After(began.Add(staleAfter)))
}
