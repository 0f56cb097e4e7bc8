package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/allocate"
)

// ringKinds make rings of mixed nodes with 3 replicas.
var ringKinds = []struct {
	name string
	// judged is set if the kind has a target.
	judged  bool
	request func(nodes, shards int) *pb.ApplyRingRequest
}{
	{"plain", true, plainRing},
	{"skewed-and-pinned", true, skewedRing},
	{"handoff", false, func(nodes, shards int) *pb.ApplyRingRequest {
		request := plainRing(nodes, shards/4) // the most that handoff allows
		request.Settings.Handoff = new(true)
		return request
	}},
	{"vnodes", false, func(nodes, _ int) *pb.ApplyRingRequest {
		return &pb.ApplyRingRequest{Settings: &pb.Settings{Scheme: "vnodes", Replicas: new(uint32(3))}, Nodes: mixedNodes(nodes)}
	}},
}

func measureLargeChange(ctx context.Context, l *lab) (result, error) {
	nodes, shards := 10*l.nodes, 16*l.shards
	out := result{title: fmt.Sprintf("Commit one change, up to %d nodes and %d shards, 3 replicas", nodes, shards)}
	var tenth, middle, slowest []figure
	for _, kind := range ringKinds {
		events := l.events
		if !kind.judged {
			events = l.rounds
		}
		small, err := l.timeChanges(ctx, kind.request(nodes/10, shards/10), events)
		if err != nil {
			return out, err
		}
		large, err := l.timeChanges(ctx, kind.request(nodes, shards), events)
		if err != nil {
			return out, err
		}
		tenth, middle = append(tenth, figure{kind.name, small[events/2]}), append(middle, figure{kind.name, large[events/2]})
		slowest = append(slowest, figure{kind.name, slices.Max(large)})
		if kind.judged {
			out.verdicts = append(out.verdicts, unrivalled(fmt.Sprintf("Slowest change of %d nodes, %s", nodes, kind.name), milliseconds, slices.Max(large)).atMost(250))
		}
	}
	out.columns = []column{{"Median at a tenth of the size", milliseconds, tenth}, {"Median", milliseconds, middle}, {"Slowest", milliseconds, slowest}}
	return out, nil
}

// timeChanges gives, sorted, the milliseconds of some changes to a new ring, which it then deletes.
func (l *lab) timeChanges(ctx context.Context, request *pb.ApplyRingRequest, count int) ([]float64, error) {
	request.Ring = "timed"
	if _, err := l.api.ApplyRing(ctx, request); err != nil {
		return nil, err
	}
	o, times := l.operators(request.GetRing(), len(request.GetNodes()), 1)[0], make([]float64, count)
	for i := range times {
		start := time.Now()
		if _, err := o.change(ctx); err != nil {
			return nil, err
		}
		times[i] = inMilliseconds(time.Since(start))
	}
	slices.Sort(times)
	_, err := l.api.DeleteRing(ctx, &pb.DeleteRingRequest{Ring: request.GetRing(), Options: &pb.ChangeOptions{Force: true}})
	return times, err
}

func plainRing(nodes, shards int) *pb.ApplyRingRequest {
	return &pb.ApplyRingRequest{Settings: &pb.Settings{Replicas: new(uint32(3)), Shards: new(uint32(shards))}, Nodes: mixedNodes(nodes)}
}

// skewedRing is as balancing load leaves a ring: each node has from a half to one and a
// half times its share. It also has a pinned shard or position for every tenth node.
func skewedRing(nodes, shards int) *pb.ApplyRingRequest {
	request := plainRing(nodes, shards)
	request.Settings.BalanceLoad, request.Pins = new(true), &pb.Pins{}
	random, spec := newRandom(), specOf(request.GetNodes(), shards, 3)
	for i := range spec.Nodes {
		spec.Nodes[i].Weight = spec.Nodes[i].Weight * (50 + random.Uint64N(101)) / 100
	}
	for _, slot := range allocate.Allocate(allocate.NewIdeal(spec), allocate.Table{}, 0).Cells {
		request.Table = append(request.Table, uint32(slot))
	}
	for i := range nodes / 10 {
		pin := &pb.Pin{NodeIds: []string{nodeID(random.IntN(nodes))}, Target: &pb.Pin_Shard{Shard: uint32(i * (shards / nodes))}}
		if i%2 == 1 {
			pin.Target = &pb.Pin_Position{Position: random.Uint64()}
		}
		request.Pins.Pins = append(request.Pins.Pins, pin)
	}
	return request
}

// specOf gives each node its index as its slot.
func specOf(nodes []*pb.Node, shards, replicas int) allocate.Spec {
	spec := allocate.Spec{Shards: shards, Replicas: replicas, MaxOverload: 2 * allocate.Unit}
	for i, n := range nodes {
		spec.Nodes = append(spec.Nodes, allocate.Node{Slot: uint16(i), Weight: uint64(n.GetWeight() * allocate.Unit), Zone: n.GetZone(), Rack: n.GetRack()})
	}
	return spec
}
