package ring

import pb "github.com/ringward/ringward/api/ringward/v1"

const maxOwnerBytes = 1024

// Actor is who speaks for a member. The zero Actor, which is all there is without
// access control, may speak for any and owns none.
type Actor struct {
	// Identity is as Membership.owner.
	Identity string
	// Confined keeps it from the nodes of other owners.
	Confined bool
}

func (a Actor) check(name string, node *pb.Node) error {
	if owner := node.GetMembership().GetOwner(); a.Confined && owner != "" && owner != a.Identity {
		return Errorf(pb.Reason_REASON_FORBIDDEN, `node %q of ring %q belongs to %q, not to %q; use another id, or have an admin run "node update --owner"`,
			node.GetId(), name, owner, a.Identity)
	}
	return nil
}

// CheckOwner refuses an actor that may not speak for a node. An id that is free is anybody's.
func (r *Ring) CheckOwner(actor Actor, id string) error { return actor.check(r.Name(), r.nodeByID(id)) }

// CheckOwner is as on a Ring, with the draft's changes so far.
func (d *Draft) CheckOwner(actor Actor, id string) error {
	if d.current == nil {
		return nil
	}
	return actor.check(d.name, d.current.nodeByID(id))
}

// checkProcess refuses the process of another owner's node. Evictions go by process,
// so removing the copy would keep the original out too.
func (c content) checkProcess(identity string, process uint64) error {
	if identity == "" {
		return nil
	}
	for _, e := range c.entries {
		if m := e.wire.GetNode().GetMembership(); m.GetIncarnation().GetProcess() == process && m.GetOwner() != "" && m.GetOwner() != identity {
			return Errorf(pb.Reason_REASON_FORBIDDEN, "process %d is that of node %q, which belongs to %q; choose the number at random", process, e.placed.ID, m.GetOwner())
		}
	}
	return nil
}

// Unowned tells whether a node is a member with no owner.
func (r *Ring) Unowned(id string) bool { return unowned(r.nodeByID(id)) }

// Own gives a member that has no owner to the actor.
func (d *Draft) Own(actor Actor, id string) error {
	if d.current == nil || !unowned(d.current.nodeByID(id)) {
		return d.CheckOwner(actor, id)
	}
	return d.UpdateNode(&pb.UpdateNodeRequest{Id: id, Owner: &actor.Identity})
}

func unowned(node *pb.Node) bool {
	return node.GetMembership() != nil && node.GetMembership().GetOwner() == ""
}

func (c content) nodeByID(id string) *pb.Node {
	if i := c.find(id); i >= 0 {
		return c.entries[i].wire.GetNode()
	}
	return nil
}

func setOwner(node *pb.Node, owner *string) error {
	switch {
	case owner == nil:
		return nil
	case node.GetMembership() == nil:
		return invalid(`node %q is static, and only a member has an owner; use "node update --adoptable" to let a member take it over`, node.GetId())
	case len(*owner) > maxOwnerBytes || !printable(*owner):
		return invalid("owner %.64q must be at most %d bytes of printable text", *owner, maxOwnerBytes)
	}
	node.Membership.Owner = *owner
	return nil
}
