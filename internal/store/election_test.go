package store

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

type candidate struct {
	opened
	roster   atomic.Pointer[Roster]
	withdraw func()
}

func campaign(t *testing.T, endpoint, address string) *candidate {
	t.Helper()
	c := &candidate{opened: open(t, Config{Endpoints: []string{endpoint}})}
	c.roster.Store(&Roster{})
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { c.Campaign(ctx, &pb.Coordinator{Address: address}, func(r Roster) { c.roster.Store(&r) }) })
	c.withdraw = func() { cancel(); running.Wait() }
	t.Cleanup(c.withdraw)
	require.Eventually(t, func() bool {
		listed := c.roster.Load().Coordinators
		return len(listed) > 0 && listed[len(listed)-1].GetSelf()
	}, patience, tick)
	return c
}

func (c *candidate) leads() bool { return c.roster.Load().Term != Term{} }

func TestHurriedRostersComeSoonerButNotWithoutRest(t *testing.T) {
	t.Parallel()
	s := open(t, Config{DataDir: t.TempDir()})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var read []time.Time
	start := time.Now()
	s.Campaign(ctx, &pb.Coordinator{}, func(r Roster) {
		s.HurryRoster()
		if read = append(read, r.AsOf); len(read) > 3 && r.AsOf.Sub(read[len(read)-3]) < RosterInterval {
			cancel()
		}
	})
	require.ErrorIs(t, ctx.Err(), context.Canceled)
	assert.GreaterOrEqual(t, read[len(read)-1].Sub(start), time.Duration(len(read)-1)*hurriedInterval)
}

func TestADeposedLeadersWritesCannotLand(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t)
	link := nettest.NewProxy(t, etcd.Endpoint)
	first, second := campaign(t, link.Addr, "first"), campaign(t, etcd.Endpoint, "second")
	require.True(t, first.leads())
	require.False(t, second.leads())
	asLeader := func(id string, term Term) Change {
		change := put("cache", id)
		change.Term = term
		return change
	}
	oldTerm := first.roster.Load().Term
	first.must(asLeader("in time", oldTerm))

	link.Retarget("")
	require.Eventually(t, second.leads, patience, tick)
	link.Retarget(etcd.Endpoint)
	require.Eventually(t, func() bool { return !first.leads() && len(second.roster.Load().Coordinators) == 2 }, patience, tick)
	first.must(put("cache", "as anybody"))

	// Nothing tells this change that its term is over, so it tries until its time is up.
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := first.Update(ctx, asLeader("too late", oldTerm))
	require.Error(t, err)
	second.must(asLeader("successor", second.roster.Load().Term))
	assert.Equal(t, []string{"in time", "as anybody", "successor"}, ids(second.latest("cache")))

	second.withdraw()
	require.Eventually(t, first.leads, patience, tick)
	assert.NotEqual(t, oldTerm, first.roster.Load().Term)
}
