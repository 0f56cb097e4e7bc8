package allocate

import (
	"cmp"
	"fmt"
	"slices"
)

// Unit is 1 in the millionths that weights and MaxOverload are given in.
const Unit = 1_000_000

// maxWidth is the most replicas that a shard can have.
const maxWidth = 9

// Node is what placement needs to know about a node.
type Node struct {
	// Slot names the node in a Table. Slots are unique and below 40,000.
	Slot uint16
	// Weight is in millionths, from 1e3 to 1e12.
	Weight uint64
	// Zone and Rack are failure domains. Racks of different zones are unrelated.
	Zone, Rack string
}

// Spec describes a ring. The caller has validated it.
type Spec struct {
	// Nodes has at least one element. Its order does not matter.
	Nodes []Node
	// Shards is at least 1, and Replicas is from 1 to 9.
	Shards, Replicas int
	// MaxOverload, in millionths and at least Unit, is the multiple of a node's
	// fair share at which spread gives way to weight.
	MaxOverload uint64
}

// Ideal is what each node, rack and zone of a ring should hold. It is immutable.
//
// Inside this package a node is known by its index in (zone, rack, slot) order,
// so every rack and zone is a span of indexes.
type Ideal struct {
	shards, width int

	nodes []idealNode
	// indexes maps slots to node indexes. Unused slots, and the last element, are Vacant.
	indexes []uint16
	zones   []domain
	racks   []domain
	// root contains every node.
	root domain
	// required lists the racks, and then the zones, that every shard must use.
	required []*domain
	relaxed  []string
}

type idealNode struct {
	slot       uint16
	zone, rack *domain
	// replicas is the number of cells that the node should hold.
	replicas amount
	// aim equals replicas, and the bounds are its roundings, unless the Ideal is Skewed.
	aim                          amount
	replicaBounds, primaryBounds bounds
	share                        float64
}

// span is the node indexes from start up to, but not including, end.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

func (s span) contains(node uint16) bool { return s.start <= int(node) && int(node) < s.end }

// bounds is an inclusive range of counts.
type bounds struct{ floor, ceiling int }

// domain is a rack, a zone or the whole ring.
type domain struct {
	span
	// bounds limits how many replicas of any one shard the domain holds.
	bounds
	label    string
	children []domain
	// reserved is the sum of the children's floors.
	reserved int
}

// NewIdeal computes the ideal shares of a ring, exactly.
func NewIdeal(spec Spec) *Ideal {
	d := &Ideal{shards: spec.Shards, width: min(spec.Replicas, len(spec.Nodes))}
	weights := d.buildDomains(spec.Nodes)
	fair := newFairShares(weights, d.width, spec.MaxOverload)
	d.assign(&d.root, fair.total(), fair)
	for i := range d.nodes {
		node := &d.nodes[i]
		node.aim, node.replicaBounds, node.primaryBounds = node.replicas, node.replicas.bounds(1), node.replicas.bounds(d.width)
	}

	for _, level := range [][]domain{d.racks, d.zones} {
		for i := range level {
			if level[i].floor > 0 {
				d.required = append(d.required, &level[i])
			}
		}
	}
	d.relaxed = d.findRelaxed()
	return d
}

// Width returns the number of replicas that each shard has.
func (d *Ideal) Width() int { return d.width }

// Share returns the fraction of all replica placements that a node should
// hold, or 0 if no node has that slot.
func (d *Ideal) Share(slot uint16) float64 {
	node := d.indexOf(slot)
	if node == Vacant {
		return 0
	}
	return d.nodes[node].share
}

// Relaxed names the zones and racks that hold more replicas of some shard than
// they would if MaxOverload did not limit their siblings. It is normally nil.
func (d *Ideal) Relaxed() []string { return slices.Clone(d.relaxed) }

// indexOf returns the index of the node in a slot, or Vacant.
func (d *Ideal) indexOf(slot uint16) uint16 {
	return d.indexes[min(int(slot), len(d.indexes)-1)]
}

