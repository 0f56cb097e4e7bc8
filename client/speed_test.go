package client_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/cli/compare"
	"github.com/ringward/ringward/internal/coordinatortest"
)

var placements = map[string]*pb.Settings{
	"balanced":        {Replicas: new(uint32(3))},
	"balanced-tagged": {Replicas: new(uint32(3)), HashTag: new("{}")},
	"vnodes":          {Scheme: "vnodes", Replicas: new(uint32(3))},
	"vnodes-tagged":   {Scheme: "vnodes", Replicas: new(uint32(3)), HashTag: new("{}")},
}

// Not parallel: it counts the whole process's allocations.
func TestLookupsDoNotAllocate(t *testing.T) {
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	for name, settings := range placements {
		apply(t, c, name, settings, 10)
		r, user := watch(t, c, name), name[:3]
		// Keys and buffers that live on the stack must be able to stay there.
		for method, lookup := range map[string]func(){
			"Lookup":              func() { _, _ = r.Lookup("user:" + user) },
			"LookupBytes":         func() { _, _ = r.LookupBytes(strconv.AppendInt(make([]byte, 0, 32), 42, 10)) },
			"AppendReplicas":      func() { _, _ = r.AppendReplicas(make([]*client.Node, 0, 3), "user:"+user) },
			"AppendReplicasBytes": func() { _, _ = r.AppendReplicasBytes(make([]*client.Node, 0, 3), []byte{1, 2}) },
			"AppendReplicasAt":    func() { _, _ = r.Snapshot().AppendReplicasAt(make([]*client.Node, 0, 3), 42) },
		} {
			assert.Zero(t, testing.AllocsPerRun(10_000, lookup), "%s on %s", method, name)
		}
	}
}

// Not parallel: it weighs the whole process's heap.
func TestMemoryOfAThousandNodes(t *testing.T) {
	coordinator := coordinatortest.Embedded(t)
	c := newClient(t, coordinator.Addr)
	apply(t, c, "large", placements["balanced"], 1000)
	rings := make([]*client.Ring, 8)
	for i := range rings {
		rings[i] = watch(t, c, "large")
	}
	// Earlier versions must not stay reachable.
	for _, id := range []string{"a", "b", "c"} {
		result, err := c.AddNode(t.Context(), "large", client.Node{ID: id})
		require.NoError(t, err)
		for _, r := range rings {
			require.NoError(t, r.WaitForVersion(bounded(t), result.GetStamp().GetVersion()))
		}
	}
	coordinator.Stop()

	with, count := int64(compare.LiveBytes()), int64(len(rings))
	for i, r := range rings {
		require.NoError(t, r.Close())
		rings[i] = nil
	}
	each := (with - int64(compare.LiveBytes())) / count
	t.Logf("%d bytes a ring", each)
	assert.Greater(t, each, int64(3*65_536*2), "the shard table alone takes that much")
	assert.LessOrEqual(t, each, int64(1_500_000))
}

func BenchmarkLookup(b *testing.B) {
	var keys [1 << 12]string
	for i := range keys {
		keys[i] = fmt.Sprintf("user:%011d", i)
	}
	b.Run("hash alone", func(b *testing.B) {
		for i := uint(0); b.Loop(); i++ {
			xxh3.HashString(keys[i%uint(len(keys))])
		}
	})
	c := newClient(b, coordinatortest.Embedded(b).Addr)
	for name, settings := range placements {
		apply(b, c, name, settings, 1000)
		r := watch(b, c, name)
		b.Run(name+"/primary", func(b *testing.B) {
			for i := uint(0); b.Loop(); i++ {
				_, _ = r.Lookup(keys[i%uint(len(keys))])
			}
		})
		b.Run(name+"/replicas", func(b *testing.B) {
			nodes := make([]*client.Node, 0, 3)
			for i := uint(0); b.Loop(); i++ {
				_, _ = r.AppendReplicas(nodes, keys[i%uint(len(keys))])
			}
		})
	}
}
