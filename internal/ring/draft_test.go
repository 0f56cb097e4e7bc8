package ring

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func TestRefusalsNameTheCauseAndChangeNothing(t *testing.T) {
	const (
		bad    = pb.Reason_REASON_INVALID
		limit  = pb.Reason_REASON_LIMIT_REACHED
		exists = pb.Reason_REASON_ALREADY_EXISTS
		force  = pb.Reason_REASON_NEEDS_FORCE
		absent = pb.Reason_REASON_NODE_NOT_FOUND
	)
	sharded := next(t, nil, apply(&pb.Settings{Shards: new(uint32(64))}, &pb.Node{Id: "a", Weight: new(2.0)}, &pb.Node{Id: "b"}))
	points := next(t, nil, apply(&pb.Settings{Scheme: "vnodes"}, &pb.Node{Id: "a", Tokens: []uint64{40}}, &pb.Node{Id: "b", HashName: "old"}))
	lone := next(t, nil, apply(nil, &pb.Node{Id: "a"}))
	weigh := func(weight float64) func(*Draft) error { return add(&pb.Node{Id: "c", Weight: &weight}) }
	create := func(s *pb.Settings) func(*Draft) error { return func(d *Draft) error { return d.Create(s) } }

	for _, c := range []struct {
		base   *Ring
		edit   func(*Draft) error
		reason pb.Reason
		says   string
	}{
		{sharded, weigh(math.NaN()), bad, "weight NaN"},
		{sharded, weigh(math.Inf(1)), bad, "weight +Inf"},
		{sharded, weigh(0), bad, "weight 0"},
		{sharded, weigh(-1), bad, "weight -1"},
		{sharded, weigh(0.0009), bad, "use 0.001 to 1,000,000"},
		{sharded, weigh(1_000_001), bad, "use 0.001 to 1,000,000"},
		{sharded, add(nil), bad, "id is empty"},
		{sharded, add(&pb.Node{Id: strings.Repeat("x", 254)}), bad, "254 bytes, over the limit of 253"},
		{sharded, add(&pb.Node{Id: "c,d"}), bad, "comma"},
		{sharded, add(&pb.Node{Id: "c\n"}), bad, `"c\n" has a character that cannot be printed`},
		{sharded, add(&pb.Node{Id: "c", Zone: "eu "}), bad, "space"},
		{sharded, add(&pb.Node{Id: "c", Address: "\x1b[2J"}), bad, "cannot be printed"},
		{sharded, add(&pb.Node{Id: "c", Tokens: []uint64{1}}), bad, `scheme "balanced" does not use`},
		{sharded, add(&pb.Node{Id: "c", HashName: "d"}), bad, `scheme "balanced" does not use`},
		{sharded, add(&pb.Node{Id: "a"}), exists, `node "a" already exists with weight 2; use "node update" to change it`},
		{sharded, remove(), bad, "no node is named"},
		{sharded, remove("b", "c"), absent, `no node "c"`},
		{sharded, remove("a"), force, "66.7% of the weight"},
		{lone, remove("a"), force, "last node"},
		{lone, func(d *Draft) error { return d.Delete(time.Now(), false) }, force, "still has nodes"},
		{sharded, func(d *Draft) error { return d.Apply(&pb.ApplyRingRequest{Prune: true}) }, force, "more than half"},
		{sharded, func(d *Draft) error { return d.ReplaceNode("a", "b", nil) }, exists, "needs a new id"},
		{sharded, func(d *Draft) error { return d.UpdateNode(&pb.UpdateNodeRequest{Id: "a", Weight: new(0.0)}) }, bad, "weight 0"},
		{sharded, apply(nil, &pb.Node{Id: "a"}, &pb.Node{Id: "c"}, &pb.Node{Id: "c"}), bad, `duplicate node id "c"`},
		{sharded, apply(nil, equalNodes(MaxNodes-1)...), limit, "20001 nodes are over the limit of 20000"},
		{sharded, apply(&pb.Settings{Shards: new(uint32(96))}), bad, "multiple of 64"},
		{sharded, apply(&pb.Settings{Scheme: "vnodes"}), bad, `"ring rollback" takes it back`},
		{sharded, apply(&pb.Settings{HashTag: new("{}")}), bad, "cannot go from hash tag"},
		{sharded, create(nil), exists, "other settings"},
		{points, add(&pb.Node{Id: "c", Tokens: []uint64{7, 40}}), bad, `nodes "a" and "c" have duplicate token 40`},
		{points, add(&pb.Node{Id: "c", Tokens: []uint64{7, 7}}), bad, `node "c" has duplicate token 7`},
		{points, add(&pb.Node{Id: "old"}), bad, `would both be placed as "old"`},
		{points, weigh(25_000), limit, "the limit is 4000000"},
		{nil, add(&pb.Node{Id: "a"}), pb.Reason_REASON_RING_NOT_FOUND, `ring "cache" does not exist`},
		{nil, create(&pb.Settings{Scheme: "best"}), bad, `unknown scheme "best"; use one of balanced`},
		{nil, create(&pb.Settings{Hash: "md4"}), bad, `unknown hash "md4"`},
		{nil, create(&pb.Settings{Replicas: new(uint32(0))}), bad, "replicas is 0"},
		{nil, create(&pb.Settings{Replicas: new(uint32(10))}), bad, "limit of 9"},
		{nil, create(&pb.Settings{Shards: new(uint32(1<<20 + 1))}), bad, "limit of 1048576"},
		{nil, create(&pb.Settings{Shards: new(uint32(1 << 20)), Replicas: new(uint32(4))}), bad, "limit of 3145728"},
		{nil, create(&pb.Settings{Vnodes: new(uint32(10))}), bad, "has no vnodes setting"},
		{nil, create(&pb.Settings{Scheme: "vnodes", Shards: new(uint32(10))}), bad, "has no shards setting"},
		{nil, create(&pb.Settings{MaxOverload: new(0.5)}), bad, "max_overload is 0.5"},
		{nil, create(&pb.Settings{MaxOverload: new(math.NaN())}), bad, "max_overload is NaN"},
		{nil, create(handoffRing(1<<18+1, 1)), bad, "limit of 262144 for a ring with handoff"},
		{nil, create(&pb.Settings{Scheme: "vnodes", Handoff: new(true)}), bad, "no shards to hand off"},
		{nil, create(&pb.Settings{HashTag: new("{")}), bad, "opening and a closing"},
	} {
		t.Run(c.says, func(t *testing.T) {
			draft := NewDraft("cache", c.base)
			err := c.edit(draft)
			require.ErrorContains(t, err, c.says)
			assert.Equal(t, c.reason, ReasonOf(err))
			assert.Zero(t, draft.Changes())
			if c.base != nil {
				assert.Equal(t, c.base.Stamp(), draft.Build(c.base.Stamp()).Stamp())
			}
		})
	}
}

