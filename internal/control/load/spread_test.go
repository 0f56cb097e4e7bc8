package load_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control/load"
	"github.com/ringward/ringward/internal/control/load/loadtest"
	"github.com/ringward/ringward/internal/ring"
)

var celebrity = loadtest.Key{Position: 1 << 60, Share: 0.1}

func TestAHotKeyIsSpreadOnAnySchemeAndWithdrawn(t *testing.T) {
	t.Parallel()
	for scheme, shards := range map[string]*uint32{"balanced": new(uint32(4096)), "vnodes": nil} {
		s := newSim(t, &pb.Settings{Scheme: scheme, Shards: shards, HotKeys: new(true)}, loadtest.Nodes(20), 1)
		s.zipf(0, celebrity)
		assert.Equal(t, 1, s.run(15), scheme)
		assert.InDelta(t, 10, len(s.Ring.Readers(celebrity.Position)), 1)
		assert.Less(t, s.Imbalance(), 1.3)
		described := s.describe().GetKeys()[0]
		assert.InEpsilon(t, 20*s.Rate*celebrity.Share, described.GetLoad(), 0.1)
		assert.Len(t, described.GetReaderIds(), len(s.Ring.Readers(celebrity.Position)))

		s.Model = load.New()
		assert.Zero(t, s.run(10), "a new leader keeps the readers")
		s.zipf(0)
		s.run(5)
		assert.Empty(t, s.Ring.HotKeys())
	}
}

func TestHotKeysAreWithdrawnWhenTrafficEnds(t *testing.T) {
	t.Parallel()
	s := newSim(t, steered(), loadtest.Nodes(20), 1)
	s.zipf(0, celebrity)
	s.run(5)
	require.NotEmpty(t, s.Ring.HotKeys())
	s.Rate = 0
	s.run(5)
	assert.Empty(t, s.Ring.HotKeys())
}

func TestAKeyThatDoesNotSpreadIsIsolatedUntilItDoes(t *testing.T) {
	t.Parallel()
	s := newSim(t, steered(), loadtest.Nodes(20), 2)
	s.Unspread = 1
	s.zipf(0.5, celebrity)
	owner := s.owner(celebrity.Position)
	s.run(settling)
	assert.Len(t, s.Ring.Readers(celebrity.Position), 1)
	assert.InDelta(t, 2, s.Ratios()[owner], 0.04)
	assert.True(t, s.describe().GetShards()[0].GetIsolated())
	assert.Zero(t, s.run(shortened(60)))

	s.Unspread = 0
	s.zipf(0.5, celebrity)
	s.run(settling)
	assert.LessOrEqual(t, s.Imbalance(), 1.05)
	assert.Empty(t, s.describe().GetWarnings())
}

func TestReadersFitThePartThatSpreads(t *testing.T) {
	t.Parallel()
	s := newSim(t, steered(), loadtest.Nodes(20), 3)
	s.Unspread = 0.3
	s.zipf(0.5, celebrity)
	s.run(settling)
	assert.LessOrEqual(t, s.Imbalance(), 1.05)
	assert.Zero(t, s.run(shortened(60)))
}

func TestAPinnedHotKeyIsReadOnlyWithinItsPin(t *testing.T) {
	t.Parallel()
	shard := &pb.PinTarget{Kind: &pb.PinTarget_Shard{Shard: 1024 >> 4}}
	for _, target := range []*pb.PinTarget{{Kind: &pb.PinTarget_Position{Position: celebrity.Position}}, shard} {
		settings := steered()
		settings.Shards, settings.Replicas = new(uint32(1024)), new(uint32(2))
		s := newSim(t, settings, loadtest.Nodes(10), 1)
		s.zipf(0.5, celebrity)
		s.run(5)
		require.Greater(t, len(s.Ring.Readers(celebrity.Position)), 2)
		for _, ids := range [][]string{{"node-1", "node-2"}, {"node-1"}} {
			s.change(func(d *ring.Draft) error { return d.AddPin(target, ids) })
			s.run(settling)
			assert.Zero(t, s.run(shortened(60)))
			described := s.describe().GetKeys()[0]
			assert.Equal(t, ids, append([]string{described.GetNodeId()}, described.GetReaderIds()...))
			assert.Equal(t, len(ids) > 1, s.Ring.IsHot(celebrity.Position))
			assert.LessOrEqual(t, s.Imbalance(), 1.05)
		}
		s.change(func(d *ring.Draft) error { return d.RemovePin(target) })
		s.run(5)
		assert.Greater(t, len(s.Ring.Readers(celebrity.Position)), 2)
	}
}
