package ring

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

func keyTarget(key string) *pb.PinTarget { return &pb.PinTarget{Kind: &pb.PinTarget_Key{Key: key}} }

func shardTarget(shard uint32) *pb.PinTarget {
	return &pb.PinTarget{Kind: &pb.PinTarget_Shard{Shard: shard}}
}

func positionTarget(position uint64) *pb.PinTarget {
	return &pb.PinTarget{Kind: &pb.PinTarget_Position{Position: position}}
}

func pinTo(target *pb.PinTarget, ids ...string) func(*Draft) error {
	return func(d *Draft) error { return d.AddPin(target, ids) }
}

func setDown(id string, down bool) func(*Draft) error {
	return func(d *Draft) error { return d.UpdateNode(&pb.UpdateNodeRequest{Id: id, Down: &down}) }
}

func routedIDs(t *testing.T, r *Ring, position uint64) []string {
	t.Helper()
	slots, err := r.Route(position, new(scheme.Row))
	require.NoError(t, err)
	return idsOf(r, slots)
}

func TestAPinHoldsWhileItsNodeIsUp(t *testing.T) {
	for _, name := range []string{"balanced", "balanced shard", "vnodes", "rendezvous", "ketama", "maglev"} {
		t.Run(name, func(t *testing.T) {
			plain := next(t, nil, apply(&pb.Settings{Scheme: strings.Fields(name)[0]}, equalNodes(5)...))
			position, target := plain.Placement().Position("k"), keyTarget("k")
			if shard, _ := plain.Placement().Shard(position); name == "balanced shard" {
				target = shardTarget(shard)
			}
			owner, chosen := routedIDs(t, plain, position), "n0"
			if owner[0] == chosen {
				chosen = "n1"
			}
			r := next(t, plain, pinTo(target, chosen))
			assert.Equal(t, []string{chosen}, routedIDs(t, r, position))
			assert.True(t, r.Pinned(position))
			assert.Empty(t, r.pinWarnings())

			down := next(t, r, setDown(chosen, true))
			assert.Equal(t, owner, routedIDs(t, down, position))
			assert.False(t, down.Pinned(position))
			assert.Len(t, down.pinWarnings(), 1)
			assert.Equal(t, []string{chosen}, routedIDs(t, next(t, down, setDown(chosen, false)), position))

			removed := next(t, r, remove(chosen))
			assert.Equal(t, idsAt(next(t, next(t, plain, apply(nil)), remove(chosen)), position), routedIDs(t, removed, position))
			assert.Equal(t, []string{chosen}, routedIDs(t, next(t, removed, add(&pb.Node{Id: chosen})), position))

			replaced := next(t, r, func(d *Draft) error { return d.ReplaceNode(chosen, "heir", nil) })
			assert.Equal(t, []string{"heir"}, routedIDs(t, replaced, position))

			unpinned := next(t, r, func(d *Draft) error { return d.RemovePin(target) })
			assert.Equal(t, plain.Stamp().Digest, unpinned.Stamp().Digest)
			assert.Equal(t, r.Stamp().Digest, next(t, unpinned, func(d *Draft) error { return d.Rollback(r, false) }).Stamp().Digest)
		})
	}
}

func TestAShortPinIsFilledFromOtherZones(t *testing.T) {
	nodes := equalNodes(9)
	for i, node := range nodes {
		node.Zone = fmt.Sprint(i % 3)
	}
	r := next(t, nil, apply(&pb.Settings{Shards: new(uint32(32)), Replicas: new(uint32(3))}, nodes...))
	for shard := range uint32(32) {
		r = next(t, r, pinTo(shardTarget(shard), "n4"))
		zones := map[string]bool{}
		for _, slot := range r.Placement().ShardRow(int(shard)) {
			zones[r.Node(slot).GetZone()] = true
		}
		assert.Len(t, zones, 3)
		assert.Equal(t, "n4", r.Node(r.Placement().ShardRow(int(shard))[0]).GetId())
	}
}

func TestSplittingShardsSplitsTheirPins(t *testing.T) {
	r := next(t, next(t, nil, apply(&pb.Settings{Shards: new(uint32(8))}, equalNodes(8)...)), pinTo(shardTarget(3), "n7"))
	split := next(t, r, func(d *Draft) error { return d.Update(&pb.Settings{Shards: new(uint32(24))}, false) })
	assert.Len(t, split.Pins(), 3)
	assert.Empty(t, slices.Collect(Differences(r, split)))
}

