package compare

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// tokensPerNode is what Cassandra gives a node when it draws tokens at random.
const tokensPerNode = 256

// EqualNodes describes a ring of node-1 to node-count.
func EqualNodes(count int) *pb.ApplyRingRequest {
	nodes := make([]*pb.Node, count)
	for i := range nodes {
		nodes[i] = &pb.Node{Id: nodeID(i + 1)}
	}
	return &pb.ApplyRingRequest{Nodes: nodes}
}

func nodeID(number int) string { return fmt.Sprintf("node-%d", number) }

// Subject is the ring that every scheme is asked to place.
type Subject struct {
	request *pb.ApplyRingRequest
	// given is that ring under its own scheme.
	given *ring.Ring
}

// NewSubject refuses a ring that its own scheme cannot place.
func NewSubject(request *pb.ApplyRingRequest) (Subject, error) {
	if len(request.GetNodes()) == 0 {
		return Subject{}, errors.New(`the ring has no nodes; list some under "nodes"`)
	}
	// Schemes are compared on their own placement.
	request = proto.CloneOf(request)
	request.Pins = nil
	given, err := build(request)
	return Subject{request, given}, err
}

// Len is the number of nodes.
func (s Subject) Len() int { return s.given.Len() }

// replicas asks the placement too, as datacentres can stand in for the setting.
func (s Subject) replicas() int {
	return max(int(s.given.Settings().GetReplicas()), s.given.Placement().Width())
}

func (s Subject) usesScheme(name string) bool { return name == s.given.Settings().GetScheme() }

func (s Subject) convertsTo(name string) bool {
	own := defaultsOf(s.given.Settings().GetScheme())
	return own.IsPointRing() && name == own.Converted().Scheme
}

// wayTo gives the change that puts the ring under a scheme, and the ring that it starts from, if any.
func (s Subject) wayTo(name string) (*ring.Ring, change) {
	if s.convertsTo(name) {
		return s.given, func(d *ring.Draft) error { return d.Convert(&pb.Settings{}, true) }
	}
	request := s.under(name)
	return nil, func(d *ring.Draft) error { return d.Apply(request) }
}

// under describes the ring as another scheme would take it. What the ring asks
// for carries over, to be honoured or refused; how its own scheme is tuned does not.
func (s Subject) under(name string) *pb.ApplyRingRequest {
	request := proto.CloneOf(s.request)
	if s.usesScheme(name) {
		return request
	}
	info, defaults, own := scheme.InfoOf(name), defaultsOf(name), defaultsOf(s.given.Settings().GetScheme())
	request.Settings, request.Table = &pb.Settings{Scheme: name}, nil
	if replicas := s.replicas(); replicas > 1 {
		request.Settings.Replicas = new(uint32(replicas))
	}
	if given := s.request.GetSettings(); given != nil {
		request.Settings.HashTag = given.HashTag
		if defaults.MaxOverload > 0 {
			request.Settings.MaxOverload = given.MaxOverload
		}
	}
	for _, node := range request.GetNodes() {
		node.Tokens = nil
		if info.NeedsTokens {
			node.Tokens = randomTokens(node.GetId(), tokensPerNode)
		}
		// An export spells out its own scheme's default names, which are no choice of the ring's.
		if defaults.HashedName(node.GetId(), "") == "" || node.GetHashName() == own.HashedName(node.GetId(), "") {
			node.HashName = ""
		}
	}
	return request
}

// defaultsOf takes only the name of a scheme that exists.
func defaultsOf(name string) scheme.Config {
	config, err := scheme.Resolve(scheme.Config{Scheme: name})
	if err != nil {
		panic(err)
	}
	return config
}

// randomTokens are the same for an id on every run.
func randomTokens(id string, count int) []uint64 {
	random := rand.NewPCG(xxh3.HashString(id), 0)
	tokens := make([]uint64, count)
	for i := range tokens {
		tokens[i] = random.Uint64()
	}
	return tokens
}

func build(request *pb.ApplyRingRequest) (*ring.Ring, error) {
	return changed(nil, func(d *ring.Draft) error { return d.Apply(request) })
}

// changed gives the version after base, which is nil for a new ring.
func changed(base *ring.Ring, c change) (*ring.Ring, error) {
	draft := ring.NewDraft(ring.DefaultName, base)
	if err := c(draft); err != nil {
		return nil, err
	}
	stamp := ring.Stamp{Version: 1}
	if base != nil {
		stamp.Version += base.Stamp().Version
	}
	return draft.Build(stamp), nil
}

// trials is how many draws an average takes. A large ring gets few, as each is
// slow and its figures vary little.
func trials(r *ring.Ring) int { return max(1000/r.Len(), 2) }
