package load_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control/load"
	"github.com/ringward/ringward/internal/control/load/loadtest"
	"github.com/ringward/ringward/internal/ring"
)

// roundOf is a round on reports that fill makes up. It tells whether the model acted.
func (s sim) roundOf(fill func(id string, report *pb.ReportLoadRequest)) bool {
	r := s.Ring
	s.Now = s.Now.Add(r.LoadInterval())
	for _, n := range r.Nodes() {
		report := &pb.ReportLoadRequest{
			Member: &pb.MemberRef{Id: n.GetId()}, Version: r.Stamp().Version, ShardCount: r.Settings().GetShards(), Period: durationpb.New(r.LoadInterval()),
		}
		fill(n.GetId(), report)
		require.NoError(s.t, load.Check(report))
		s.Model.Report(r, report, s.Now)
	}
	steering, act := s.Model.Round(r, s.Now)
	if act {
		s.change(func(d *ring.Draft) error { return d.Steer(steering) })
	}
	return act
}

func TestDecisionsDoNotDependOnTheUnit(t *testing.T) {
	t.Parallel()
	for _, rate := range []float64{0.2, 5, 5000} {
		var digests [2][]string
		// A power of two leaves rounding as it is.
		for i, cost := range []uint64{1, 4096} {
			settings := steered()
			settings.Shards = new(uint32(256))
			s := newSim(t, settings, loadtest.Nodes(6), 1)
			s.Rate, s.Cost = rate, cost
			s.zipf(0.99)
			for range settling {
				s.run(1)
				digests[i] = append(digests[i], s.Ring.Stamp().Digest)
			}
			assert.Equal(t, rate > 1, s.Ring.Stamp().Version > 1, "rate %v, cost %d", rate, cost)
		}
		assert.Equal(t, digests[0], digests[1], "rate %v", rate)
	}
}

func TestRareCostlyCallsChangeNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ cheapPerShard, cost uint64 }{{0, 4096}, {1000, 1e4}, {1000, 1e5}, {1000, 1e9}} {
		const shards = 192
		settings := steered()
		settings.Shards = new(uint32(shards))
		s, random := newSim(t, settings, loadtest.Nodes(6), 1), rand.New(rand.NewPCG(1, 2))
		for round := range shortened(200) {
			position := random.Uint64()
			costly, _ := s.Ring.Placement().Shard(position)
			require.False(t, s.roundOf(func(id string, report *pb.ReportLoadRequest) {
				for shard := range uint32(shards) {
					var sum uint64
					if first, _ := s.Ring.Placement().ShardRange(int(shard)); s.owner(first) == id {
						sum, report.Grain = c.cheapPerShard, report.Grain+float64(c.cheapPerShard)
						if shard == costly {
							sum, report.Grain = sum+c.cost, report.Grain+float64(c.cost*c.cost)
							report.Keys = []*pb.KeyReport{{Position: position, Load: c.cost}}
						}
					}
					report.ShardGaps, report.ShardLoads, report.Total = append(report.ShardGaps, min(shard, 1)), append(report.ShardLoads, sum), report.Total+sum
				}
				report.Grain /= float64(max(report.GetTotal(), 1))
			}), "%+v, round %d", c, round)
		}
	}
}

// randomChange is a pin, another set of nodes, or mostly nothing. The ring may refuse it.
func randomChange(random *rand.Rand, d *ring.Draft) error {
	ids := []string{fmt.Sprint("node-", random.IntN(8))}
	switch random.IntN(25) {
	case 0:
		return d.AddPin(&pb.PinTarget{Kind: &pb.PinTarget_Position{Position: uint64(random.IntN(4)) << 62}}, ids)
	case 1:
		return d.AddPin(&pb.PinTarget{Kind: &pb.PinTarget_Shard{Shard: uint32(random.IntN(16))}}, ids)
	case 2, 3:
		nodes := loadtest.Nodes(8, "a", "b")
		random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
		return d.Apply(&pb.ApplyRingRequest{Nodes: nodes[:random.IntN(7)], Prune: true, Options: &pb.ChangeOptions{Force: true}})
	}
	return nil
}

func TestRandomReportsGiveNoWildEstimate(t *testing.T) {
	t.Parallel()
	// The first seed has a forecast that nearly cancels out.
	for i := range uint64(shortened(60)) {
		seed, peak := 5879+i, 0.0
		random := rand.New(rand.NewPCG(seed, 1))
		settings := steered()
		settings.Shards, settings.Replicas = new(uint32(16)), new(uint32(1+random.IntN(3)))
		s := newSim(t, settings, loadtest.Nodes(1+random.IntN(6), "a", "b"), seed)
		for round := range 60 {
			var total uint64
			s.roundOf(func(_ string, report *pb.ReportLoadRequest) {
				if random.IntN(6) == 0 {
					return
				}
				for shard := range uint32(16) {
					sum := random.Uint64N(1<<12) * uint64(random.IntN(2))
					report.ShardGaps, report.ShardLoads, report.Total = append(report.ShardGaps, min(shard, 1)), append(report.ShardLoads, sum), report.Total+sum
					if total += sum; shard%4 == 0 {
						report.Keys = append(report.Keys, &pb.KeyReport{Position: uint64(shard) << 60, Load: sum})
					}
				}
			})
			_ = s.Change(func(d *ring.Draft) error { return randomChange(random, d) })
			peak = max(peak, float64(total)/float64(s.Ring.LoadInterval()/time.Second))
			for _, shard := range s.describe().GetShards() {
				// Each of three replicas, and a key's spread reads, may be taken for the whole.
				require.LessOrEqual(t, shard.GetLoad(), 4*peak, "seed %d, round %d", seed, round)
			}
		}
	}
}
