package client

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// viewForTenants has every other node down if outage is set.
func viewForTenants(t testing.TB, nodes int, outage bool) *View {
	draft := ring.NewDraft("cache", nil)
	require.NoError(t, draft.Create(&pb.Settings{Replicas: new(uint32(3)), Shards: new(uint32(1024))}))
	for i := range nodes {
		id := fmt.Sprint("n", i)
		require.NoError(t, draft.AddNode(&pb.Node{Id: id, Zone: fmt.Sprint("z", i%3)}))
		require.NoError(t, draft.UpdateNode(&pb.UpdateNodeRequest{Id: id, Down: new(outage && i%2 == 0)}))
	}
	return newView(draft.Build(ring.Stamp{Version: 1}), nil)
}

func TestLookupsInAShuffleShardDoNotAllocate(t *testing.T) {
	for _, outage := range []bool{false, true} {
		shard, err := viewForTenants(t, 12, outage).ShuffleShard("acme", 9)
		require.NoError(t, err)
		buffer, keys := make([]*Node, 0, 3), strings.Split("abcdefghijklmnopqrstuvwxyz", "")
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			for _, key := range keys {
				_, _ = shard.Lookup(key)
				buffer, err = shard.AppendReplicas(buffer[:0], key)
			}
		}))
		require.NoError(t, err)
		assert.NotEmpty(t, buffer)
	}
}

func TestShuffleShardErrors(t *testing.T) {
	_, err := viewForTenants(t, 0, false).ShuffleShard("acme", 2)
	require.ErrorIs(t, err, ErrEmptyRing)
	view := viewForTenants(t, 1, true)
	shard, err := view.ShuffleShard("acme", 2)
	require.NoError(t, err)
	assert.Same(t, view, shard.View())
	_, err = shard.Lookup("k")
	require.ErrorIs(t, err, ErrNodeDown)
	_, err = shard.AppendReplicas(nil, strings.Repeat("k", ring.MaxKeyBytes+1))
	require.ErrorIs(t, err, ErrKeyTooLong)
}

func BenchmarkShuffleShardLookup(b *testing.B) {
	shard, err := viewForTenants(b, 100, false).ShuffleShard("acme", 9)
	require.NoError(b, err)
	for b.Loop() {
		_, _ = shard.Lookup("user:42")
	}
}
