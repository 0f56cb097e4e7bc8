package client_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/hotkeytest"
	"github.com/ringward/ringward/internal/store"
)

// steered gives a ring of a to f in which "hot" is pinned to and read from a to d, and
// "pinned" is pinned to e and f. With shards, every 16th is pinned to b.
func steered(t *testing.T, settings *pb.Settings) (*coordinatortest.Coordinator, *client.Client) {
	t.Helper()
	pins := []*pb.Pin{{Key: "hot", NodeIds: []string{"a", "b", "c", "d"}}, {Key: "pinned", NodeIds: []string{"e", "f"}}}
	for shard := uint32(0); shard < settings.GetShards(); shard += 16 {
		pins = append(pins, &pb.Pin{Target: &pb.Pin_Shard{Shard: shard}, NodeIds: []string{"b"}})
	}
	config := store.Config{DataDir: t.TempDir()}
	require.NoError(t, hotkeytest.Seed(t.Context(), config, &pb.ApplyRingRequest{
		Ring: "steered", Settings: settings, Pins: &pb.Pins{Pins: pins},
		Nodes: []*pb.Node{{Id: "a"}, {Id: "b"}, {Id: "c"}, {Id: "d"}, {Id: "e"}, {Id: "f"}},
	}, map[string][]string{"hot": {"b", "a", "c", "d"}}))
	coordinator := coordinatortest.Start(t, config)
	return coordinator, newClient(t, coordinator.Addr)
}

var steeredSettings = map[string]*pb.Settings{
	"balanced":   {Replicas: new(uint32(4)), Shards: new(uint32(1024))},
	"few shards": {Replicas: new(uint32(4)), Shards: new(uint32(24))},
	"tagged":     {Replicas: new(uint32(4)), Scheme: "vnodes", HashTag: new("{}")},
}

func markDown(t *testing.T, c *client.Client, r *client.Ring, ring, id string) {
	t.Helper()
	response, err := c.API().UpdateNode(t.Context(), &pb.UpdateNodeRequest{Ring: ring, Id: id, Down: new(true)})
	require.NoError(t, err)
	require.NoError(t, r.WaitForVersion(bounded(t), response.GetResult().GetStamp().GetVersion()))
}

func assertReadsSpread(t *testing.T, r *client.Ring, want ...string) {
	t.Helper()
	readers, err := r.Snapshot().AppendReaders(nil, "hot")
	require.NoError(t, err)
	assert.Equal(t, want, ids(readers))
	const draws = 40_000
	shares := map[string]float64{}
	for range draws {
		node, _ := r.Snapshot().LookupReader("hot")
		shares[node.ID] += 1.0 / draws
	}
	assert.Len(t, shares, len(want))
	for _, id := range want {
		assert.InDelta(t, 1/float64(len(want)), shares[id], 0.02, id) // 8 standard deviations
	}
}

// assertAgreement holds every way to look a key up against the coordinator's answer.
func assertAgreement(t *testing.T, c *client.Client, v *client.View, key string) {
	t.Helper()
	answer, err := c.API().Lookup(t.Context(), &pb.LookupRequest{Ring: "steered", Kind: &pb.LookupRequest_Key{Key: key}})
	require.NoError(t, err)
	var want []string
	for _, node := range answer.GetNodes() {
		want = append(want, node.GetId())
	}
	node, _ := v.Lookup(key)
	reader, _ := v.LookupReader(key)
	readers, _ := v.AppendReaders(nil, key)
	replicas, _ := v.AppendReplicas(nil, key)
	owners, _ := v.AppendOwners(nil, key)
	preferred, _ := v.AppendPreferenceList(nil, key)
	require.Equal(t, want, ids(replicas), key)
	require.Equal(t, want, ids(slices.DeleteFunc(owners, func(n *client.Node) bool { return n.State != client.Up })), key)
	require.Equal(t, want, ids(slices.Collect(v.Candidates(key)))[:len(want)], key)
	require.Equal(t, slices.Repeat(want[:1], 4), ids(append(readers, node, reader, preferred[0].Node)), key)
	require.False(t, v.IsHot(key))
}

func TestHotKeysAndPins(t *testing.T) {
	t.Parallel()
	for name, settings := range steeredSettings {
		t.Run(name, func(t *testing.T) {
			coordinator, c := steered(t, settings)
			file := client.WithCacheFile(cacheFile(t))
			r := watch(t, c, "steered", file)
			check := func(pinned []string, readers ...string) {
				assert.True(t, r.Snapshot().IsHot("hot"))
				assertReadsSpread(t, r, readers...)
				replicas, _ := r.AppendReplicas(nil, "pinned")
				assert.Equal(t, pinned, ids(replicas)[:len(pinned)])
				assertAgreement(t, c, r.Snapshot(), "pinned")
				for i := range 150 {
					assertAgreement(t, c, r.Snapshot(), fmt.Sprint("user:", i))
				}
			}
			check([]string{"e", "f"}, "a", "b", "c", "d")
			markDown(t, c, r, "steered", "c")
			check([]string{"e", "f"}, "a", "b", "d")
			markDown(t, c, r, "steered", "e")
			replicas, _ := r.AppendReplicas(nil, "pinned")
			assert.Equal(t, "f", replicas[0].ID)

			_, err := r.Snapshot().LookupReader(strings.Repeat("k", 1<<16+1))
			require.ErrorIs(t, err, client.ErrKeyTooLong)

			if name == "balanced" {
				require.NoError(t, r.Close())
				coordinator.Stop()
				cached := watch(t, newClient(t, deadAddress(t)), "steered", file)
				assertReadsSpread(t, cached, "a", "b", "d")
				assert.Equal(t, r.Snapshot().Digest(), cached.Snapshot().Digest())
				node, _ := cached.Lookup("pinned")
				assert.Equal(t, "f", node.ID)
			}
		})
	}
}

// Not parallel: it counts the whole process's allocations.
func TestSpreadingLoadAllocatesNothing(t *testing.T) {
	_, c := steered(t, steeredSettings["balanced"])
	r := watch(t, c, "steered")
	loads, err := r.BoundLoads(1.25)
	require.NoError(t, err)
	for _, key := range []string{"hot", "pinned", "ordinary"} {
		assert.Zero(t, testing.AllocsPerRun(1000, func() {
			r.Snapshot().IsHot(key)
			_, _ = r.Snapshot().LookupReader(key)
			_, _ = r.Snapshot().AppendReaders(make([]*client.Node, 0, 4), key)
			var calls [5]client.Call
			for i := range calls {
				calls[i], _ = loads.Acquire(key)
			}
			for _, call := range calls {
				call.Release()
			}
		}), key)
	}
}
