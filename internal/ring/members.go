package ring

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// A member's lease.
const (
	DefaultLease = 10 * time.Second
	MinLease     = 2 * time.Second
	maxLease     = time.Hour
)

// LeaseEnded is the error for an incarnation that is over, or that the ring never had.
func LeaseEnded(name, id string) error {
	return Errorf(pb.Reason_REASON_LEASE_ENDED, "member %.64q holds no lease in ring %q; it must register again", id, name)
}

// Removed is the error for a process whose node an operator removed.
func Removed(name, id string) error {
	return Errorf(pb.Reason_REASON_REMOVED, "an operator removed member %.64q from ring %q; restart it to join again", id, name)
}

// Register begins a member's incarnation, or changes whether it is ready; see RegisterMemberRequest.
func (d *Draft) Register(request *pb.RegisterMemberRequest) error { return d.RegisterAs("", request) }

// RegisterAs is Register by one who becomes the node's owner, unless it has one. CheckOwner goes first.
func (d *Draft) RegisterAs(identity string, request *pb.RegisterMemberRequest) error {
	if d.current == nil {
		return NotFound(d.name)
	}
	membership, err := membershipOf(request)
	if err != nil {
		return err
	}
	c, id := *d.current, request.GetMember().GetId()
	if slices.Contains(d.evicted, membership.GetIncarnation().GetProcess()) {
		return Removed(d.name, id)
	}
	i, node := c.find(id), &pb.Node{}
	if i >= 0 {
		node = proto.CloneOf(c.entries[i].wire.GetNode())
		if err := d.checkClaim(node, IncarnationOf(membership.GetIncarnation())); err != nil {
			return err
		}
	}
	renewed := IncarnationOf(node.GetMembership().GetIncarnation()) != IncarnationOf(membership.GetIncarnation())
	departure := node.GetDeparture()
	if renewed && departure == pb.Departure_DEPARTURE_LEAVING {
		departure = pb.Departure_DEPARTURE_UNSPECIFIED
	} else if !renewed {
		// The leader and the member count on the lease that the incarnation began with.
		membership = node.GetMembership()
	}
	membership.Owner = cmp.Or(node.GetMembership().GetOwner(), identity)
	drained, cause := isDrained(node), pb.DownCause_DOWN_CAUSE_UNSPECIFIED
	// Only a process's first word describes the node: later ones must not undo an operator's.
	if node.GetMembership().GetIncarnation().GetProcess() != membership.GetIncarnation().GetProcess() {
		if err := c.checkProcess(identity, membership.GetIncarnation().GetProcess()); err != nil {
			return err
		}
		if len(request.GetNode().GetTokens()) > 0 {
			node.Tokens = nil
		}
		proto.Merge(node, request.GetNode())
	}
	node.Id, node.Adoptable = id, false
	if node, err = c.normalNode(node, nil); err != nil {
		return err
	}
	if !request.GetReady() {
		cause = pb.DownCause_DOWN_CAUSE_NOT_READY
	}
	node.Membership, node.Departure = membership, departure
	setLiveness(node, cause, drained)

	if i >= 0 {
		err := d.acceptAs(c.replacing(i, node), fmt.Sprintf("%.64q registers as %s", id, readiness(request.GetReady())))
		if err == nil && renewed && request.GetLostData() {
			d.lostData = append(d.lostData, c.entries[i].placed.Slot)
		}
		return err
	}
	if c, err = d.joined(c, node); err != nil {
		return err
	}
	if !request.GetReady() {
		return c.check()
	}
	return d.acceptAs(c, fmt.Sprintf("%.64q joins", id))
}

func readiness(ready bool) string {
	if ready {
		return "ready"
	}
	return "not ready"
}

func membershipOf(request *pb.RegisterMemberRequest) (*pb.Membership, error) {
	incarnation, lease := IncarnationOf(request.GetMember().GetIncarnation()), DefaultLease
	if request.GetLease() != nil {
		lease = request.GetLease().AsDuration()
	}
	switch id := request.GetMember().GetId(); {
	case incarnation.Process == 0 || incarnation.Number == 0:
		return nil, invalid("the incarnation of member %.64q needs a random process and a number from 1", id)
	case lease < MinLease || lease > maxLease:
		return nil, invalid("member %.64q asks for a lease of %v; use %v to %v", id, lease, MinLease, maxLease)
	case cmp.Or(request.GetNode().GetId(), id) != id:
		return nil, invalid("member %.64q describes node %.64q; use one id", id, request.GetNode().GetId())
	}
	return &pb.Membership{
		Incarnation: &pb.Incarnation{Process: incarnation.Process, Number: incarnation.Number},
		Lease:       durationpb.New(lease), Ephemeral: request.GetEphemeral(), Handler: request.GetHandler(),
	}, nil
}

