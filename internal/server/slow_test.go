package server_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/server"
	"github.com/ringward/ringward/internal/store"
)

func TestASlowAllocationHoldsUpNoLookupRenewalOrOtherRing(t *testing.T) {
	t.Parallel()
	var rings *store.Store
	c := coordinatortest.Start(t, store.Config{DataDir: t.TempDir()}, func(s *server.Server) { rings = s.Store() })
	member := &pb.MemberRef{Id: "m", Incarnation: &pb.Incarnation{Process: 7, Number: 1}}
	_, err := c.API.RegisterMember(t.Context(), &pb.RegisterMemberRequest{Member: member, Ready: true})
	require.NoError(t, err)
	require.Eventually(t, func() bool { return renew(t, c, member) == nil }, patience, tick)

	// The allocation stalls once it has its place among the others.
	var slow sync.WaitGroup
	allocating, finish := make(chan struct{}), make(chan struct{})
	defer slow.Wait()
	defer close(finish)
	slow.Go(func() {
		_, err := rings.Update(t.Context(), store.Change{Ring: ring.DefaultName, Edit: func(d *ring.Draft) error {
			take := d.Throttle
			d.Throttle = func(effort int) error {
				err := take(effort)
				close(allocating) // only once: the other ring's creation is no reason to allocate again
				<-finish
				return err
			}
			return d.AddNode(&pb.Node{Id: "slow"})
		}})
		assert.NoError(t, err)
	})
	<-allocating

	for _, linearizable := range []bool{false, true} {
		request := byKey("user:42")
		request.Read = &pb.ReadOptions{Linearizable: linearizable}
		_, err := c.API.Lookup(t.Context(), request)
		require.NoError(t, err)
	}
	require.NoError(t, renew(t, c, member))
	other, err := c.API.ApplyRing(t.Context(), &pb.ApplyRingRequest{Ring: "other", Nodes: []*pb.Node{{Id: "a"}}})
	require.NoError(t, err)
	assert.True(t, other.GetResult().GetChanged())
	assert.Len(t, describe(t, c).GetNodes(), 1, "the slow change is still under way")
}
