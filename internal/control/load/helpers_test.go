package load_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control/load/loadtest"
	"github.com/ringward/ringward/internal/ring"
)

// settling is how many rounds the balancer may go on trimming after a change.
const settling = 30

// shortened is a number of cases or rounds, or a quarter of it with -short.
func shortened(count int) int {
	if testing.Short() {
		return max(1, count/4)
	}
	return count
}

type sim struct {
	*loadtest.Sim
	t *testing.T
}

// steered is a small ring with both kinds of steering.
func steered() *pb.Settings {
	return &pb.Settings{Shards: new(uint32(4096)), BalanceLoad: new(true), HotKeys: new(true)}
}

func newSim(t *testing.T, settings *pb.Settings, nodes []*pb.Node, seed uint64) sim {
	s, err := loadtest.New(settings, nodes, seed)
	require.NoError(t, err)
	return sim{s, t}
}

func (s sim) zipf(exponent float64, extra ...loadtest.Key) {
	s.Send(loadtest.Zipf(s.Ring, 20_000, exponent, 7, extra...))
}

func (s sim) change(change func(*ring.Draft) error) { require.NoError(s.t, s.Change(change)) }

// run counts the rounds that made a version, and holds each to the churn budget.
func (s sim) run(rounds int) (versions int) {
	s.t.Helper()
	for range rounds {
		out, err := s.Round()
		require.NoError(s.t, err)
		require.LessOrEqual(s.t, out.Moved, s.Ring.Settings().GetMaxChurn())
		if out.Changed {
			versions++
		}
	}
	return versions
}

// confirmMoves carries out every step of handoff.
func (s sim) confirmMoves() {
	for s.Ring.Progress("").GetMovesLeft() > 0 {
		steps := slices.Collect(s.Ring.Steps(""))
		require.NotEmpty(s.t, steps)
		for _, step := range steps {
			report := &pb.StepReport{Shard: step.GetShard(), MoveId: step.GetMoveId(), Step: step.GetStep()}
			s.change(func(d *ring.Draft) error {
				return d.Confirm(&pb.MemberRef{Id: step.GetNodeId()}, []*pb.StepReport{report})
			})
		}
	}
}

func (s sim) describe() *pb.Load { return s.Model.Describe(s.Ring, 10, s.Now) }

func (s sim) owner(position uint64) string {
	slot, err := s.Ring.Primary(position)
	require.NoError(s.t, err)
	return s.Ring.Node(slot).GetId()
}

// keysOn gives a key in each of a node's first shards.
func (s sim) keysOn(id string, shares ...float64) (keys []loadtest.Key) {
	for shard := 0; len(keys) < len(shares); shard++ {
		if first, _ := s.Ring.Placement().ShardRange(shard); s.owner(first) == id {
			keys = append(keys, loadtest.Key{Position: first, Share: shares[len(keys)]})
		}
	}
	return keys
}