// checkClaim lets a process have a node only once its last holder is gone, so that
// two processes with one id never take it from each other.
func (d *Draft) checkClaim(node *pb.Node, claimant Incarnation) error {
	holder := IncarnationOf(node.GetMembership().GetIncarnation())
	switch {
	case node.GetDeparture() == pb.Departure_DEPARTURE_EVICTED:
		return Removed(d.name, node.GetId())
	case node.GetMembership() == nil && !node.GetAdoptable():
		return Errorf(pb.Reason_REASON_ALREADY_EXISTS, `node %q of ring %q is static; use "node update --adoptable" to let a member take it over`, node.GetId(), d.name)
	case holder.Process == claimant.Process && (claimant.Number < holder.Number || claimant == holder && Ended(node)):
		return LeaseEnded(d.name, node.GetId())
	case node.GetMembership() != nil && holder.Process != claimant.Process && !Ended(node):
		return Errorf(pb.Reason_REASON_ID_IN_USE, "another process, at %q, holds the lease of node %q in ring %q; stop it, or use another id", node.GetAddress(), node.GetId(), d.name)
	}
	return nil
}

// Deregister ends a process's membership; see DeregisterMemberRequest.
func (d *Draft) Deregister(member *pb.MemberRef, keepPlace bool) error {
	if d.current == nil {
		return NotFound(d.name)
	}
	c := *d.current
	i := c.find(member.GetId())
	if i < 0 {
		return nil
	}
	membership := c.entries[i].wire.GetNode().GetMembership()
	if membership == nil || membership.GetIncarnation().GetProcess() != member.GetIncarnation().GetProcess() {
		return nil
	}
	c.entries = slices.Clone(c.entries)
	if keepPlace || !c.policy.handoff {
		c.entries[i] = c.entries[i].withCause(pb.DownCause_DOWN_CAUSE_STOPPED)
	}
	if keepPlace && !membership.GetEphemeral() {
		return d.acceptAs(c, fmt.Sprintf("%.64q stops", member.GetId()))
	}
	return d.acceptAs(c.retiring(map[string]bool{member.GetId(): true}), fmt.Sprintf("%.64q leaves", member.GetId()))
}

// Verdict is what the leader has found. It holds only for the incarnations that it
// names, so a member that has registered again since is safe from it.
type Verdict struct {
	// Lapsed have let their leases run out; Overstayed have been down for the grace.
	Lapsed, Overstayed map[string]Incarnation
}

// Enforce marks lapsed members down, and removes those that will not be back.
func (d *Draft) Enforce(verdict Verdict) error {
	if d.current == nil {
		return NotFound(d.name)
	}
	c := *d.current
	c.entries = slices.Clone(c.entries)
	var lapsed, overstayed []string
	leaving := map[string]bool{}
	for i, e := range c.entries {
		node := e.wire.GetNode()
		id, incarnation := node.GetId(), IncarnationOf(node.GetMembership().GetIncarnation())
		switch {
		case node.GetMembership() == nil:
		case !Ended(node) && verdict.Lapsed[id] == incarnation:
			c.entries[i], lapsed = e.withCause(pb.DownCause_DOWN_CAUSE_LAPSED), append(lapsed, id)
			leaving[id] = node.GetMembership().GetEphemeral()
		case len(node.GetTokens()) > 0 && Ended(node):
			// Its tokens may be known nowhere else.
		case Ended(node) && !isDrained(node) && verdict.Overstayed[id] == incarnation:
			overstayed = append(overstayed, id)
		}
	}
	if _, guarded := c.lapsedWeight(nil); guarded {
		overstayed = nil
	}
	for _, id := range overstayed {
		leaving[id] = true
	}
	return d.acceptAs(c.retiring(leaving), joinClauses(appendClause(appendClause(nil, "lease lapsed:", lapsed), "grace over:", overstayed)))
}

// retiring removes nodes that are down, as far as the scheme lets them go. Where
// only the last may leave, the others stay down until their turn.
func (c content) retiring(leaving map[string]bool) content {
	leaves := func(e *entry) bool { return leaving[e.placed.ID] }
	if c.policy.handoff {
		return c.withDeparture(leaves, pb.Departure_DEPARTURE_LEAVING)
	}
	all := c
	all.entries = slices.DeleteFunc(slices.Clone(c.entries), leaves)
	if all.checkAfter(c) == nil {
		return all
	}
	tail := c
	for len(tail.entries) > 0 && leaves(tail.entries[len(tail.entries)-1]) {
		tail.entries = tail.entries[:len(tail.entries)-1]
	}
	if tail.checkAfter(c) == nil {
		return tail
	}
	return c
}

// Evicted lists the processes whose nodes an operator has removed in this draft.
func (d *Draft) Evicted() []uint64 { return d.evicted }

// noteEvictions follows an operator's change that may have removed members of before.
func (d *Draft) noteEvictions(before content) {
	var stays map[string]int
	for _, e := range before.entries {
		node := e.wire.GetNode()
		if node.GetMembership() == nil || node.GetDownCause() == pb.DownCause_DOWN_CAUSE_STOPPED {
			continue
		}
		if stays == nil && d.current != nil {
			stays = d.current.indexByID()
		}
		if _, ok := stays[node.GetId()]; !ok {
			d.evicted = append(d.evicted, node.GetMembership().GetIncarnation().GetProcess())
		}
	}
}

// checkNewcomers keeps a rollback from throwing out, unasked, the running members
// that its version does not list.
func (c content) checkNewcomers(listed map[string]int, force bool) error {
	for _, e := range c.entries {
		if _, stays := listed[e.placed.ID]; !stays && !force && e.wire.GetNode().GetMembership() != nil && !Ended(e.brief) {
			return needsForce("member %q joined after that version, and would be out of the ring until its process restarts", e.placed.ID)
		}
	}
	return nil
}
