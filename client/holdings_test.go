package client_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

// requireShared checks every pair of nodes against lookups.
func requireShared(t *testing.T, view *client.View) {
	t.Helper()
	for _, a := range view.Nodes() {
		for _, b := range view.Nodes() {
			shared := view.SharedRanges(a.ID, b.ID)
			for i := 1; i < len(shared); i++ {
				require.Greater(t, shared[i].First, shared[i-1].Last+1)
			}
			for i := range 200 {
				key := fmt.Sprint("key", i)
				replicas, err := view.AppendReplicas(nil, key)
				require.NoError(t, err)
				position, shard := view.Position(key), view.Shard(view.Position(key))
				require.Equal(t, slices.Contains(replicas, a) && slices.Contains(replicas, b), slices.ContainsFunc(shared, func(r client.Range) bool {
					return r.First <= position && position <= r.Last && r.FirstShard <= shard && shard <= r.LastShard
				}), key)
			}
		}
	}
}

func TestSharedRanges(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	apply(t, c, "balanced", &pb.Settings{Replicas: new(uint32(2)), Shards: new(uint32(64))}, 4)
	apply(t, c, "vnodes", &pb.Settings{Replicas: new(uint32(2)), Scheme: "vnodes"}, 4)
	for _, name := range []string{"balanced", "vnodes"} {
		view := watch(t, c, name).Snapshot()
		requireShared(t, view)
		assert.Empty(t, view.SharedRanges(view.Nodes()[0].ID, "stranger"))
	}
	apply(t, c, "rangeless", &pb.Settings{Scheme: "rendezvous"}, 2)
	view := watch(t, c, "rangeless").Snapshot()
	assert.Equal(t, []client.Range{{Last: math.MaxUint64, FirstShard: -1, LastShard: -1}}, view.SharedRanges(view.Nodes()[0].ID, view.Nodes()[1].ID))
}

func TestHoldingsFollowWhoServesWithHandoff(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	apply(t, c, "data", &pb.Settings{Replicas: new(uint32(2)), Shards: new(uint32(24))}, 3)
	r := watch(t, c, "data")
	after := func(result *pb.ChangeResult, err error) {
		t.Helper()
		require.NoError(t, err)
		require.NoError(t, r.WaitForVersion(bounded(t), result.GetStamp().GetVersion()))
		requireShared(t, r.Snapshot())
	}
	plain := r.Snapshot()
	updated, err := c.API().UpdateRing(bounded(t), &pb.UpdateRingRequest{Ring: "data", Settings: &pb.Settings{Handoff: new(true)}})
	after(updated.GetResult(), err)
	after(c.AddNode(bounded(t), "data", client.Node{ID: "new"}))
	ordered := client.Change{Before: plain, After: r.Snapshot()}
	assert.Empty(t, slices.Collect(ordered.Moves()))

	for gained := false; !gained; {
		before := r.Snapshot()
		listed, err := c.API().ListMoves(bounded(t), &pb.ListMovesRequest{Ring: "data"})
		require.NoError(t, err)
		step := listed.GetSteps()[0]
		confirmed, err := c.API().ConfirmMoves(bounded(t), &pb.ConfirmMovesRequest{
			Ring: "data", Member: &pb.MemberRef{Id: step.GetNodeId()},
			Reports: []*pb.StepReport{{Shard: step.GetShard(), MoveId: step.GetMoveId(), Step: step.GetStep()}},
		})
		after(confirmed.GetResult(), err)
		moves := slices.Collect(client.Change{Before: before, After: r.Snapshot()}.Moves())
		if step.GetStep() != pb.Step_STEP_RELEASE && step.GetStep() != pb.Step_STEP_ACQUIRE {
			require.Empty(t, moves)
			continue
		}
		require.Len(t, moves, 1)
		assert.Equal(t, [2]uint64{step.GetFirst(), step.GetLast()}, [2]uint64{moves[0].First, moves[0].Last})
		gained = slices.Contains(ids(moves[0].To), "new")
		assert.Equal(t, step.GetStep() == pb.Step_STEP_ACQUIRE, gained)
	}
}
