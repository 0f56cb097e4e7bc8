package cli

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

func clientIDs(nodes []*client.Node) (ids []string) {
	for _, node := range nodes {
		ids = append(ids, node.ID)
	}
	return ids
}

func clientOf(t *testing.T, server string) *client.Client {
	c := coordinatortest.Client(t, server)
	return c
}

func TestClientRPCAndCommandsAgreeOnAShuffleShard(t *testing.T) {
	t.Parallel()
	s, coordinator := newShell(t)
	s.fill("replicas: 2\nshards: 64", 12)
	s.ok("pin --key k0 --nodes n0")
	c, named := clientOf(t, coordinator.Addr), &pb.ShuffleShard{Tenant: "acme", Size: 4}
	r, err := c.Watch(t.Context(), "default")
	require.NoError(t, err)
	members := nodeIDs(decode(t, s.ok("node list --tenant acme --size 4 -o json"), &pb.GetShuffleShardResponse{}).GetNodes())
	require.Len(t, members, 4)
	var keys []string
	for i := range 50 {
		keys = append(keys, fmt.Sprint("k", i))
	}

	for _, next := range members[:3] {
		require.NoError(t, r.WaitForVersion(t.Context(), s.ring("default").GetVersion()))
		shard, err := r.Snapshot().ShuffleShard("acme", 4)
		require.NoError(t, err)
		assert.Equal(t, members, clientIDs(shard.Nodes()))
		batch, err := c.API().LookupBatch(t.Context(), &pb.LookupBatchRequest{TextKeys: keys, ShuffleShard: named})
		require.NoError(t, err)
		printed, indexes := lines(s.reading(strings.Join(keys, "\n")).ok("lookup -f - --tenant acme --size 4 -o tsv")), batch.GetNodeIndexes()
		for i, key := range keys {
			replicas, err := shard.AppendReplicas(nil, key)
			require.NoError(t, err)
			primary, err := shard.Lookup(key)
			require.NoError(t, err)
			assert.Same(t, replicas[0], primary)
			want := clientIDs(replicas)
			assert.Subset(t, members, want)
			assert.Equal(t, key+"\t"+strings.Join(want, ","), printed[i])
			answer, err := c.API().Lookup(t.Context(), &pb.LookupRequest{Kind: &pb.LookupRequest_Key{Key: key}, ShuffleShard: named})
			require.NoError(t, err)
			assert.Equal(t, want, nodeIDs(answer.GetNodes()))
			for _, id := range want {
				assert.Equal(t, id, batch.GetNodeIds()[indexes[0]])
				indexes = indexes[1:]
			}
		}
		assert.Empty(t, indexes)
		assert.Equal(t, printed[0]+"\n", s.ok("lookup k0 --tenant acme --size 4 -o tsv"))
		s.ok("node drain", next)
	}
	assert.Equal(t, 3, strings.Count(s.ok("node list --tenant acme --size 4"), "drained"))
	s.ok("node drain", members[3])
	s.fails(exitFailure, "no node of the tenant's shuffle shard is up", "lookup k --tenant acme --size 4")

	s.fails(exitUsage, "--tenant needs --size", "lookup k --tenant acme")
	s.fails(exitUsage, "--size needs --tenant", "node list --size 2")
	s.fails(exitUsage, "--stand-ins", "lookup k --tenant acme --size 2 --stand-ins")
	s.fill("name: db\nhandoff: true\nshards: 8", 2)
	s.fails(exitFailure, "has handoff", "lookup a b --ring db --tenant acme --size 2")
}