func TestRepeatingAChangeChangesNothing(t *testing.T) {
	node := &pb.Node{Id: "a", Address: "a:1", Tokens: []uint64{9, 3}}
	settings := &pb.Settings{Scheme: "vnodes"}
	draft := NewDraft("cache", next(t, nil, apply(settings, node)))
	require.NoError(t, draft.AddNode(&pb.Node{Id: "a", Address: "a:1", Tokens: []uint64{3, 9}, Weight: new(1.0), HashName: "a", Share: new(1.0)}))
	require.NoError(t, draft.Create(&pb.Settings{Scheme: "vnodes", Vnodes: new(uint32(160))}))
	require.NoError(t, apply(nil, &pb.Node{Id: "a", Address: "a:1"})(draft))
	require.NoError(t, draft.UpdateNode(&pb.UpdateNodeRequest{Id: "a", Address: new("a:1")}))
	assert.Zero(t, draft.Changes())
}

func TestChangesThatMoveNoKey(t *testing.T) {
	for _, scheme := range []string{"balanced", "vnodes"} {
		r := next(t, nil, apply(&pb.Settings{Scheme: scheme, Replicas: new(uint32(2))}, equalNodes(7)...))
		edits := map[string]func(*Draft) error{
			"address": func(d *Draft) error { return d.UpdateNode(&pb.UpdateNodeRequest{Id: "n1", Address: new("b:2")}) },
			"out and in": func(d *Draft) error {
				require.NoError(t, remove("n3")(d))
				return d.AddNode(&pb.Node{Id: "n3"})
			},
		}
		if scheme == "balanced" {
			edits["three times the shards"] = apply(&pb.Settings{Shards: new(uint32(3 << 16))})
		}
		for name, edit := range edits {
			assert.Empty(t, slices.Collect(Differences(r, next(t, r, edit))), "%s: %s", scheme, name)
		}
	}
}

func TestAReplacementInheritsThePlace(t *testing.T) {
	for _, scheme := range []string{"balanced", "vnodes"} {
		before := next(t, nil, apply(&pb.Settings{Scheme: scheme, Replicas: new(uint32(2))}, equalNodes(5)...))
		after := next(t, before, func(d *Draft) error { return d.ReplaceNode("n2", "interim", nil) })
		after = next(t, after, func(d *Draft) error { return d.ReplaceNode("interim", "heir", new("h:1")) })
		// A ring file that lists the heir knows nothing of its past.
		after = next(t, after, apply(nil, &pb.Node{Id: "heir", Address: "h:2"}))
		random := rand.New(rand.NewPCG(1, 1))
		for range 2000 {
			position := random.Uint64()
			want := idsAt(before, position)
			if i := slices.Index(want, "n2"); i >= 0 {
				want[i] = "heir"
			}
			require.Equal(t, want, idsAt(after, position), scheme)
		}
	}
}

func TestOnlyPruneRemovesUnlistedNodes(t *testing.T) {
	r := next(t, nil, apply(nil, equalNodes(4)...))
	assert.Equal(t, 4, next(t, r, apply(nil, equalNodes(2)...)).Len())
	assert.Equal(t, 2, next(t, r, func(d *Draft) error { return d.Apply(&pb.ApplyRingRequest{Nodes: equalNodes(2), Prune: true}) }).Len())
}

func TestTheFirstChangeMakesTheDefaultRing(t *testing.T) {
	draft := NewDraft(DefaultName, nil)
	require.NoError(t, draft.AddNode(&pb.Node{Id: "a"}))
	ring := draft.Build(Stamp{Version: 1}).Describe()
	assert.Equal(t, "balanced", ring.GetSettings().GetScheme())
	assert.Equal(t, uint32(65536), ring.GetSettings().GetShards())
	assert.InDelta(t, 1, ring.GetNodes()[0].GetShare(), 0)
}

func TestAChangeThatMovesNothingKeepsThePlacement(t *testing.T) {
	for _, healthy := range ringsOfEveryScheme(t) {
		before := next(t, healthy, markDown("n0"))
		after := next(t, before, func(d *Draft) error {
			return d.UpdateNode(&pb.UpdateNodeRequest{Id: "n0", Address: new("elsewhere:1"), Down: new(false)})
		})
		applied, err := before.Apply(after.DeltaFrom(before))
		require.NoError(t, err)
		assert.Same(t, before.Allocated(), after.Allocated())
		assert.Same(t, before.Allocated(), applied.Allocated())
	}
}
