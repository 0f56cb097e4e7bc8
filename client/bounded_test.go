package client_test

import (
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

func TestBoundHoldsUnderConcurrency(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	apply(t, c, "", &pb.Settings{}, 10)
	r := watch(t, c, "")
	loads, err := r.BoundLoads(1.25)
	require.NoError(t, err)
	calls := make([]client.Call, 800)
	var callers sync.WaitGroup
	for i := range calls {
		callers.Go(func() { calls[i], _ = loads.Acquire("popular") })
	}
	callers.Wait()
	taken := map[*client.Node]int{}
	for _, call := range calls {
		taken[call.Node]++
		callers.Go(call.Release)
		callers.Go(call.Release)
	}
	callers.Wait()
	for _, count := range taken {
		assert.LessOrEqual(t, count, 100)
	}
	owner, _ := r.Lookup("popular")
	assert.Equal(t, 100, taken[owner])
	call, _ := loads.Acquire("popular")
	assert.Same(t, owner, call.Node)
}

func TestBoundedLoadsRefusals(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	r := watch(t, c, "")
	for _, factor := range []float64{1, 0, -2, math.NaN(), math.Inf(1)} {
		_, err := r.BoundLoads(factor)
		require.ErrorContains(t, err, "above 1")
	}
	loads, err := r.BoundLoads(2)
	require.NoError(t, err)
	call, err := loads.Acquire("k")
	require.ErrorIs(t, err, client.ErrEmptyRing)
	call.Release()

	require.NoError(t, r.WaitForVersion(bounded(t), apply(t, c, "", &pb.Settings{Handoff: new(true)}, 0).GetVersion()))
	_, err = loads.Acquire("k")
	require.ErrorIs(t, err, client.ErrHandoff)
	_, err = r.BoundLoads(2)
	require.ErrorIs(t, err, client.ErrHandoff)
}
