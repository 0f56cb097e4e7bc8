package member_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/member"
)

var errNoMore = errors.New("the changes have ended")

// pull gives a function that waits for the member's next change.
func pull(t *testing.T, m *member.Member) func() (member.Change, error) {
	ctx := within(t, patience)
	next, stop := iter.Pull2(m.Changes(ctx))
	t.Cleanup(stop)
	return func() (member.Change, error) {
		if change, err, ok := next(); ok {
			return change, err
		}
		return member.Change{}, cmp.Or(ctx.Err(), errNoMore)
	}
}

func covers(ranges []client.Range, position uint64) bool {
	return slices.ContainsFunc(ranges, func(r client.Range) bool { return r.First <= position && position <= r.Last })
}

func TestChangesAgreeWithLookups(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"balanced", "vnodes"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			settings := &pb.Settings{Scheme: scheme, Replicas: new(uint32(2))}
			if scheme == "balanced" {
				settings.Shards = new(uint32(shards))
			}
			c := newCluster(t, settings)
			a := c.join("a", member.NotReady())
			next, held := pull(t, a), map[string]bool{}
			check := func(full bool) {
				t.Helper()
				change, err := next()
				require.NoError(t, err)
				require.Equal(t, full, change.Full)
				for i := range 2000 {
					key := fmt.Sprint("key", i)
					position, had := change.View.Position(key), held[key] && !full
					gained, lost := covers(change.Gained, position), covers(change.Lost, position)
					owners, _ := change.View.AppendOwners(nil, key)
					held[key] = slices.ContainsFunc(owners, func(n *client.Node) bool { return n.ID == "a" })
					require.Equal(t, [2]bool{held[key] && !had, had && !held[key]}, [2]bool{gained, lost}, key)
				}
			}
			check(true)
			require.NoError(t, a.SetReady(t.Context(), true))
			check(false)
			// With two replicas, the second node takes nothing from the first.
			b := c.join("b")
			c.join("c")
			check(false)
			require.NoError(t, b.Stop(t.Context()))
			c.join("d")
			check(false)
			require.NoError(t, b.Leave(t.Context()))
			check(false)
			if scheme == "vnodes" {
				_, err := c.API.ConvertRing(t.Context(), &pb.ConvertRingRequest{Settings: &pb.Settings{Shards: new(uint32(shards))}})
				require.NoError(t, err)
				check(true)
			}
		})
	}
}

func TestChangesNumberShardsAndEndWithTheMember(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	a := c.join("a")
	watchers := func(asserting require.TestingT) uint32 {
		status, err := c.API.GetStatus(t.Context(), &pb.GetStatusRequest{Local: true})
		require.NoError(asserting, err)
		return status.GetRings()[0].GetWatchers()
	}
	assert.Zero(t, watchers(t))
	next := pull(t, a)
	for _, count := range []int{shards, 2 * shards} {
		_, err := c.API.UpdateRing(t.Context(), &pb.UpdateRingRequest{Settings: &pb.Settings{Shards: new(uint32(count))}})
		require.NoError(t, err)
		change, err := next()
		require.NoError(t, err)
		assert.True(t, change.Full)
		assert.Equal(t, []client.Range{{Last: math.MaxUint64, LastShard: count - 1}}, change.Gained)
	}
	require.NoError(t, a.Stop(t.Context()))
	_, err := next()
	require.ErrorIs(t, err, errNoMore)
	eventually(t, func(t *assert.CollectT) { assert.Zero(t, watchers(t)) })
}

func TestChangesFollowTheDataWithHandoff(t *testing.T) {
	t.Parallel()
	c := newCluster(t, handoffSettings(2, 1))
	a := c.depot("a", doNothing)
	c.settle()
	copied, finishCopy := context.WithCancel(t.Context())
	defer finishCopy()
	b := c.depot("b", func(context.Context, pb.Step, []member.Shard) error {
		<-copied.Done()
		return nil
	})
	nextOfA, nextOfB := pull(t, a.Member), pull(t, b.Member)
	change, err := nextOfA()
	require.NoError(t, err)
	assert.Equal(t, []client.Range{{Last: 1<<64 - 1, LastShard: 1}}, change.Gained)
	change, err = nextOfB()
	require.NoError(t, err)
	assert.Empty(t, change.Gained)

	finishCopy()
	lost, err := nextOfA()
	require.NoError(t, err)
	gained, err := nextOfB()
	require.NoError(t, err)
	require.Len(t, lost.Lost, 1)
	assert.Equal(t, lost.Lost, gained.Gained)
	assert.Len(t, b.did(acquire), 1)
}

func TestChangesNeedRanges(t *testing.T) {
	t.Parallel()
	_, err := pull(t, newCluster(t, &pb.Settings{Scheme: "rendezvous"}).join("a"))()
	require.ErrorIs(t, err, member.ErrNoRanges)
}