func TestBadPinsAreRefused(t *testing.T) {
	r := next(t, nil, apply(&pb.Settings{Shards: new(uint32(8)), Replicas: new(uint32(2))}, equalNodes(3)...))
	listed := func(pins ...*pb.Pin) func(*Draft) error {
		return func(d *Draft) error { return d.Apply(&pb.ApplyRingRequest{Pins: &pb.Pins{Pins: pins}}) }
	}
	var many []*pb.Pin
	for i := range 30_000 {
		many = append(many, &pb.Pin{Key: fmt.Sprint(i), NodeIds: []string{"n0"}})
	}
	for want, edit := range map[string]func(*Draft) error{
		"no shard 8; use 0 to 7":   pinTo(shardTarget(8), "n0"),
		`has no node "x"`:          pinTo(shardTarget(1), "x"),
		"names 0 nodes":            pinTo(shardTarget(1)),
		"names 3 nodes":            pinTo(shardTarget(1), "n0", "n1", "n2"),
		`names node "n0" twice`:    pinTo(shardTarget(1), "n0", "n0"),
		"needs a key, a position":  pinTo(nil, "n0"),
		"over the limit of 64 KiB": pinTo(keyTarget(strings.Repeat("k", MaxKeyBytes+1)), "n0"),
		"has two pins":             listed(many[0], many[0]),
		"lies elsewhere":           listed(&pb.Pin{Key: "k", Target: &pb.Pin_Shard{}, NodeIds: []string{"n0"}}),
		"limit of 256 KiB":         listed(many...),
	} {
		require.ErrorContains(t, edit(NewDraft("cache", r)), want)
	}
	handoff := &pb.Settings{Handoff: new(true)}
	require.ErrorContains(t, NewDraft("cache", next(t, r, pinTo(keyTarget("k"), "n0"))).Update(handoff, false), "moves whole shards")
	assert.ErrorContains(t, NewDraft("cache", next(t, r, apply(handoff))).AddPin(keyTarget("k"), []string{"n0"}), "moves whole shards")
}

func TestAPinnedShardGoesThroughHandoff(t *testing.T) {
	r := next(t, nil, apply(&pb.Settings{Shards: new(uint32(2))}, equalNodes(2)...))
	r = next(t, r, apply(&pb.Settings{Handoff: new(true)}))
	owner, other := idsAt(r, 0)[0], idsAt(r, math.MaxUint64)[0]
	r = next(t, r, pinTo(shardTarget(0), other))
	assert.Equal(t, []string{owner}, routedIDs(t, r, 0), "the data has yet to move")
	move := r.Handoff().Shard(0).Move
	assert.Equal(t, pb.Step_STEP_PREPARE, move.Step)
	assert.Equal(t, other, r.Node(move.To).GetId())
}

func TestAPinsSummaryLeavesItsKeyOut(t *testing.T) {
	d := NewDraft("cache", next(t, nil, apply(nil, equalNodes(2)...)))
	require.NoError(t, d.AddPin(keyTarget("alice@example.com"), []string{"n0"}))
	assert.Regexp(t, `^pin position \d+ to "n0"$`, d.Summary())
}

// Whatever happens to nodes and pins, a follower has the same ring, and Differences
// names exactly the positions whose nodes changed.
func TestPinsSurviveRandomHistories(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		positions := []uint64{0, 1, 2, math.MaxUint64 - 1, math.MaxUint64, 1 << 63, 1<<63 - 1, random.Uint64(), random.Uint64()}
		r := next(t, nil, apply(randomSettings(random)))
		follower := r
		for range 40 {
			before := r
			r = next(t, r, func(d *Draft) error {
				id := fmt.Sprint("n", random.IntN(12))
				target := []*pb.PinTarget{positionTarget(positions[random.IntN(len(positions))]), shardTarget(random.Uint32N(3))}[random.IntN(2)]
				// A refused change is skipped.
				_ = []func(*Draft) error{
					randomEdit(random), pinTo(target, id), pinTo(target, id, "n0"), setDown(id, random.IntN(2) == 0),
					func(d *Draft) error { return d.RemovePin(target) },
				}[random.IntN(5)](d)
				return nil
			})
			var err error
			if delta := r.DeltaFrom(before); delta != nil && random.IntN(4) > 0 {
				follower, err = follower.Apply(delta)
			} else {
				follower, err = FromSnapshot(r.Snapshot())
			}
			require.NoError(t, err)

			changed := slices.Collect(Differences(before, r))
			for i, d := range changed {
				require.True(t, d.First <= d.Last && (i == 0 || changed[i-1].Last < d.First), "seed %d: %v", seed, changed)
			}
			for _, position := range positions {
				was, is := idsOf(before, before.placedOrNone(position)), idsOf(r, r.placedOrNone(position))
				require.Equal(t, is, idsOf(follower, follower.placedOrNone(position)))
				require.Len(t, slices.Compact(slices.Sorted(slices.Values(is))), r.Placement().Width())
				at := slices.IndexFunc(changed, func(d scheme.Difference) bool { return d.First <= position && position <= d.Last })
				require.Equal(t, slices.Equal(was, is), at < 0, "seed %d", seed)
				if at >= 0 {
					require.Equal(t, was, idsOf(before, changed[at].From))
					require.Equal(t, is, idsOf(r, changed[at].To))
				}
			}
		}
	}
}
