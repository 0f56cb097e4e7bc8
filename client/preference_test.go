package client_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

// partlyDown gives a ring of five nodes and two replicas, of which a is down and b drained.
func partlyDown(t *testing.T, onDown string) (*client.Client, *client.Ring) {
	t.Helper()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	_, err := c.API().ApplyRing(t.Context(), &pb.ApplyRingRequest{
		Settings: &pb.Settings{Replicas: new(uint32(2)), OnDown: onDown},
		Nodes:    []*pb.Node{{Id: "a"}, {Id: "b"}, {Id: "c"}, {Id: "d"}, {Id: "e"}},
	})
	require.NoError(t, err)
	for _, update := range []*pb.UpdateNodeRequest{{Id: "a", Down: new(true)}, {Id: "b", Drained: new(true)}} {
		_, err := c.API().UpdateNode(t.Context(), update)
		require.NoError(t, err)
	}
	return c, watch(t, c, "")
}

func TestCacheAndRPCAgreeAboutNodesThatAreDown(t *testing.T) {
	t.Parallel()
	for _, onDown := range []string{"reroute", "fail"} {
		c, r := partlyDown(t, onDown)
		orphans := 0
		for i := range 200 {
			key := fmt.Sprint("user:", i)
			answer, err := c.API().Lookup(t.Context(), &pb.LookupRequest{Kind: &pb.LookupRequest_Key{Key: key}, StandIns: true})
			require.NoError(t, err)
			list, err := r.Snapshot().AppendPreferenceList(nil, key)
			require.NoError(t, err)
			require.Len(t, list, 2)
			up := 2 - len(answer.GetStandIns())
			for j, standIn := range answer.GetStandIns() {
				assert.Equal(t, standIn.GetNode().GetId(), list[up+j].Node.ID)
				assert.Equal(t, standIn.GetForId(), list[up+j].For.ID)
				assert.NotEqual(t, client.Up, list[up+j].For.State)
			}

			node, err := r.Lookup(key)
			if up == 0 {
				orphans++
			}
			if up == 0 && onDown == "fail" {
				owners, _ := r.Snapshot().AppendOwners(nil, key)
				require.ErrorIs(t, err, client.ErrNodeDown)
				require.ErrorContains(t, err, fmt.Sprintf("node %q", owners[0].ID))
				require.Empty(t, answer.GetNodes())
				continue
			}
			require.NoError(t, err)
			assert.Equal(t, answer.GetNodes()[0].GetId(), node.ID)
			assert.Same(t, list[0].Node, node)
			assert.Same(t, slices.Collect(r.Snapshot().Candidates(key))[0], node)
		}
		assert.Positive(t, orphans)
	}
}

func TestRoutingRoundDownNodesAllocatesNothing(t *testing.T) {
	_, r := partlyDown(t, "reroute")
	require.NoError(t, r.Close())
	var nodes [2]*client.Node
	var list [2]client.Preference
	var key [1]byte
	assert.Zero(t, testing.AllocsPerRun(20, func() {
		for key[0] = range byte(100) {
			_, _ = r.LookupBytes(key[:])
			_, _ = r.AppendReplicasBytes(nodes[:0], key[:])
			_, _ = r.Snapshot().AppendPreferenceList(list[:0], string(key[:]))
		}
	}))
}
