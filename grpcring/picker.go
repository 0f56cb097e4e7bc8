package grpcring

import (
	"errors"
	"math/bits"

	"google.golang.org/grpc/balancer"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// maxCandidates keeps a caller that is cut off from dialling the whole ring.
const maxCandidates = 3

// usualReaders is how many readers of a hot key fit on the stack.
const usualReaders = 128

// picker routes by one view and one state of the connections. It never changes.
type picker struct {
	*resolution
	connections map[string]balancer.Picker
	wanted      chan<- string
}

func (p *picker) Pick(info balancer.PickInfo) (balancer.PickResult, error) {
	c := callOf(info.Ctx)
	switch {
	case !c.hasKey:
		return balancer.PickResult{}, errNoKey
	case p.view == nil:
		return balancer.PickResult{}, p.err
	}
	if c.anyReader && p.view.IsHot(c.key) {
		if result, err := p.pickReader(c, info); !unreachable(err) {
			return result, err
		}
	}
	if c.nearest && p.zone != "" {
		var room [scheme.MaxReplicas]*client.Node
		replicas, _ := p.view.AppendReplicas(room[:0], c.key) // Lookup fails alike
		for _, node := range replicas {
			if node.Zone != p.zone {
				continue
			}
			if result, err := p.pickNode(node, c, info); !unreachable(err) {
				return result, err
			}
		}
	}
	node, err := p.view.Lookup(c.key)
	if err != nil {
		return p.pickWithoutPrimary(err, c, info)
	}
	result, err := p.pickNode(node, c, info)
	switch {
	case !unreachable(err):
		return result, err
	case !c.nearest && ring.HeldBy(p.view).Handoff() != nil:
		return balancer.PickResult{}, unreachableError{{node, err}}
	}
	return p.pickCandidate(c, info)
}

// pickReader tries a few of a hot key's readers, in an order that the call's draw fixes.
// Those of a reader that cannot be reached so spread evenly over the others.
func (p *picker) pickReader(c call, info balancer.PickInfo) (balancer.PickResult, error) {
	var room [usualReaders]*client.Node
	readers, err := p.view.AppendReaders(room[:0], c.key)
	for range min(len(readers), maxCandidates) {
		var drawn uint64
		drawn, c.draw = bits.Mul64(c.draw, uint64(len(readers)))
		var result balancer.PickResult
		if result, err = p.pickNode(readers[drawn], c, info); !unreachable(err) {
			return result, err
		}
		readers[drawn] = readers[0]
		readers = readers[1:]
	}
	return balancer.PickResult{}, err
}

// pickWithoutPrimary handles a failed lookup. With handoff, backups may serve on.
func (p *picker) pickWithoutPrimary(cause error, c call, info balancer.PickInfo) (balancer.PickResult, error) {
	if c.nearest {
		if result, err := p.pickCandidate(c, info); !unreachable(err) {
			return result, err
		}
	}
	if errors.Is(cause, client.ErrShardMoving) {
		return balancer.PickResult{}, ring.Refusal(cause.Error(), p.view.Epoch(), p.view.Version()).Err()
	}
	return balancer.PickResult{}, refusal(cause)
}

// pickCandidate is the slow path, for a key whose own node cannot be reached.
func (p *picker) pickCandidate(c call, info balancer.PickInfo) (balancer.PickResult, error) {
	failures := make(unreachableError, 0, maxCandidates)
	for node := range p.view.Candidates(c.key) {
		result, err := p.pickNode(node, c, info)
		if !unreachable(err) {
			return result, err
		}
		if failures = append(failures, failure{node, err}); len(failures) == maxCandidates {
			break
		}
	}
	return balancer.PickResult{}, failures
}

// pickNode gives ErrNoSubConnAvailable while the node's connection is worth waiting for.
func (p *picker) pickNode(node *client.Node, c call, info balancer.PickInfo) (balancer.PickResult, error) {
	if node.Address == "" {
		return balancer.PickResult{}, errNoAddress
	}
	connection, known := p.connections[node.Address]
	if !known {
		select {
		case p.wanted <- node.Address:
		default: // A full queue is sure to bring a new picker, and this call asks again.
		}
		return balancer.PickResult{}, balancer.ErrNoSubConnAvailable
	}
	result, err := connection.Pick(info)
	if err == nil && c.sentTo != nil {
		c.sentTo.Store(node)
	}
	return result, err
}

func unreachable(err error) bool {
	return err != nil && !errors.Is(err, balancer.ErrNoSubConnAvailable)
}
