package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/google/uuid"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// mixedNode has a weight from 0.5 to 4, one of 4 zones of unequal size, and one of its 12 racks.
func mixedNode(ordinal int) *pb.Node {
	random, node := rand.New(rand.NewPCG(uint64(ordinal), 3)), newNode(ordinal)
	node.Weight = mixedWeight(random)
	node.Zone, node.Rack = fmt.Sprint("zone-", random.IntN(7)%4), fmt.Sprint("rack-", random.IntN(12))
	return node
}

func mixedWeight(random *rand.Rand) *float64 { return new(float64(500+random.IntN(3500)) / 1000) }

func mixedNodes(count int) []*pb.Node {
	nodes := make([]*pb.Node, count)
	for i := range nodes {
		nodes[i] = mixedNode(i)
	}
	return nodes
}

// freshRequest has a request id: every real caller sends one, and the store has to record it.
func freshRequest() *pb.ChangeOptions {
	return &pb.ChangeOptions{RequestId: uuid.Must(uuid.NewV7()).String()}
}

// operator changes a ring of mixed nodes: a join, a reweight, a leave, and round again.
// The node that leaves is its oldest, so no change undoes a recent one.
type operator struct {
	api  pb.CoordinatorServiceClient
	ring string
	// Its nodes are the ordinals from oldest up to next, stride apart.
	oldest, next, stride int
	changes              int
	random               *rand.Rand
}

// operators share out the nodes of a ring of mixedNodes(nodes). count divides nodes.
func (l *lab) operators(ring string, nodes, count int) []*operator {
	all := make([]*operator, count)
	for i := range all {
		all[i] = &operator{api: l.api, ring: ring, oldest: i, next: nodes + i, stride: count, changes: i, random: rand.New(rand.NewPCG(uint64(i), 4))}
	}
	return all
}

// change fails unless the ring changed.
func (o *operator) change(ctx context.Context) (*pb.ChangeResult, error) {
	var response interface{ GetResult() *pb.ChangeResult }
	var err error
	switch o.changes++; o.changes % 3 {
	case 1:
		response, err = o.api.AddNode(ctx, &pb.AddNodeRequest{Ring: o.ring, Node: mixedNode(o.next), Options: freshRequest()})
		o.next += o.stride
	case 2:
		// The last digits keep it from being a weight that the node has.
		weight := *mixedWeight(o.random) + float64(1+o.changes%999)/1e6
		response, err = o.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Ring: o.ring, Id: nodeID(o.oldest + o.stride), Weight: &weight, Options: freshRequest()})
	default:
		response, err = o.api.RemoveNode(ctx, &pb.RemoveNodeRequest{Ring: o.ring, Ids: []string{nodeID(o.oldest)}, Options: freshRequest()})
		o.oldest += o.stride
	}
	if err == nil && !response.GetResult().GetChanged() {
		err = fmt.Errorf("change %d left ring %q as it was", o.changes, o.ring)
	}
	return response.GetResult(), err
}
