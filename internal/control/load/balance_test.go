package load_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control/load/loadtest"
	"github.com/ringward/ringward/internal/ring"
)

func TestZipfTrafficIsEvenWithinTenRounds(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("hashes millions of keys")
	}
	for _, exponent := range []float64{0.7, 0.99} {
		s := newSim(t, &pb.Settings{BalanceLoad: new(true), HotKeys: new(true)}, loadtest.Nodes(100), 11)
		for hotSet := range uint64(2) {
			s.Send(loadtest.Zipf(s.Ring, 1_000_000, exponent, 11+hotSet))
			require.Greater(t, s.Imbalance(), 1.2)
			s.run(10)
			assert.LessOrEqual(t, s.Imbalance(), 1.05, "Zipf %v, hot set %d", exponent, hotSet)
			s.run(settling - 10)
			assert.Zero(t, s.run(20))
		}
	}
}

func TestSteadyLoadChangesNothingOnceSettled(t *testing.T) {
	t.Parallel()
	for seed := range uint64(shortened(4)) {
		s := newSim(t, steered(), loadtest.Nodes(30), seed)
		s.Send(loadtest.Zipf(s.Ring, 20_000, 0.7+0.1*float64(seed), seed))
		s.run(settling)
		assert.Zero(t, s.run(shortened(100)), "seed %d", seed)
		s.Rate *= 3
		assert.Zero(t, s.run(20), "seed %d: more of the same traffic", seed)
		assert.LessOrEqual(t, s.Imbalance(), 1.05)
	}
}

func TestNoiseAloneMovesNothing(t *testing.T) {
	t.Parallel()
	even := loadtest.Zipf(newSim(t, steered(), loadtest.Nodes(30), 1).Ring, 200_000, 0, 1)
	for _, c := range []struct{ rate, noise float64 }{{0, 0}, {0.1, 0}, {2, 0}, {30, 0.02}, {5000, 0.15}} {
		s := newSim(t, steered(), loadtest.Nodes(30), 1)
		s.Rate, s.Noise = c.rate, c.noise
		s.Send(even)
		assert.Zero(t, s.run(shortened(60)), "%+v", c)
	}
}

func TestShardsTooHeavyForANodeAreSeparatedAndIsolated(t *testing.T) {
	t.Parallel()
	settings := steered()
	settings.HotKeys = nil
	s := newSim(t, settings, loadtest.Nodes(20), 1)
	heavy := s.keysOn("node-3", 0.15, 0.1)
	s.zipf(0.5, heavy...)
	s.run(settling)
	assert.Equal(t, "node-3", s.owner(heavy[0].Position))
	ratios := s.Ratios()
	for _, k := range heavy {
		assert.InDelta(t, 20*k.Share, ratios[s.owner(k.Position)], 0.04)
		delete(ratios, s.owner(k.Position))
	}
	for id, ratio := range ratios {
		assert.Less(t, ratio, 1.05*0.75*20/18, id)
	}
	assert.Zero(t, s.run(shortened(100)))
	described := s.describe()
	for i, shard := range described.GetShards() {
		assert.Equal(t, i < 2, shard.GetIsolated())
	}
	require.Len(t, described.GetWarnings(), 1)
	assert.Contains(t, described.GetWarnings()[0], fmt.Sprintf("shard %d alone", described.GetShards()[0].GetShard()))
}

func TestLoadFollowsWeight(t *testing.T) {
	t.Parallel()
	nodes := loadtest.Nodes(24)
	for i, n := range nodes {
		n.Weight = new([]float64{0.5, 1, 3}[i%3])
	}
	s := newSim(t, steered(), nodes, 2)
	s.zipf(0.9)
	s.run(settling)
	assert.LessOrEqual(t, s.Imbalance(), 1.05)
	assert.Zero(t, s.run(shortened(50)))
}

func TestReplicasStaySpreadOverZones(t *testing.T) {
	t.Parallel()
	for _, replicated := range []float64{0.3, 0, 1}[:shortened(3)] {
		settings := steered()
		settings.Replicas = new(uint32(3))
		s := newSim(t, settings, loadtest.Nodes(30, "a", "b", "c"), 3)
		s.Replicated = replicated
		s.zipf(0.85)
		require.Greater(t, s.Imbalance(), 1.1)
		s.run(settling)
		assert.LessOrEqual(t, s.Imbalance(), 1.05, "backups serve %v", replicated)
		assert.Zero(t, s.run(shortened(30)))
		for shard := range int(settings.GetShards()) {
			zones := map[string]bool{}
			for _, slot := range s.Ring.Placement().ShardRow(shard) {
				zones[s.Ring.Node(slot).GetZone()] = true
			}
			require.Len(t, zones, 3)
		}
	}
}

func TestJoinAndLeaveKeepTheBalance(t *testing.T) {
	t.Parallel()
	settings := steered()
	settings.HotKeys = nil
	s := newSim(t, settings, loadtest.Nodes(30), 4)
	s.zipf(0.5, s.keysOn("node-3", 0.02)...)
	s.run(settling)
	for _, change := range []func(*ring.Draft) error{
		func(d *ring.Draft) error { return d.AddNode(&pb.Node{Id: "new"}) },
		func(d *ring.Draft) error { return d.RemoveNodes([]string{"node-9"}, false) },
	} {
		s.change(change)
		assert.Less(t, s.Ratios()["node-3"], 1.1, "it began at 1.6")
		s.run(10)
		assert.LessOrEqual(t, s.Imbalance(), 1.05)
	}
}

func TestFewShardsComeToRest(t *testing.T) {
	t.Parallel()
	settings := steered()
	settings.Shards = new(uint32(128))
	s := newSim(t, settings, loadtest.Nodes(20), 5)
	s.zipf(0.8)
	before := s.Imbalance()
	s.run(2 * settling)
	assert.Less(t, s.Imbalance(), min(1.15, before-0.1))
	assert.Zero(t, s.run(shortened(100)))
}

func TestPinsDownNodesAndMaxOverloadAreRespected(t *testing.T) {
	t.Parallel()
	settings := steered()
	settings.HotKeys, settings.MaxOverload = nil, new(1.1)
	s := newSim(t, settings, loadtest.Nodes(16), 6)
	heavy := s.keysOn("node-3", 0.04, 0.04)
	s.zipf(0.5, heavy...)
	for _, k := range heavy {
		shard, _ := s.Ring.Placement().Shard(k.Position)
		s.change(func(d *ring.Draft) error {
			return d.AddPin(&pb.PinTarget{Kind: &pb.PinTarget_Shard{Shard: shard}}, []string{"node-3"})
		})
	}
	s.change(func(d *ring.Draft) error {
		return d.UpdateNode(&pb.UpdateNodeRequest{Id: "node-5", Down: new(true)})
	})
	require.NotZero(t, s.run(settling))
	assert.Less(t, s.Ratios()["node-3"], 1.35)
	for slot, n := range s.Ring.Nodes() {
		if share := 16 * s.Ring.Placement().Share(slot); n.GetId() == "node-5" {
			assert.InDelta(t, 1, share, 1e-9)
		} else {
			assert.LessOrEqual(t, share, 1.1)
		}
	}
}
