package ring

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

func markDown(ids ...string) func(*Draft) error {
	return func(d *Draft) error {
		for _, id := range ids {
			if err := d.UpdateNode(&pb.UpdateNodeRequest{Id: id, Down: new(true)}); err != nil {
				return err
			}
		}
		return nil
	}
}

func routed(t *testing.T, r *Ring, position uint64) []string {
	t.Helper()
	slots, err := r.Route(position, new(scheme.Row))
	require.NoError(t, err)
	return r.ids(slots)
}

func candidates(r *Ring, position uint64) (ids []string) {
	r.WalkCandidates(position, func(slot uint16) bool {
		ids = append(ids, r.Node(slot).GetId())
		return true
	})
	return ids
}

// ringsOfEveryScheme have eight nodes, and replicas and weights where the scheme has them.
func ringsOfEveryScheme(t *testing.T) (rings []*Ring) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range scheme.Names() {
		nodes := equalNodes(8)
		for i := 0; name == "cassandra" && i < 800; i++ {
			nodes[i%8].Tokens = append(nodes[i%8].Tokens, random.Uint64())
		}
		rings = append(rings, next(t, nil, apply(&pb.Settings{Scheme: name}, nodes...)))
		nodes[5].Weight = new(3.0)
		if draft := NewDraft("cache", nil); apply(&pb.Settings{Scheme: name, Replicas: new(uint32(3))}, nodes...)(draft) == nil {
			rings = append(rings, draft.Build(Stamp{Version: 1}))
		}
	}
	return rings
}

func TestEverySchemeRoutesRoundDownNodesInAFixedOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, healthy := range ringsOfEveryScheme(t) {
		var down []string
		reused := new(pb.LookupResponse)
		for _, n := range random.Perm(8)[:7] {
			down = append(down, fmt.Sprint("n", n))
			r := next(t, healthy, markDown(down...))
			require.Empty(t, slices.Collect(Differences(healthy, r)), "down is not removed")
			isDown := func(id string) bool { return slices.Contains(down, id) }
			for range 40 {
				position := r.Placement().Position(fmt.Sprint(random.Uint64()))
				order := candidates(healthy, position)
				require.Len(t, order, 8)
				order = slices.DeleteFunc(order, isDown)
				require.Equal(t, order, candidates(r, position), r.Settings().GetScheme())

				owners := idsAt(r, position)
				up := slices.DeleteFunc(slices.Clone(owners), isDown)
				require.Equal(t, order[:max(len(up), 1)], routed(t, r, position))

				answer, err := r.Answer(position, true)
				require.NoError(t, err)
				r.Refill(reused, position, true)
				require.True(t, proto.Equal(answer, reused))
				require.Len(t, answer.GetPassedOver(), len(owners)-len(up))
				require.Len(t, answer.GetStandIns(), min(len(owners), len(order))-len(up))
				for i, standIn := range answer.GetStandIns() {
					require.Equal(t, order[len(up)+i], standIn.GetNode().GetId())
					require.Equal(t, answer.GetPassedOver()[i].GetId(), standIn.GetForId())
				}
			}
		}
	}
}

func TestADownNodesKeysScatter(t *testing.T) {
	for _, healthy := range ringsOfEveryScheme(t) {
		if healthy.Settings().GetScheme() == "groupcache" {
			continue // CRC-32 gives the points of like-named nodes the same few neighbours
		}
		r, taken := next(t, healthy, markDown("n3")), map[string]int{}
		for i := range 4000 {
			if position := r.Placement().Position(fmt.Sprint(uint64(i) * 0x9e3779b97f4a7c15)); idsAt(r, position)[0] == "n3" {
				taken[routed(t, r, position)[0]]++
			}
		}
		assert.GreaterOrEqual(t, len(taken), 6, "%s: %v", r.Settings().GetScheme(), taken)
	}
}

func TestRendezvousRoutesAsIfTheNodeWereGone(t *testing.T) {
	for _, healthy := range ringsOfEveryScheme(t) {
		if name := healthy.Settings().GetScheme(); name == "rendezvous" || name == "go-redis" {
			down, gone := next(t, healthy, markDown("n1", "n2", "n4")), next(t, healthy, remove("n1", "n2", "n4"))
			for i := range 1000 {
				position := gone.Placement().Position(fmt.Sprint(i))
				require.Equal(t, idsAt(gone, position)[0], routed(t, down, position)[0])
			}
		}
	}
}

func TestNoSurvivorOfOneFailureIsOverloaded(t *testing.T) {
	for _, replicas := range []uint32{1, 3} {
		atOnce := next(t, nil, apply(&pb.Settings{Replicas: &replicas}, equalNodes(100)...))
		oneByOne := next(t, nil, apply(&pb.Settings{Replicas: &replicas}))
		for _, node := range equalNodes(100) {
			oneByOne = next(t, oneByOne, add(node))
		}
		for _, healthy := range []*Ring{atOnce, oneByOne} {
			for _, dead := range []string{"n0", "n1", "n50", "n99"} {
				r, load := next(t, healthy, markDown(dead)), make([]int, 100)
				for shard := range uint64(1 << 16) {
					slots, _ := r.Route(shard<<48, new(scheme.Row))
					load[slots[0]]++
				}
				assert.LessOrEqual(t, float64(slices.Max(load)), 1.05*(1<<16)/99)
			}
		}
	}
}

func TestOnDownFailNamesTheOwner(t *testing.T) {
	r := next(t, next(t, nil, withTable(3, 0, 1, 1, 0, 1, 2, 2, 0)), markDown("n0", "n1"))
	assert.Equal(t, []string{"n2"}, routed(t, r, 0))
	r = next(t, r, apply(&pb.Settings{OnDown: "fail"}))
	_, err := r.Answer(1<<62, false)
	require.ErrorContains(t, err, `belongs to node "n1", which is down`)
	assert.Equal(t, pb.Reason_REASON_NODE_DOWN, ReasonOf(err))
	assert.Empty(t, candidates(r, 0))
	assert.Equal(t, []uint32{0, 1}, r.AnswerBatch([]uint64{0, 2 << 62}).GetNodeCounts())

	followed, err := FromSnapshot(r.Snapshot())
	require.NoError(t, err)
	requireSame(t, r, followed)

	r = next(t, next(t, r, apply(&pb.Settings{OnDown: "reroute"})), markDown("n2"))
	_, err = r.Answer(0, false)
	assert.ErrorContains(t, err, "no node is up")
}

func TestRoutingRoundDownNodesDoesNotAllocate(t *testing.T) {
	for _, healthy := range ringsOfEveryScheme(t) {
		r, answer := next(t, healthy, markDown("n0", "n1", "n2", "n3", "n4", "n5")), new(pb.LookupResponse)
		assert.Zero(t, testing.AllocsPerRun(1, func() {
			for i := range uint64(100) {
				r.Refill(answer, i*0x9e3779b97f4a7c15, false)
				r.WalkCandidates(answer.GetPosition(), func(uint16) bool { return true })
			}
		}), r.Settings().GetScheme())
	}
}
