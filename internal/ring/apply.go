package ring

import (
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Apply creates or updates the ring and its nodes; see ApplyRingRequest.
func (d *Draft) Apply(request *pb.ApplyRingRequest) error {
	var c content
	if d.current != nil {
		c = *d.current
	}
	c, err := c.withSettings(request.GetSettings())
	if err != nil {
		return err
	}
	nodes := request.GetNodes()
	if err := checkNodeCount(len(nodes)); err != nil {
		return err
	}
	c.entries = slices.Clone(c.entries)

	index := c.indexByID()
	listed := make(map[string]bool, len(nodes))
	var newcomers []*pb.Node
	for _, given := range nodes {
		i, exists := index[given.GetId()]
		var have *pb.Node
		if exists {
			have = c.entries[i].wire.GetNode()
			given = keepPlace(given, have)
		}
		node, err := c.normalNode(given, have)
		if err != nil {
			return err
		}
		if listed[node.GetId()] {
			return invalid("duplicate node id %q; list each node once", node.GetId())
		}
		listed[node.GetId()] = true
		if !exists {
			newcomers = append(newcomers, node)
		} else if have.GetMembership() == nil {
			c.entries[i] = c.entries[i].withNode(node).staying()
		}
	}
	// With handoff, the newcomers are there to take what the others give up.
	if c.policy.handoff {
		if c, err = d.joined(c, newcomers...); err != nil {
			return err
		}
		newcomers = nil
	}
	if request.GetPrune() {
		entries := c.entries
		leaves := func(id string) bool { return !listed[id] && entries[index[id]].wire.GetNode().GetMembership() == nil }
		if c, err = d.without(c, leaves, request.GetOptions().GetForce()); err != nil {
			return err
		}
	}
	if c, err = d.joined(c, newcomers...); err != nil {
		return err
	}
	if c.config.DependsOnOrder() {
		c.reorder(nodes)
	}
	if request.GetPins() != nil {
		if c, err = c.withListedPins(request.GetPins().GetPins()); err != nil {
			return err
		}
	}
	if len(request.GetTable()) == 0 {
		return d.accept(c)
	}
	placement, err := c.placeByTable(nodes, request.GetTable())
	if err != nil {
		return err
	}
	return d.acceptPlaced(c, placement, "set the shard table")
}

// keepPlace stops a file that says nothing of a node's tokens or hash name from
// moving all of its keys.
func keepPlace(given, have *pb.Node) *pb.Node {
	given = proto.CloneOf(given)
	if len(given.GetTokens()) == 0 {
		given.Tokens = have.GetTokens()
	}
	if given.GetHashName() == "" {
		given.HashName = have.GetHashName()
	}
	return given
}

// reorder deals the places that the listed nodes hold out again, in list order.
func (c content) reorder(listed []*pb.Node) {
	index, was := c.indexByID(), slices.Clone(c.entries)
	places := make([]int, len(listed))
	for i, node := range listed {
		places[i] = index[node.GetId()]
	}
	for i, place := range slices.Sorted(slices.Values(places)) {
		if e := was[places[i]]; place != places[i] {
			c.entries[place] = newEntry(&pb.Entry{Slot: e.wire.GetSlot(), Rank: was[place].wire.GetRank(), Node: e.wire.GetNode()})
		}
	}
}

// placeByTable reads a table of indexes into listed.
func (c content) placeByTable(listed []*pb.Node, table []uint32) (*scheme.Placement, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	width := min(c.config.Replicas, len(listed))
	switch {
	case c.config.Shards == 0:
		return nil, invalid("scheme %q has no shard table; leave it out", c.config.Scheme)
	case len(c.placedNodes()) != len(c.entries):
		return nil, Errorf(pb.Reason_REASON_NOT_YET, "a shard table cannot be set while handoff is emptying nodes; let them go, or undrain them")
	case len(listed) != len(c.entries):
		return nil, invalid("a shard table must cover all %d nodes of the ring, and %d are listed; list the others, or remove them with --prune", len(c.entries), len(listed))
	case len(table) != c.config.Shards*width:
		return nil, invalid("the shard table has %d cells; %d shards of %d nodes each need %d", len(table), c.config.Shards, width, c.config.Shards*width)
	}
	index, slots := c.indexByID(), make([]uint16, len(listed))
	for i, node := range listed {
		slots[i] = c.entries[index[node.GetId()]].placed.Slot
	}
	cells := make([]uint16, len(table))
	for i, node := range table {
		if node >= uint32(len(slots)) {
			return nil, invalid("shard %d names node index %d, but %d nodes are listed", i/width, node, len(slots))
		}
		if slices.Contains(table[i-i%width:i], node) {
			return nil, invalid("shard %d names node %q twice; its replicas must be distinct", i/width, listed[node].GetId())
		}
		cells[i] = slots[node]
	}
	return scheme.Load(c.config, c.placedNodes(), cells, nil)
}
