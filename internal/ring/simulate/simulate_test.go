package simulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

func join(id string) *pb.SimulationStep {
	return &pb.SimulationStep{Kind: &pb.SimulationStep_Join{Join: id}}
}

func leave(id string) *pb.SimulationStep {
	return &pb.SimulationStep{Kind: &pb.SimulationStep_Leave{Leave: id}}
}

func offered(t testing.TB) []*pb.SimulationScheme {
	t.Helper()
	options, err := Options()
	require.NoError(t, err)
	return options.GetSchemes()
}

// largest reaches every limit at once.
func largest(s *pb.SimulationScheme, hash string) *pb.SimulateRequest {
	request := &pb.SimulateRequest{Scheme: s.GetName(), Hash: hash, Keys: maxKeys}
	if s.GetTakesVnodes() {
		request.Vnodes = new(uint32(maxVnodes))
	}
	for i := range maxNodes {
		request.Nodes = append(request.Nodes, fmt.Sprint("n", i))
	}
	for last := request.GetNodes()[maxNodes-1]; len(request.GetSteps()) < maxSteps; {
		request.Steps = append(request.Steps, leave(last), join(last))
	}
	return request
}

func TestEveryOfferWorksAtTheLimits(t *testing.T) {
	for _, s := range offered(t) {
		for _, hash := range s.GetHashes() {
			response, err := Run(largest(s, hash))
			require.NoError(t, err, "%s with %s", s.GetName(), hash)
			assert.Len(t, response.GetKeys(), maxKeys)
			assert.LessOrEqual(t, len(response.GetPoints()), maxNodes*maxVnodes)
			assert.Equal(t, s.GetTakesShards(), len(response.GetShards()) == maxShards)
			assertArcsHoldTheirKeys(t, response)
		}
	}
}

// assertArcsHoldTheirKeys walks the circle that the page would draw.
func assertArcsHoldTheirKeys(t *testing.T, response *pb.SimulateResponse) {
	t.Helper()
	points, shards := response.GetPoints(), response.GetShards()
	for _, key := range response.GetKeys()[:50] {
		switch {
		case len(points) > 0:
			next := max(0, slices.IndexFunc(points, func(p *pb.SimulatedPoint) bool { return p.GetPosition() >= key.GetPosition() }))
			require.EqualValues(t, next, key.GetArc())
			require.Equal(t, points[next].GetOwner(), key.GetOwner())
		case len(shards) > 0:
			shard := shards[key.GetArc()]
			require.True(t, shard.GetFirst() <= key.GetPosition() && key.GetPosition() <= shard.GetLast())
			require.Equal(t, shard.GetOwner(), key.GetOwner())
		default:
			require.Nil(t, key.Arc)
		}
	}
}

func TestOwnersAreThoseOfARingWithTheSameHistory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range offered(t) {
		present := []string{"a", "b", "c"}
		request := &pb.SimulateRequest{Scheme: s.GetName(), Nodes: slices.Clone(present), Keys: 200}
		if s.GetTakesShards() {
			request.Shards = new(uint32(60))
		}
		var before, after *ring.Ring
		for version := range uint64(10) {
			apply := &pb.ApplyRingRequest{Settings: &pb.Settings{Scheme: s.GetName(), Shards: request.Shards}, Prune: true}
			for _, id := range present {
				apply.Nodes = append(apply.Nodes, &pb.Node{Id: id})
			}
			draft := ring.NewDraft("real", after)
			require.NoError(t, draft.Apply(apply))
			after = draft.Build(ring.Stamp{Version: version + 1})

			response, err := Run(request)
			require.NoError(t, err)
			assertArcsHoldTheirKeys(t, response)
			assert.Equal(t, before != nil, response.GetMovement() != nil)
			for _, key := range response.GetKeys() {
				position := after.Placement().Position(key.GetKey())
				want := [2]string{ownerAt(after, position)}
				if before != nil && ownerAt(before, position) != want[0] {
					want[1] = ownerAt(before, position)
				}
				require.Equal(t, want, [2]string{key.GetOwner(), key.GetPreviousOwner()}, "%v", request)
			}

			id := string(rune('a' + random.IntN(5)))
			switch at := slices.Index(present, id); {
			case at < 0 || len(present) == 1:
				if at >= 0 {
					id += "+"
				}
				present, request.Steps = append(present, id), append(request.Steps, join(id))
			default:
				if s.GetOnlyLastLeaves() {
					at = len(present) - 1
				}
				request.Steps = append(request.Steps, leave(present[at]))
				present = slices.Delete(present, at, at+1)
			}
			before = after
		}
	}
}

