package ring

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// AddNode adds a node, unless an identical one is there.
func (d *Draft) AddNode(node *pb.Node) error {
	c, err := d.existing()
	if err != nil {
		return err
	}
	if node, err = c.normalNode(node, nil); err != nil {
		return err
	}
	if i := c.find(node.GetId()); i >= 0 {
		if difference := firstDifference(c.entries[i].wire.GetNode(), node); difference != "" {
			return Errorf(pb.Reason_REASON_ALREADY_EXISTS, `node %q already exists with %s; use "node update" to change it`, node.GetId(), difference)
		}
		c.entries = slices.Clone(c.entries)
		c.entries[i] = c.entries[i].staying()
		return d.accept(c)
	}
	if c, err = d.joined(c, node); err != nil {
		return err
	}
	return d.accept(c)
}

// firstDifference names a field of have that want would change.
func firstDifference(have, want *pb.Node) string {
	switch {
	case have.GetWeight() != want.GetWeight():
		return fmt.Sprintf("weight %v", have.GetWeight())
	case have.GetAddress() != want.GetAddress():
		return fmt.Sprintf("address %q", have.GetAddress())
	case have.GetZone() != want.GetZone():
		return fmt.Sprintf("zone %q", have.GetZone())
	case have.GetRack() != want.GetRack():
		return fmt.Sprintf("rack %q", have.GetRack())
	case !slices.Equal(have.GetTokens(), want.GetTokens()):
		return "other tokens"
	case have.GetHashName() != want.GetHashName():
		return fmt.Sprintf("hash name %q", cmp.Or(have.GetHashName(), have.GetId()))
	case have.GetAdoptable() != want.GetAdoptable() && have.GetMembership() == nil:
		return fmt.Sprintf("adoptable %v", have.GetAdoptable())
	}
	return ""
}

// RemoveNodes removes all the nodes named, or none.
func (d *Draft) RemoveNodes(ids []string, force bool) error {
	if len(ids) == 0 {
		return invalid("no node is named; give at least one id")
	}
	if err := checkNodeCount(len(ids)); err != nil {
		return err
	}
	c, err := d.existing()
	if err != nil {
		return err
	}
	found := make(map[string]bool, len(ids))
	for _, id := range ids {
		found[id] = false
	}
	before := c
	c, err = d.without(c, func(id string) bool {
		_, named := found[id]
		if named {
			found[id] = true
		}
		return named
	}, force)
	for _, id := range ids {
		if !found[id] {
			return d.noSuchNode(id)
		}
	}
	if err == nil {
		err = d.accept(c)
	}
	if err == nil {
		d.noteEvictions(before)
	}
	return err
}

// UpdateNode sets the fields that are present in update.
func (d *Draft) UpdateNode(update *pb.UpdateNodeRequest) error {
	return d.editNode(update.GetId(), "", func(_ content, n *pb.Node) error {
		if n.GetMembership() != nil && update.GetAdoptable() {
			return invalid("node %q is a member already; only a static node can be adopted", n.GetId())
		}
		if n.GetMembership() != nil && update.Down != nil {
			return invalid(`node %q is a member, so its own process says whether it is up; use "node drain" to take it out of lookups`, n.GetId())
		}
		cause, drained := n.GetDownCause(), isDrained(n)
		if update.GetDown() {
			cause = pb.DownCause_DOWN_CAUSE_MARKED
		} else if update.Down != nil {
			cause = pb.DownCause_DOWN_CAUSE_UNSPECIFIED
		}
		setIfPresent(&drained, update.Drained)
		setLiveness(n, cause, drained)
		setIfPresent(&n.Adoptable, update.Adoptable)
		setIfPresent(&n.Address, update.Address)
		setIfPresent(&n.Zone, update.Zone)
		setIfPresent(&n.Rack, update.Rack)
		setIfPresent(&n.HashName, update.HashName)
		setIfPresent(n.Weight, update.Weight)
		if update.GetTokens() != nil {
			n.Tokens = update.GetTokens().GetTokens()
		}
		return setOwner(n, update.Owner)
	})
}

// ReplaceNode gives a node's place to a new id. A nil address keeps the old one.
func (d *Draft) ReplaceNode(oldID, newID string, address *string) error {
	if d.current != nil && d.current.policy.handoff {
		return d.replaceByHandoff(oldID, newID, address)
	}
	before := d.current
	err := d.editNode(oldID, fmt.Sprintf("replace %.64q with %.64q", oldID, newID), func(c content, n *pb.Node) error {
		return c.succeed(n, newID, address)
	})
	if err == nil {
		d.noteEvictions(*before)
	}
	return err
}

// succeed turns a copy of a node into its successor.
func (c content) succeed(n *pb.Node, newID string, address *string) error {
	if c.find(newID) >= 0 {
		return Errorf(pb.Reason_REASON_ALREADY_EXISTS, "node %q already exists; a replacement needs a new id", newID)
	}
	n.Id, n.HashName = newID, c.config.HashedName(n.GetId(), n.GetHashName())
	setIfPresent(&n.Address, address)
	wasMember := n.GetMembership() != nil
	if copyLiveness(n, nil); wasMember {
		n.Adoptable = true
		setLiveness(n, pb.DownCause_DOWN_CAUSE_MARKED, false)
	}
	return nil
}

func (d *Draft) editNode(id, summary string, edit func(content, *pb.Node) error) error {
	c, err := d.existing()
	if err != nil {
		return err
	}
	i := c.find(id)
	if i < 0 {
		return d.noSuchNode(id)
	}
	node := proto.CloneOf(c.entries[i].wire.GetNode())
	if err := edit(c, node); err != nil {
		return err
	}
	if node, err = c.normalNode(node, node); err != nil {
		return err
	}
	if node.GetId() != id {
		c = c.withPinsPassedOn(id, node.GetId())
	}
	return d.acceptAs(c.replacing(i, node), summary)
}

func setIfPresent[T string | float64 | bool](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func (c content) find(id string) int {
	return slices.IndexFunc(c.entries, func(e *entry) bool { return e.placed.ID == id })
}

func (d *Draft) noSuchNode(id string) error {
	return Errorf(pb.Reason_REASON_NODE_NOT_FOUND, `ring %q has no node %.64q; "node list" shows its nodes`, d.name, id)
}
