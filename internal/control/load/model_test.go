package load_test

import (
	"math"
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

func TestRestsWhileANodeIsSilent(t *testing.T) {
	t.Parallel()
	s := newSim(t, steered(), loadtest.Nodes(10), 1)
	s.zipf(0.99)
	assert.Contains(t, s.describe().GetResting(), "10 of the nodes")
	s.Silent["node-4"] = true
	assert.Zero(t, s.run(10))
	assert.Contains(t, s.describe().GetResting(), "1 of the nodes")
	clear(s.Silent)
	assert.NotZero(t, s.run(3))
	assert.Empty(t, s.describe().GetResting())
}

func TestRestsDuringAMassFailure(t *testing.T) {
	t.Parallel()
	s := newSim(t, steered(), nil, 1)
	lapsed := map[string]ring.Incarnation{}
	for i, n := range loadtest.Nodes(10) {
		member := &pb.MemberRef{Id: n.GetId(), Incarnation: &pb.Incarnation{Process: uint64(i + 1), Number: 1}}
		s.change(func(d *ring.Draft) error {
			return d.Register(&pb.RegisterMemberRequest{Member: member, Node: n, Ready: true})
		})
		if i < 4 {
			lapsed[n.GetId()] = ring.IncarnationOf(member.GetIncarnation())
		}
	}
	s.change(func(d *ring.Draft) error { return d.Enforce(ring.Verdict{Lapsed: lapsed}) })
	s.zipf(0.99)
	assert.Zero(t, s.run(10))
	assert.Contains(t, s.describe().GetResting(), "mass-failure")
}

func TestRestsWhileHandoffHasMovesLeft(t *testing.T) {
	t.Parallel()
	s := newSim(t, &pb.Settings{Shards: new(uint32(256)), BalanceLoad: new(true), Handoff: new(true)}, loadtest.Nodes(4), 1)
	s.zipf(0.99)
	require.Zero(t, s.Ring.Progress("").GetMovesLeft())
	assert.Equal(t, 1, s.run(10), "nobody carries out the first round's moves")
	assert.Contains(t, s.describe().GetResting(), "moves left")

	stuck, resumed := s.Imbalance(), 0
	for range settling {
		s.confirmMoves()
		resumed += s.run(1)
	}
	assert.Positive(t, resumed)
	assert.Less(t, s.Imbalance(), min(stuck, 1.05))
}

func TestRestsWhileTheRingIsFrozen(t *testing.T) {
	t.Parallel()
	s := newSim(t, &pb.Settings{Shards: new(uint32(256)), BalanceLoad: new(true), Handoff: new(true)}, loadtest.Nodes(4), 1)
	s.zipf(0.99)
	s.change(func(d *ring.Draft) error { d.NoteRestore(s.Now); return nil })
	assert.Zero(t, s.run(10))
	assert.Contains(t, s.describe().GetResting(), "frozen")
	s.change(func(d *ring.Draft) error { return d.Recover(s.Now, true) })
	s.confirmMoves()
	assert.Equal(t, 1, s.run(5), s.describe().GetResting())
}

func TestADecisionThatWasNotCommittedIsMadeAgain(t *testing.T) {
	t.Parallel()
	s := newSim(t, steered(), loadtest.Nodes(20), 1)
	s.zipf(0.99)
	s.run(1)
	uncommitted := *s.Sim
	for range 3 {
		attempt := uncommitted
		attempt.Now = s.Now
		out, err := attempt.Round()
		require.NoError(t, err)
		require.True(t, out.Changed)
		s.Now = attempt.Now
	}
	s.run(10)
	assert.LessOrEqual(t, s.Imbalance(), 1.05)
}

func soundReport() *pb.ReportLoadRequest {
	return &pb.ReportLoadRequest{
		Member: &pb.MemberRef{Id: "node-0"}, Period: durationpb.New(2 * time.Second), Version: 1,
		Total: 100, ShardCount: 8, ShardGaps: []uint32{0, 5}, ShardLoads: []uint64{20, 80},
		Keys: []*pb.KeyReport{{Position: 9, Key: []byte("secret\xff"), Load: 10}},
	}
}

func TestDescribesAReportAtOnceAndForgetsIt(t *testing.T) {
	t.Parallel()
	s := newSim(t, &pb.Settings{Shards: new(uint32(8))}, loadtest.Nodes(1), 1)
	s.Model.Report(s.Ring, soundReport(), s.Now)
	described := s.describe()
	assert.InDelta(t, 50, described.GetTotal(), 1e-9)
	assert.InDelta(t, 1, described.GetImbalance(), 1e-9)
	require.Len(t, described.GetShards(), 2)
	assert.EqualValues(t, 5, described.GetShards()[0].GetShard())
	assert.InDelta(t, 40, described.GetShards()[0].GetLoad(), 1e-9)
	assert.Equal(t, "secret\uFFFD", described.GetKeys()[0].GetKey())
	assert.Empty(t, s.Model.Describe(s.Ring, 0, s.Now).GetShards())

	s.Model.Round(s.Ring, s.Now.Add(time.Minute))
	assert.Equal(t, load.New(), s.Model)
}

func TestCheckRefusesMalformedReports(t *testing.T) {
	t.Parallel()
	require.NoError(t, load.Check(soundReport()))
	for want, spoil := range map[string]func(*pb.ReportLoadRequest){
		"period":         func(r *pb.ReportLoadRequest) { r.Period = nil },
		"grain is NaN":   func(r *pb.ReportLoadRequest) { r.Grain = math.NaN() },
		"grain is +Inf":  func(r *pb.ReportLoadRequest) { r.Grain = math.Inf(1) },
		"grain is -1":    func(r *pb.ReportLoadRequest) { r.Grain = -1 },
		"at most":        func(r *pb.ReportLoadRequest) { r.ShardCount = 1 << 21 },
		"one of each":    func(r *pb.ReportLoadRequest) { r.ShardLoads = nil },
		"twice":          func(r *pb.ReportLoadRequest) { r.ShardGaps[1] = 0 },
		"shard 8":        func(r *pb.ReportLoadRequest) { r.ShardGaps[1] = 8 },
		"more than":      func(r *pb.ReportLoadRequest) { r.Total = 99 },
		"65 keys":        func(r *pb.ReportLoadRequest) { r.Keys = make([]*pb.KeyReport, 65) },
		"257 bytes":      func(r *pb.ReportLoadRequest) { r.Keys[0].Key = make([]byte, 257) },
		"an earlier one": func(r *pb.ReportLoadRequest) { r.Keys = append(r.Keys, r.Keys[0]) },
	} {
		report := soundReport()
		spoil(report)
		err := load.Check(report)
		require.ErrorContains(t, err, want)
		assert.Equal(t, pb.Reason_REASON_INVALID, ring.ReasonOf(err))
		assert.NotContains(t, err.Error(), "secret")
	}
}