// buildDomains numbers the nodes, groups them, and returns their weights by index.
func (d *Ideal) buildDomains(nodes []Node) []uint64 {
	d.nodes = make([]idealNode, 0, len(nodes))
	weights := make([]uint64, 0, len(nodes))
	groups := groupByRack(nodes)
	// Nodes point into these two slices, so they must never be reallocated.
	d.racks = make([]domain, len(groups))
	d.zones = make([]domain, 0, len(groups))

	var lastSlot uint16
	var firstRack int
	for i, group := range groups {
		here := span{len(d.nodes), len(d.nodes) + len(group.members)}
		d.racks[i] = domain{span: here, label: group.rack}
		if i == 0 || group.zone != groups[i-1].zone {
			d.zones = append(d.zones, domain{span: here, label: group.zone})
			firstRack = i
		}
		zone := &d.zones[len(d.zones)-1]
		zone.end, zone.children = here.end, d.racks[firstRack:i+1]

		for _, member := range group.members {
			d.nodes = append(d.nodes, idealNode{slot: member.Slot, zone: zone, rack: &d.racks[i]})
			weights = append(weights, member.Weight)
			lastSlot = max(lastSlot, member.Slot)
		}
	}
	d.root = domain{span: span{0, len(nodes)}, children: d.zones}

	d.indexes = slices.Repeat([]uint16{Vacant}, int(lastSlot)+2)
	for i := range d.nodes {
		d.indexes[d.nodes[i].slot] = uint16(i)
	}
	return weights
}

type rackName struct{ zone, rack string }

type rackGroup struct {
	rackName
	members []*Node
}

// groupByRack returns the racks in label order, each with its nodes in slot order.
func groupByRack(nodes []Node) []rackGroup {
	var groups []rackGroup
	positions := make(map[rackName]int)
	for i := range nodes {
		name := rackName{nodes[i].Zone, nodes[i].Rack}
		at, ok := positions[name]
		if !ok {
			at = len(groups)
			positions[name] = at
			groups = append(groups, rackGroup{rackName: name})
		}
		groups[at].members = append(groups[at].members, &nodes[i])
	}
	slices.SortFunc(groups, func(a, b rackGroup) int {
		return cmp.Or(cmp.Compare(a.zone, b.zone), cmp.Compare(a.rack, b.rack))
	})
	for _, group := range groups {
		slices.SortFunc(group.members, func(a, b *Node) int { return cmp.Compare(a.Slot, b.Slot) })
	}
	return groups
}

// assign gives a domain its quota, in replicas per shard, and passes it down.
func (d *Ideal) assign(to *domain, quota fraction, fair *fairShares) {
	to.bounds = fair.times(quota, 1).bounds(1)
	if to.children == nil {
		d.assignNodes(to.span, quota, fair)
		return
	}
	for i, part := range fair.divide(quota, to.children) {
		d.assign(&to.children[i], part, fair)
		to.reserved += to.children[i].floor
	}
}

// assignNodes divides a rack's quota. The rack's cap already keeps the common
// multiple within MaxOverload, so the only limit left is one replica per shard.
func (d *Ideal) assignNodes(rack span, quota fraction, fair *fairShares) {
	nodes, shares := d.nodes[rack.start:rack.end], fair.shares[rack.start:rack.end]
	rate := pour(quota, shares)
	roughRate := rate.float()
	for i, share := range shares {
		if i > 0 && share == shares[i-1] {
			nodes[i].replicas, nodes[i].share = nodes[i-1].replicas, nodes[i-1].share
			continue
		}
		nodes[i].replicas = fair.times(fair.poured(rate, share), d.shards)
		nodes[i].share = min(roughRate*float64(share), 1) / float64(d.width)
	}
}

func (d *Ideal) findRelaxed() []string {
	var names []string
	zoneLimit := d.root.evenestCeiling()
	for i := range d.zones {
		zone := &d.zones[i]
		if zone.ceiling > zoneLimit {
			names = append(names, fmt.Sprintf("zone %q", zone.label))
		}
		rackLimit := zone.evenestCeiling()
		for j := range zone.children {
			if rack := &zone.children[j]; rack.ceiling > rackLimit {
				names = append(names, fmt.Sprintf("rack %q of zone %q", rack.label, zone.label))
			}
		}
	}
	return names
}

// evenestCeiling returns the most replicas of a shard that any child would
// need to hold if only the number of its nodes limited it.
func (m *domain) evenestCeiling() int {
	for limit := 1; ; limit++ {
		room := 0
		for i := range m.children {
			room += min(limit, m.children[i].len())
		}
		if room >= m.ceiling {
			return limit
		}
	}
}
