package client_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

const maxKeyBytes = 64 << 10

func TestLookupsAgreeWithTheCoordinator(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	keys := []string{"", "\xff\xfe\x00", "{\xff}a", "{}", "{a", "}a{b}", "ключ", strings.Repeat("k", maxKeyBytes)}
	for i := range 50 {
		keys = append(keys, fmt.Sprint("user:", i), fmt.Sprintf("{cart:%d}:items", i))
	}
	agree := func(t *testing.T, name string, r *client.Ring) {
		for _, key := range keys {
			response, err := c.API().Lookup(t.Context(), &pb.LookupRequest{Ring: name, Kind: &pb.LookupRequest_BinaryKey{BinaryKey: []byte(key)}})
			require.NoError(t, err)
			require.NoError(t, r.WaitForVersion(bounded(t), response.GetVersion()))
			require.Equal(t, response.GetVersion(), r.Version())
			var want []string
			for _, node := range response.GetNodes() {
				want = append(want, node.GetId())
			}
			view := r.Snapshot()
			replicas := func(nodes []*client.Node, err error) {
				require.NoError(t, err)
				assert.Equal(t, want, ids(nodes))
			}
			primary := func(node *client.Node, err error) {
				require.NoError(t, err)
				assert.Equal(t, want[0], node.ID)
			}
			assert.Equal(t, response.GetPosition(), view.Position(key))
			primary(r.Lookup(key))
			primary(r.LookupBytes([]byte(key)))
			primary(view.LookupBytes([]byte(key)))
			replicas(r.AppendReplicas(nil, key))
			replicas(r.AppendReplicasBytes(nil, []byte(key)))
			replicas(view.AppendReplicasBytes(nil, []byte(key)))
			replicas(view.AppendReplicasAt(nil, response.GetPosition()))
		}
	}
	for name, settings := range placements {
		t.Run(name, func(t *testing.T) {
			// Two nodes are fewer than the replicas, so the table changes shape too.
			apply(t, c, name, settings, 2)
			r := watch(t, c, name)
			agree(t, name, r)
			apply(t, c, name, settings, 9)
			agree(t, name, r)
			result, err := c.RemoveNode(t.Context(), name, "node-4")
			require.NoError(t, err)
			agree(t, name, r)
			assert.Equal(t, result.GetStamp().GetDigest(), r.Snapshot().Digest())
			assert.Equal(t, result.GetStamp().GetEpoch(), r.Snapshot().Epoch())
		})
	}
}

func TestLookupsAgreeWithTheCoordinatorAtEachStepOfHandoff(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	apply(t, c, "", &pb.Settings{Replicas: new(uint32(2)), Shards: new(uint32(8))}, 3)
	r, batch := watch(t, c, ""), &pb.LookupBatchRequest{}
	for i := range 100 {
		batch.TextKeys = append(batch.TextKeys, fmt.Sprint("user:", i))
	}
	apply(t, c, "", &pb.Settings{Handoff: new(true)}, 0)
	apply(t, c, "", &pb.Settings{}, 4)
	for unserved := 0; ; {
		answer, err := c.API().LookupBatch(bounded(t), batch)
		require.NoError(t, err)
		require.NoError(t, r.WaitForVersion(bounded(t), answer.GetVersion()))
		indexes := answer.GetNodeIndexes()
		for i, count := range answer.GetNodeCounts() {
			node, err := r.Lookup(batch.GetTextKeys()[i])
			if count == 0 {
				require.ErrorIs(t, err, client.ErrShardMoving)
				unserved++
				continue
			}
			require.NoError(t, err)
			require.Equal(t, answer.GetNodeIds()[indexes[0]], node.ID)
			indexes = indexes[count:]
		}
		listed, err := c.API().ListMoves(bounded(t), &pb.ListMovesRequest{})
		require.NoError(t, err)
		if len(listed.GetSteps()) == 0 {
			require.Positive(t, unserved)
			return
		}
		step := listed.GetSteps()[0]
		_, err = c.API().ConfirmMoves(bounded(t), &pb.ConfirmMovesRequest{
			Member: &pb.MemberRef{Id: step.GetNodeId()}, Reports: []*pb.StepReport{{Shard: step.GetShard(), MoveId: step.GetMoveId(), Step: step.GetStep()}},
		})
		require.NoError(t, err)
	}
}

func TestEmptyRingIsWatchable(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	r := watch(t, c, "")
	converges(t, r)
	_, err := r.Lookup("")
	require.ErrorIs(t, err, client.ErrEmptyRing)
	require.ErrorContains(t, err, `ring "default" is empty`)
	_, err = r.AppendReplicas(nil, "k")
	require.ErrorIs(t, err, client.ErrEmptyRing)
	_, err = r.Snapshot().AppendReplicasAt(nil, 7)
	require.ErrorIs(t, err, client.ErrEmptyRing)
	_, err = c.API().Lookup(t.Context(), &pb.LookupRequest{Kind: &pb.LookupRequest_Key{}})
	require.ErrorIs(t, err, client.ErrEmptyRing)

	add(t, c, "a")
	converges(t, r, "a")
	_, err = c.RemoveNode(t.Context(), "", "a", client.Force())
	require.NoError(t, err)
	converges(t, r)
	_, err = r.Lookup("k")
	require.ErrorIs(t, err, client.ErrEmptyRing)
}

func TestKeyOverTheLimit(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	add(t, c, "a")
	r, key := watch(t, c, ""), make([]byte, maxKeyBytes+1)
	_, err := r.LookupBytes(key)
	require.ErrorIs(t, err, client.ErrKeyTooLong)
	kept := []*client.Node{{ID: "kept"}}
	got, err := r.AppendReplicasBytes(kept, key)
	require.ErrorIs(t, err, client.ErrKeyTooLong)
	assert.Equal(t, kept, got)
}

func TestUpdatesKeepUnchangedNodesAndOldViews(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	add(t, c, "a", "b")
	r := watch(t, c, "")
	before := r.Snapshot()

	_, err := c.API().UpdateNode(t.Context(), &pb.UpdateNodeRequest{Id: "b", Address: new("b:2")})
	require.NoError(t, err)
	// New settings travel as a snapshot, not as a delta.
	require.NoError(t, r.WaitForVersion(bounded(t), apply(t, c, "", &pb.Settings{Replicas: new(uint32(2))}, 0).GetVersion()))

	assert.Same(t, before.Nodes()[0], r.Snapshot().Nodes()[0])
	assert.Equal(t, "b:2", r.Snapshot().Nodes()[1].Address)
	assert.Empty(t, before.Nodes()[1].Address)
}

func TestRingOfSeveralSnapshotParts(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	stamp := apply(t, c, "wide", &pb.Settings{Shards: new(uint32(1 << 19))}, 2)
	file := cacheFile(t)
	require.NoError(t, watch(t, c, "wide", client.WithCacheFile(file)).Close())
	r := watch(t, newClient(t, deadAddress(t)), "wide", client.WithCacheFile(file))
	assert.Equal(t, stamp.GetDigest(), r.Snapshot().Digest())
}
