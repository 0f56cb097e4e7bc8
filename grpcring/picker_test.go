package grpcring

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/balancer"
	"google.golang.org/grpc/balancer/base"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

// connectedPicker has a ring of two replicas, with a ready connection to each.
func connectedPicker(t testing.TB) *picker {
	t.Helper()
	coordinator := coordinatortest.Embedded(t)
	defer coordinator.Stop()
	c, err := client.New(coordinator.Addr)
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Close()) }()
	_, err = c.API().ApplyRing(t.Context(), &pb.ApplyRingRequest{
		Settings: &pb.Settings{Replicas: new(uint32(2))},
		Nodes:    []*pb.Node{{Id: "a", Address: "a:1", Zone: "near"}, {Id: "b", Address: "b:1", Zone: "far"}},
	})
	require.NoError(t, err)
	ring, err := c.Watch(t.Context(), "")
	require.NoError(t, err)
	ready := base.NewErrPicker(nil)
	return &picker{
		resolution:  &resolution{config: &config{zone: "near"}, view: ring.Snapshot()},
		connections: map[string]balancer.Picker{"a:1": ready, "b:1": ready},
	}
}

// It is not parallel, as it counts the whole process's allocations.
func TestPickDoesNotAllocate(t *testing.T) {
	p, keyed := connectedPicker(t), WithKey(t.Context(), "k")
	tracked, _ := TrackNode(keyed)
	for _, ctx := range []context.Context{keyed, WithNearestReplica(keyed), WithAnyReader(keyed), tracked} {
		var err error
		assert.Zero(t, testing.AllocsPerRun(1000, func() { _, err = p.Pick(balancer.PickInfo{Ctx: ctx}) }))
		require.NoError(t, err)
	}
}

func TestBoundedPickDoesNotAllocate(t *testing.T) {
	p, info := connectedPicker(t), balancer.PickInfo{Ctx: WithKey(t.Context(), "k")}
	BoundedLoads(1.25).(option).set(p.config)
	p.bySlot = p.view.Nodes()
	p.slots = map[*client.Node]uint16{p.bySlot[0]: 0, p.bySlot[1]: 1}
	assert.Zero(t, testing.AllocsPerRun(1000, func() {
		result, _ := p.Pick(info)
		result.Done(balancer.DoneInfo{})
	}))
}

func BenchmarkWithKeyAndPick(b *testing.B) {
	p, ctx := connectedPicker(b), b.Context()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := p.Pick(balancer.PickInfo{Ctx: WithKey(ctx, "user:42")}); err != nil {
			b.Fatal(err)
		}
	}
}
