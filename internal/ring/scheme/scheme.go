// Package scheme maps keys to nodes. Everything that differs between schemes
// lives here; callers see a Config, its Nodes and the resulting Placement.
//
// Stored rings must place keys identically for ever and on every architecture.
// So placement uses no floating-point operation beyond the four that IEEE 754
// rounds exactly, and converts each product, which forbids fusing it with a sum.
package scheme

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Node is what a scheme may know of a node.
type Node struct {
	Slot uint16
	ID   string
	// HashName stands in for ID wherever a scheme hashes or orders names.
	HashName string
	// Weight is in millionths.
	Weight     uint64
	Zone, Rack string
	Tokens     []uint64
}

// Equal tells whether two nodes agree in every field.
func (n *Node) Equal(other *Node) bool {
	return n == other || n.Slot == other.Slot && n.ID == other.ID && n.HashName == other.HashName &&
		n.Weight == other.Weight && n.Zone == other.Zone && n.Rack == other.Rack && slices.Equal(n.Tokens, other.Tokens)
}

// definition is one scheme. The zero value of each field is what "balanced" does.
type definition struct {
	// defaults has a value for exactly the settings that the scheme honours, but
	// for its datacenters. A default hash tag cannot be changed.
	defaults Config
	// hashes is nil if any will do.
	hashes []hash
	// wholeKeys is set if the scheme's software has no hash tags.
	wholeKeys bool
	replicas  replicaRule
	weights   weightRule
	tokens    tokenRule
	// nameOf gives the text that places a node without a hash name. It is nil if names place nothing.
	nameOf func(id string) string
	// ordered is set if the order of the nodes matters.
	ordered bool

	layout layout
	// points is set if the layout is byPoints.
	points *pointRule
}

// layout is the way from a position to its nodes.
type layout uint8

const (
	byShards layout = iota
	byPoints
	// The rest have no ranges: neighbouring positions have unrelated nodes.
	byModulo
	byMaglev
	byJump
	byRendezvous
	byGoRedis
)

func (l layout) hasRanges() bool { return l <= byPoints }

func (l layout) scans() bool { return l == byRendezvous || l == byGoRedis }

type replicaRule uint8

const (
	// spreadReplicas go to other zones and racks, as far as MaxOverload allows.
	spreadReplicas replicaRule = iota
	cassandraReplicas
	// rankedReplicas are the runners-up, wherever they stand.
	rankedReplicas
	oneReplica
)

type weightRule uint8

const (
	anyWeights weightRule = iota
	wholeWeights
	noWeights
)

type tokenRule uint8

const (
	noTokens tokenRule = iota
	optionalTokens
	// requiredTokens are Cassandra's, which people write as signed numbers.
	requiredTokens
)

func (r tokenRule) signed() bool { return r == requiredTokens }

const defaultScheme = "balanced"

var definitions = map[string]*definition{
	defaultScheme:     &balanced,
	"vnodes":          &vnodes,
	"rendezvous":      &rendezvous,
	"jump":            &jump,
	"maglev":          &maglev,
	"modulo":          &modulo,
	"ketama":          &ketama,
	"libmemcached":    &libmemcached,
	"twemproxy":       &twemproxy,
	"spymemcached":    &spymemcached,
	"cassandra":       &cassandra,
	"envoy-ring-hash": &envoyRingHash,
	"grpc-ring-hash":  &grpcRingHash,
	"go-redis":        &goRedis,
	"groupcache":      &groupcache,
}

var (
	// ErrUnknown marks a scheme or hash that this release does not have.
	ErrUnknown = errors.New("unknown")
	// ErrTooMany marks a ring that has outgrown a limit.
	ErrTooMany = errors.New("too many")
)

// Names lists the schemes in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(definitions)) }

// HashedName is the text that places a node: hashName if set, or else the id as
// the scheme's software treats it. It is empty if the scheme hashes no names.
func (c Config) HashedName(id, hashName string) string {
	return definitions[c.Scheme].name(&Node{ID: id, HashName: hashName})
}

// DependsOnOrder tells whether the order of the nodes affects placement, if only in ties.
func (c Config) DependsOnOrder() bool { return definitions[c.Scheme].ordered }

// IsPointRing tells whether a key belongs to the next point on the circle.
func (c Config) IsPointRing() bool { return definitions[c.Scheme].layout == byPoints }

func verbatim(id string) string { return id }

func (def *definition) name(n *Node) string {
	switch {
	case def.nameOf == nil:
		return ""
	case n.HashName != "":
		return n.HashName
	}
	return def.nameOf(n.ID)
}

// namedNode is a node with the text that places it.
type namedNode struct {
	*Node
	name string
}

func (def *definition) named(nodes []*Node) []namedNode {
	named := make([]namedNode, len(nodes))
	for i, n := range nodes {
		named[i] = namedNode{n, def.name(n)}
	}
	return named
}

func sortByName(nodes []namedNode) {
	slices.SortFunc(nodes, func(a, b namedNode) int { return strings.Compare(a.name, b.name) })
}

// placedAlike tells whether two lists of nodes must give the same slots to every key.
func (def *definition) placedAlike(a, b []*Node) bool {
	return slices.EqualFunc(a, b, func(x, y *Node) bool { return x == y || x.Slot == y.Slot && def.samePlace(x, y) })
}

// samePlace tells whether the scheme can tell two nodes apart.
func (def *definition) samePlace(x, y *Node) bool {
	readsZones := def.replicas == spreadReplicas || def.replicas == cassandraReplicas
	return x.Weight == y.Weight && slices.Equal(x.Tokens, y.Tokens) && def.name(x) == def.name(y) &&
		(!readsZones || x.Zone == y.Zone && x.Rack == y.Rack)
}

func unknown(what, value string, known []string) error {
	return fmt.Errorf("%w %s %.64q; use one of %s", ErrUnknown, what, value, strings.Join(known, ", "))
}
