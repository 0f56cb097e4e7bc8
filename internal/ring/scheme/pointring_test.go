package scheme

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/ring/allocate"
)

// randomNode draws from few names and labels, so that slots and points come back.
// Under groupcache, point 11 of "1" is point 1 of "11". Tokens land on hashed points and on the circle's ends.
func randomNode(random *rand.Rand, c Config) *Node {
	def, name := definitions[c.Scheme], func() string { return "1111111111111111"[:1+random.IntN(16)] }
	n := &Node{Slot: uint16(random.IntN(16)), ID: name(), Weight: allocate.Unit, Zone: fmt.Sprint(random.IntN(4)), Rack: fmt.Sprint(random.IntN(3))}
	if def.weights != noWeights {
		n.Weight *= 1 + random.Uint64N(3)
	}
	if def.tokens == requiredTokens || def.tokens == optionalTokens && random.IntN(3) == 0 {
		keyHash, _ := hashNamed(c.Hash)
		n.Tokens = []uint64{keyHash.position(name() + "-0"), random.Uint64(), math.MaxUint64 - 3 + random.Uint64N(8)}[:1+random.IntN(3)]
	}
	return n
}

// randomlyChanged has a node join, leave, change or go elsewhere in the list.
func randomlyChanged(random *rand.Rand, c Config, nodes []*Node) []*Node {
	nodes, other := slices.Clone(nodes), randomNode(random, c)
	i := slices.IndexFunc(nodes, func(n *Node) bool { return n.Slot == other.Slot })
	if i < 0 {
		return slices.Insert(nodes, random.IntN(len(nodes)+1), other)
	}
	n := *nodes[i]
	switch nodes[i] = &n; random.IntN(7) {
	case 0:
		n.ID = other.ID
	case 1:
		n.Weight = other.Weight
	case 2:
		n.Zone, n.Rack = other.Zone, other.Rack
	case 3:
		n.Tokens = other.Tokens
	case 4:
		j := random.IntN(len(nodes))
		nodes[i], nodes[j] = nodes[j], nodes[i]
	default:
		return slices.Delete(nodes, i, i+1)
	}
	return nodes
}

func TestAPointRingReachedByChangesEqualsAFreshOne(t *testing.T) {
	for _, asked := range []Config{
		{Scheme: "vnodes", Vnodes: 4}, {Scheme: "vnodes", Vnodes: 4, Replicas: 2}, {Scheme: "vnodes", Vnodes: 4, Replicas: 3}, {Scheme: "vnodes", Vnodes: 4, Replicas: 5},
		{Scheme: "groupcache"}, {Scheme: "ketama"}, {Scheme: "twemproxy"}, {Scheme: "spymemcached"},
		{Scheme: "envoy-ring-hash", MinRingSize: 32}, {Scheme: "grpc-ring-hash", MinRingSize: 32},
		{Scheme: "cassandra", Replicas: 3}, {Scheme: "cassandra", Datacenters: datacenters(t, Datacenter{"0", 2}, Datacenter{"1", 1})},
	} {
		c, err := Resolve(asked)
		require.NoError(t, err)
		random, ties := rand.New(rand.NewPCG(1, uint64(c.Replicas))), 0
		reached := Place(c, nil, nil, 0)
		for step := range 1000 {
			nodes := reached.nodes
			for range 1 + random.IntN(2) {
				nodes = randomlyChanged(random, c, nodes)
			}
			if len(nodes) == 0 || Check(c, nodes) != nil {
				continue
			}
			fresh := Place(c, nodes, nil, 0)
			reached = Place(c, nodes, reached, 0)
			same := slices.Equal(fresh.points.positions, reached.points.positions) && slices.Equal(fresh.points.index, reached.points.index) &&
				fresh.Width() == reached.Width() && slices.Equal(fresh.table.Cells, reached.table.Cells)
			require.True(t, same, "%s with %d replicas, step %d", c.Scheme, c.Replicas, step)
			ties += len(fresh.points.positions) - len(slices.Compact(slices.Clone(fresh.points.positions)))
		}
		if c.Scheme == "vnodes" || c.Scheme == "groupcache" {
			require.Greater(t, ties, 100, c.Scheme)
		}
	}
}
