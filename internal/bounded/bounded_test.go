package bounded_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/bounded"
	"github.com/ringward/ringward/internal/ring"
)

func build(t testing.TB, settings *pb.Settings, nodes []*pb.Node, down ...string) *ring.Ring {
	d := ring.NewDraft("r", nil)
	require.NoError(t, d.Apply(&pb.ApplyRingRequest{Settings: settings, Nodes: nodes}))
	for _, id := range down {
		require.NoError(t, d.UpdateNode(&pb.UpdateNodeRequest{Id: id, Down: new(true)}))
	}
	return d.Build(ring.Stamp{Version: 1})
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// drawRings gives one ring twice: as it is used, and rerouting, for its candidates.
// From one draw to the next, an id changes its slot, weight and state.
func drawRings(t *testing.T, random *rand.Rand) (used, rerouting *ring.Ring) {
	var nodes []*pb.Node
	var down []string
	for i, number := range random.Perm(8)[:1+random.IntN(8)] {
		id := fmt.Sprint("node-", number)
		nodes = append(nodes, &pb.Node{Id: id, Weight: new(oneOf(random, 0.125, 1, 1, 3))})
		if i > 0 && random.IntN(4) == 0 {
			down = append(down, id)
		}
	}
	settings := &pb.Settings{Scheme: oneOf(random, "balanced", "vnodes", "rendezvous"), Replicas: new(1 + random.Uint32N(2))}
	if settings.GetScheme() == "balanced" {
		settings.Shards = new(uint32(64))
	}
	rerouting = build(t, settings, nodes, down...)
	settings.OnDown = oneOf(random, "reroute", "fail")
	return build(t, settings, nodes, down...), rerouting
}

func TestEachCallTakesItsFirstCandidateWithinTheBound(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		factor := oneOf(random, 1.015625, 1.25, 2)
		loads, err := bounded.New(factor)
		require.NoError(t, err)
		r, rerouting := drawRings(t, random)
		var tickets []bounded.Ticket
		inFlight := map[int]string{}
		fits := func(slot uint16) bool {
			load, upWeight := 1.0, 0.0
			for _, id := range inFlight {
				if id == r.Node(slot).GetId() {
					load++
				}
			}
			for other, node := range r.Nodes() {
				if r.Routable(other) {
					upWeight += node.GetWeight()
				}
			}
			return load <= math.Ceil(factor*r.Node(slot).GetWeight()*float64(len(inFlight)+1)/upWeight)
		}
		for range 200 {
			switch action := random.IntN(40); {
			case action == 0:
				r, rerouting = drawRings(t, random)
			case action > 25 && len(tickets) > 0:
				// It may have been released before.
				i := random.IntN(len(tickets))
				tickets[i].Release()
				delete(inFlight, i)
			default:
				position := random.Uint64N(4) * 0x9e3779b97f4a7c15
				owner, err := r.Primary(position)
				if err != nil {
					continue
				}
				var want uint16
				rerouting.WalkCandidates(position, func(slot uint16) bool { want = slot; return !fits(slot) })
				slot, ticket := loads.Acquire(r, position, owner, nil)
				require.True(t, fits(slot), "seed %d", seed)
				require.Equal(t, want, slot, "seed %d", seed)
				inFlight[len(tickets)], tickets = r.Node(slot).GetId(), append(tickets, ticket)
			}
		}
	}
}

func BenchmarkAcquireAndRelease(b *testing.B) {
	for _, size := range []int{10, 1000, 10_000} {
		nodes := make([]*pb.Node, size)
		for i := range nodes {
			nodes[i] = &pb.Node{Id: fmt.Sprint("node-", i)}
		}
		r := build(b, nil, nodes)
		b.Run(fmt.Sprint(size, " nodes"), func(b *testing.B) {
			loads, _ := bounded.New(1.25)
			var inFlight [64]bounded.Ticket
			b.ReportAllocs()
			for i := uint64(0); b.Loop(); i++ {
				inFlight[i%64].Release()
				position := i * 0x9e3779b97f4a7c15
				_, inFlight[i%64] = loads.Acquire(r, position, r.Placement().PrimaryAt(position), nil)
			}
		})
	}
}
