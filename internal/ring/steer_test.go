package ring

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

func steer(s Steering) func(*Draft) error { return func(d *Draft) error { return d.Steer(s) } }

func cellsOf(r *Ring, id string) (count int) {
	slot, _ := r.SlotOf(id)
	for _, cell := range r.Allocated().Cells() {
		if cell == slot {
			count++
		}
	}
	return count
}

// emptied moves all but one of the first node's replicas to random others.
func emptied(t *testing.T, r *Ring) *Ring {
	t.Helper()
	random, s := rand.New(rand.NewPCG(1, 2)), Steering{On: r}
	for shard := range int(r.Settings().GetShards()) {
		for row := r.Allocated().ShardRow(shard); slices.Contains(row, 0); {
			if to := uint16(random.IntN(r.Len())); !slices.Contains(row, to) && r.Allocated().Allows(row, 0, to) {
				s.Shifts, row = append(s.Shifts, scheme.Shift{Shard: shard, To: to}), nil
			}
		}
	}
	s.Shifts = s.Shifts[1:]
	return next(t, r, steer(s))
}

func TestLaterChangesKeepWhatBalancingDid(t *testing.T) {
	for _, replicas := range []uint32{1, 3} {
		nodes := equalNodes(30)
		for i, node := range nodes {
			node.Zone = fmt.Sprint(i % 3)
		}
		r := emptied(t, next(t, nil, apply(&pb.Settings{Shards: new(uint32(6000)), Replicas: &replicas, BalanceLoad: new(true)}, nodes...)))
		require.Equal(t, 1, cellsOf(r, "n0"))
		assert.Empty(t, r.Warnings())
		due := 200 * int(replicas)

		joined := next(t, r, add(&pb.Node{Id: "new", Zone: "0"}))
		assert.LessOrEqual(t, cellsOf(joined, "n0"), 1)
		assert.InDelta(t, due, cellsOf(joined, "new"), float64(due)/9)
		assert.InDelta(t, float64(cellsOf(joined, "new"))/6000/float64(replicas), NewPlan(r, joined).GetMoved(), 1e-9, "only the newcomer takes shards")

		left := next(t, r, remove("n3"))
		assert.LessOrEqual(t, cellsOf(left, "n0"), due/20)
		assert.InDelta(t, float64(cellsOf(r, "n3"))/6000/float64(replicas), NewPlan(r, left).GetMoved(), 1e-9, "only the leaver gives shards")

		off := next(t, r, apply(&pb.Settings{BalanceLoad: new(false)}))
		assert.Zero(t, NewPlan(r, off).GetMoved())
		assert.Len(t, off.Warnings(), 1)
		assert.Equal(t, due, cellsOf(next(t, r, func(d *Draft) error { return d.Update(nil, true) }), "n0"))
	}
}

// The allocator must find a table from any skew.
func TestSkewedRingsSurviveRandomHistories(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 3))
		shards := 1 + random.IntN(300)
		r := next(t, nil, apply(&pb.Settings{Shards: new(uint32(shards)), Replicas: new(1 + random.Uint32N(3)), BalanceLoad: new(true)}))
		for range 25 {
			r = next(t, r, randomEdit(random))
			if r.Len() == 0 {
				continue
			}
			s := Steering{On: r}
			for range 3 * shards {
				s.Shifts = append(s.Shifts, scheme.Shift{Shard: random.IntN(shards), From: uint16(random.IntN(12)), To: uint16(random.IntN(4))})
			}
			r = next(t, r, steer(s))
			for shard := range shards {
				row := r.Allocated().ShardRow(shard)
				require.Len(t, slices.Compact(slices.Sorted(slices.Values(row))), len(row), "seed %d", seed)
			}
		}
	}
}