func TestFigures(t *testing.T) {
	request := &pb.SimulateRequest{Shards: new(uint32(10)), Nodes: []string{"a", "b", "c"}, Steps: []*pb.SimulationStep{join("d")}}
	response, err := Run(request)
	require.NoError(t, err)
	assert.InDelta(t, (3-2)/2.5, response.GetShareGap(), 1e-9)
	assert.Zero(t, response.GetGap())
	assert.Zero(t, response.GetMovement().GetMoved())

	request.Shards, request.Keys = nil, maxKeys
	response, err = Run(request)
	require.NoError(t, err)
	assert.InDelta(t, 0.25, response.GetMovement().GetEvenMoved(), 1e-9)
	assert.InDelta(t, 0.25, response.GetMovement().GetMoved(), 0.03)
	assert.InDelta(t, 0.75, response.GetMovement().GetModuloMoved(), 0.03)
}

func TestRefusals(t *testing.T) {
	const limit, wrong = pb.Reason_REASON_LIMIT_REACHED, pb.Reason_REASON_INVALID
	one, full := []string{"a"}, largest(&pb.SimulationScheme{}, "").GetNodes()
	steps := func(steps ...*pb.SimulationStep) []*pb.SimulationStep { return steps }
	for message, c := range map[string]struct {
		reason  pb.Reason
		request *pb.SimulateRequest
	}{
		"12 nodes, not 100":       {limit, &pb.SimulateRequest{Nodes: make([]string, 100)}},
		"12 nodes, not 13":        {limit, &pb.SimulateRequest{Nodes: full, Steps: steps(join("x"), leave("x"))}},
		"64 steps":                {limit, &pb.SimulateRequest{Nodes: one, Steps: make([]*pb.SimulationStep, maxSteps+1)}},
		"2000 keys":               {limit, &pb.SimulateRequest{Nodes: one, Keys: maxKeys + 1}},
		"200 vnodes":              {limit, &pb.SimulateRequest{Nodes: one, Scheme: "vnodes", Vnodes: new(uint32(maxVnodes + 1))}},
		"256 shards":              {limit, &pb.SimulateRequest{Nodes: one, Shards: new(uint32(maxShards + 1))}},
		"shards":                  {wrong, &pb.SimulateRequest{Nodes: one, Shards: new(uint32(0))}},
		"no node is given":        {wrong, &pb.SimulateRequest{}},
		"duplicate node id":       {wrong, &pb.SimulateRequest{Nodes: []string{"a", "a"}}},
		"step 1 is empty":         {wrong, &pb.SimulateRequest{Nodes: one, Steps: steps(nil)}},
		"there already":           {wrong, &pb.SimulateRequest{Nodes: one, Steps: steps(join("a"))}},
		"not there":               {wrong, &pb.SimulateRequest{Nodes: one, Steps: steps(leave("b"))}},
		"the only one":            {wrong, &pb.SimulateRequest{Nodes: one, Steps: steps(leave("a"))}},
		"only the last node":      {wrong, &pb.SimulateRequest{Nodes: one, Scheme: "jump", Steps: steps(join("b"), leave("a"), join("c"))}},
		`unknown scheme "spiral"`: {wrong, &pb.SimulateRequest{Nodes: one, Scheme: "spiral"}},
		"has no vnodes":           {wrong, &pb.SimulateRequest{Nodes: one, Vnodes: new(uint32(1))}},
	} {
		_, err := Run(c.request)
		var refusal *ring.Error
		require.ErrorAs(t, err, &refusal, message)
		require.ErrorContains(t, err, message)
		assert.Equal(t, c.reason, refusal.Reason, message)
	}
}

func BenchmarkLargest(b *testing.B) {
	for _, s := range offered(b) {
		b.Run(s.GetName(), func(b *testing.B) {
			request := largest(s, "")
			for b.Loop() {
				_, err := Run(request)
				require.NoError(b, err)
			}
		})
	}
}
