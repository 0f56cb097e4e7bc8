package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// sceneRing is the ring that is read in every scene.
const sceneRing = "default"

// scene is a state of the coordinator that no code was tuned to.
type scene struct {
	heading string
	// enter gets there from the scene before.
	enter func(context.Context) error
	// moving is set while a handoff is under way.
	moving bool
}

// The scenes between which only the count of nodes grows.
const mediumScene, largeScene = 1, 3

func (l *lab) scenes() []scene {
	medium, large := l.sceneNodes[0], l.sceneNodes[1]
	fresh := func(nodes int) scene {
		return scene{heading: fmt.Sprintf("%d nodes", nodes), enter: func(ctx context.Context) error { return l.replaceSceneRing(ctx, nodes) }}
	}
	down := func(from, to int) scene {
		return scene{heading: fmt.Sprintf("%d, %d%% down", large, to), enter: func(ctx context.Context) error {
			return l.markDown(ctx, newRandom().Perm(large)[large*from/100:large*to/100])
		}}
	}
	return []scene{
		fresh(3), fresh(medium),
		{fmt.Sprintf("%d, rebalancing", medium), func(ctx context.Context) error { return l.startRebalance(ctx, medium) }, true},
		fresh(large), down(0, 50), down(50, 99),
		{heading: fmt.Sprintf("%d rings", l.sceneRings), enter: l.addRings},
	}
}

// unevenNodes have weights from 0.5 to 8, in zones and racks of unlike sizes.
func unevenNodes(count int) []*pb.Node {
	nodes, random := newFleet(count).nodes(), newRandom()
	for _, node := range nodes {
		node.Weight = new(math.Round(50*math.Pow(16, random.Float64())) / 100)
		node.Zone = fmt.Sprint("zone-", min(random.IntN(5), random.IntN(5)))
		node.Rack = fmt.Sprint("rack-", min(random.IntN(20), random.IntN(20)))
	}
	return nodes
}

func (l *lab) applyUneven(ctx context.Context, name string, nodes, shards int) error {
	settings := &pb.Settings{Replicas: new(uint32(replicaCount)), Shards: new(uint32(shards))}
	_, err := l.api.ApplyRing(ctx, &pb.ApplyRingRequest{Ring: name, Settings: settings, Nodes: unevenNodes(nodes)})
	return err
}

func (l *lab) replaceSceneRing(ctx context.Context, nodes int) error {
	listed, err := l.api.ListRings(ctx, &pb.ListRingsRequest{})
	if len(listed.GetRings()) > 0 {
		_, err = l.api.DeleteRing(ctx, &pb.DeleteRingRequest{Ring: sceneRing, Options: &pb.ChangeOptions{Force: true}})
	}
	if err != nil {
		return err
	}
	return l.applyUneven(ctx, sceneRing, nodes, l.shards)
}

// startRebalance adds a tenth more nodes. Nobody confirms their steps, so it stays under way.
func (l *lab) startRebalance(ctx context.Context, nodes int) error {
	if _, err := l.api.UpdateRing(ctx, &pb.UpdateRingRequest{Ring: sceneRing, Settings: &pb.Settings{Handoff: new(true)}}); err != nil {
		return err
	}
	if err := l.applyUneven(ctx, sceneRing, nodes+nodes/10, l.shards); err != nil {
		return err
	}
	moves, err := l.api.ListMoves(ctx, &pb.ListMovesRequest{Ring: sceneRing})
	if err == nil && len(moves.GetSteps()) == 0 {
		return errors.New("no move is under way")
	}
	return err
}

func (l *lab) markDown(ctx context.Context, ordinals []int) error {
	return l.shareOut(len(ordinals), func(i int) error {
		_, err := l.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Ring: sceneRing, Id: nodeID(ordinals[i]), Down: new(true)})
		return err
	})
}

func (l *lab) addRings(ctx context.Context) error {
	const nodes, shards = 30, 256
	return errors.Join(l.replaceSceneRing(ctx, nodes), l.shareOut(l.sceneRings-1, func(i int) error {
		return l.applyUneven(ctx, fmt.Sprint("other-", i), nodes, shards)
	}))
}

// shareOut has the lab's callers make count calls.
func (l *lab) shareOut(count int, call func(i int) error) error {
	var callers errgroup.Group
	callers.SetLimit(l.callers)
	for i := range count {
		callers.Go(func() error { return call(i) })
	}
	return callers.Wait()
}