func TestSteeringSkipsWhatNoLongerFits(t *testing.T) {
	r := next(t, nil, apply(&pb.Settings{Shards: new(uint32(4)), BalanceLoad: new(true), HotKeys: new(true)}, equalNodes(4)...))
	from, to := r.Allocated().ShardRow(0)[0], r.Allocated().ShardRow(1)[0]
	taker := r.Node(to).GetId()
	s := Steering{On: r, Shifts: []scheme.Shift{{From: from, To: to}}}
	assert.Equal(t, []string{taker}, idsAt(next(t, r, steer(s)), 0))
	for name, edit := range map[string]func(*Draft) error{
		"down":     setDown(taker, true),
		"replaced": func(d *Draft) error { return d.ReplaceNode(taker, "heir", nil) },
		"pinned":   pinTo(shardTarget(0), r.Node(from).GetId()),
		"off":      apply(&pb.Settings{BalanceLoad: new(false)}),
		"split":    apply(&pb.Settings{Shards: new(uint32(8))}),
	} {
		d := NewDraft("cache", next(t, r, edit))
		require.NoError(t, d.Steer(s))
		assert.Zero(t, d.Changes(), name)
	}
}

func TestHotKeysFollowTheirReaders(t *testing.T) {
	plain := next(t, nil, apply(&pb.Settings{HotKeys: new(true)}, equalNodes(4)...))
	r := next(t, plain, steer(Steering{On: plain, HotKeys: &pb.HotKeys{Keys: []*pb.HotKey{{Position: 7, ReaderSlots: []uint32{1, 2}}}}}))
	follower, err := plain.Apply(r.DeltaFrom(plain))
	require.NoError(t, err)
	assert.Equal(t, []uint16{1, 2}, follower.Readers(7))
	assert.Equal(t, routedIDs(t, plain, 7), routedIDs(t, follower, 7))
	assert.False(t, follower.IsHot(8))

	assert.Equal(t, []uint16{2}, next(t, r, setDown("n1", true)).Readers(7))
	assert.Equal(t, []uint16{2}, next(t, next(t, r, remove("n1")), add(&pb.Node{Id: "in-its-slot"})).Readers(7))
	assert.False(t, next(t, r, remove("n1", "n2")).IsHot(7))
	assert.False(t, next(t, r, apply(&pb.Settings{HotKeys: new(false)})).IsHot(7))

	withdrawn := next(t, r, steer(Steering{On: r, HotKeys: &pb.HotKeys{}}))
	follower, err = follower.Apply(withdrawn.DeltaFrom(r))
	require.NoError(t, err)
	assert.False(t, follower.IsHot(7))
}

func TestBadLoadSettingsAreRefused(t *testing.T) {
	for want, settings := range map[string]*pb.Settings{
		"no shards for balance_load":  {Scheme: "vnodes", BalanceLoad: new(true)},
		"cannot have hot_keys":        {Handoff: new(true), HotKeys: new(true)},
		"needs a ring with balance_l": {MaxChurn: new(0.5)},
		"max_churn is 5":              {BalanceLoad: new(true), MaxChurn: new(5.0)},
		"load_interval is 1ms":        {LoadInterval: durationpb.New(time.Millisecond)},
	} {
		assert.ErrorContains(t, NewDraft("cache", nil).Create(settings), want)
	}
}

func TestAPinConfinesAHotKeysReaders(t *testing.T) {
	plain := next(t, nil, apply(&pb.Settings{HotKeys: new(true), Replicas: new(uint32(3))}, equalNodes(5)...))
	hot := next(t, plain, steer(Steering{On: plain, HotKeys: &pb.HotKeys{Keys: []*pb.HotKey{{Position: 7, ReaderSlots: []uint32{1, 2, 3, 4}}}}}))
	for _, target := range []*pb.PinTarget{positionTarget(7), shardTarget(0)} {
		pair := next(t, hot, pinTo(target, "n0", "n3"))
		assert.Equal(t, []uint16{3}, pair.Readers(7))
		assert.Equal(t, []uint16{2}, next(t, pair, pinTo(positionTarget(7), "n2")).Readers(7))

		alone := next(t, hot, pinTo(target, "n0"))
		follower, err := hot.Apply(alone.DeltaFrom(hot))
		require.NoError(t, err)
		assert.Empty(t, follower.Readers(7))
		assert.True(t, follower.IsHot(7))
		assert.Equal(t, hot.Readers(7), next(t, alone, setDown("n0", true)).Readers(7), "the pin has no effect")
	}
	assert.Equal(t, hot.Readers(7), next(t, hot, pinTo(positionTarget(8), "n0")).Readers(7))
}
