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
	upNodes
	connections map[string]balancer.Picker
	wanted      chan<- string
}

// choice is a node and its connection.
type choice struct {
	balancer.PickResult
	node *client.Node
}

func (p *picker) Pick(info balancer.PickInfo) (balancer.PickResult, error) {
	c := callOf(info.Ctx)
	var chosen choice
	var err error
	switch {
	case !c.hasKey:
		err = errNoKey
	case p.view == nil:
		err = p.err
	case p.loads != nil:
		chosen, err = p.pickBounded(c, info)
	default:
		chosen, err = p.pickUsual(c, info)
	}
	if err == nil && c.sentTo != nil {
		c.sentTo.Store(chosen.node)
	}
	return chosen.PickResult, err
}

// pickUsual takes no account of load.
func (p *picker) pickUsual(c call, info balancer.PickInfo) (choice, error) {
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
			if result, err := p.pickNode(node, info); !unreachable(err) {
				return result, err
			}
		}
	}
	node, err := p.view.Lookup(c.key)
	if err != nil {
		return p.pickWithoutPrimary(err, c, info)
	}
	result, err := p.pickNode(node, info)
	switch {
	case !unreachable(err):
		return result, err
	case !c.nearest && ring.HeldBy(p.view).Handoff() != nil:
		return choice{}, unreachableError{{node, err}}
	}
	return p.pickCandidate(c, info)
}

// pickReader tries a few of a hot key's readers, in an order that the call's draw fixes.
// Those of a reader that cannot be reached so spread evenly over the others.
func (p *picker) pickReader(c call, info balancer.PickInfo) (choice, error) {
	var room [usualReaders]*client.Node
	readers, err := p.view.AppendReaders(room[:0], c.key)
	for range min(len(readers), maxCandidates) {
		var drawn uint64
		drawn, c.draw = bits.Mul64(c.draw, uint64(len(readers)))
		var result choice
		if result, err = p.pickNode(readers[drawn], info); !unreachable(err) {
			return result, err
		}
		readers[drawn] = readers[0]
		readers = readers[1:]
	}
	return choice{}, err
}

// pickWithoutPrimary handles a failed lookup. With handoff, backups may serve on.
func (p *picker) pickWithoutPrimary(cause error, c call, info balancer.PickInfo) (choice, error) {
	if c.nearest {
		if result, err := p.pickCandidate(c, info); !unreachable(err) {
			return result, err
		}
	}
	if errors.Is(cause, client.ErrShardMoving) {
		return choice{}, ring.Refusal(cause.Error(), versionOf(p.view)).Err()
	}
	return choice{}, refusal(cause)
}

// pickCandidate is the slow path, for a key whose own node cannot be reached.
func (p *picker) pickCandidate(c call, info balancer.PickInfo) (choice, error) {
	failures := make(unreachableError, 0, maxCandidates)
	for node := range p.view.Candidates(c.key) {
		result, err := p.pickNode(node, info)
		if !unreachable(err) {
			return result, err
		}
		if failures = append(failures, failure{node, err}); len(failures) == maxCandidates {
			break
		}
	}
	return choice{}, failures
}

// pickNode gives ErrNoSubConnAvailable while the node's connection is worth waiting for.
func (p *picker) pickNode(node *client.Node, info balancer.PickInfo) (choice, error) {
	if node.Address == "" {
		return choice{}, errNoAddress
	}
	connection, known := p.connections[node.Address]
	if !known {
		select {
		case p.wanted <- node.Address:
		default: // A full queue is sure to bring a new picker, and this call asks again.
		}
		return choice{}, balancer.ErrNoSubConnAvailable
	}
	result, err := connection.Pick(info)
	return choice{result, node}, err
}

func unreachable(err error) bool {
	return err != nil && !errors.Is(err, balancer.ErrNoSubConnAvailable)
}
