package client_test

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

func TestChangesLeaveNoGapAndBlockNothing(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	r := watch(t, c, "")
	start := r.Snapshot()
	require.NoError(t, r.WaitForVersion(bounded(t), add(t, c, "a").GetVersion()))

	next, stop := iter.Pull(r.ChangesSince(bounded(t), start))
	defer stop()
	first, _ := next()
	assert.Same(t, start, first.Before)
	assert.Equal(t, []string{"a"}, ids(first.After.Nodes()))

	// The consumer is in the middle of its loop all this while.
	require.NoError(t, r.WaitForVersion(bounded(t), add(t, c, "b", "c", "d").GetVersion()))
	second, _ := next()
	assert.Same(t, first.After, second.Before)
	assert.Same(t, r.Snapshot(), second.After)

	require.NoError(t, r.Close())
	_, more := next()
	assert.False(t, more)
}

func TestWaitsEndWithTheirContextOrTheRing(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	r := watch(t, c, "")
	ctx, cancel := context.WithCancel(t.Context())
	changes := r.ChangesSince(ctx, r.Snapshot())
	add(t, c, "a")
	for range changes {
		cancel()
	}
	cancel()
	require.ErrorIs(t, r.WaitForVersion(ctx, 99), context.Canceled)
	require.NoError(t, r.WaitForVersion(ctx, 1))
	require.NoError(t, r.Close())
	require.ErrorIs(t, r.WaitForVersion(t.Context(), 99), client.ErrClosed)
}

func TestMovesAreExactlyWhatLookupsShow(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	for _, name := range []string{"balanced", "vnodes"} {
		apply(t, c, name, placements[name], 8)
		r := watch(t, c, name)
		before := r.Snapshot()
		// The newcomer may get the slot that the other left.
		_, err := c.RemoveNode(t.Context(), name, "node-2")
		require.NoError(t, err)
		result, err := c.AddNode(t.Context(), name, client.Node{ID: "new", Zone: "zone-2"})
		require.NoError(t, err)
		require.NoError(t, r.WaitForVersion(bounded(t), result.GetStamp().GetVersion()))
		after := r.Snapshot()

		moves := slices.Collect(client.Change{Before: before, After: after}.Moves())
		require.NotEmpty(t, moves)
		random := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			sample := moves[random.IntN(len(moves))]
			for _, position := range []uint64{random.Uint64(), sample.First - 1, sample.First, sample.Last, sample.Last + 1} {
				from, _ := before.AppendReplicasAt(nil, position)
				to, _ := after.AppendReplicasAt(nil, position)
				i := sort.Search(len(moves), func(i int) bool { return moves[i].Last >= position })
				if i < len(moves) && moves[i].First <= position {
					require.NotEqual(t, ids(from), ids(to))
					require.Equal(t, ids(from), ids(moves[i].From))
					require.Equal(t, ids(to), ids(moves[i].To))
				} else {
					require.Equal(t, ids(from), ids(to))
				}
			}
		}
	}
}

func TestMovesOfAFirstNodeAndOfANewAddress(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	r := watch(t, c, "")
	next, stop := iter.Pull(r.ChangesSince(bounded(t), r.Snapshot()))
	defer stop()

	add(t, c, "a")
	change, _ := next()
	moves := slices.Collect(change.Moves())
	require.Equal(t, []client.Move{{First: 0, Last: math.MaxUint64, To: change.After.Nodes()}}, moves)
	assert.InDelta(t, 1, moves[0].Fraction(), 0)

	_, err := c.API().UpdateNode(t.Context(), &pb.UpdateNodeRequest{Id: "a", Address: new("a:2")})
	require.NoError(t, err)
	change, _ = next()
	assert.Empty(t, slices.Collect(change.Moves()))
}
