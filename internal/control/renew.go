package control

import (
	"context"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// confirmTimeout bounds the wait of a renewal whose caller set no deadline.
const confirmTimeout = 3 * time.Second

var (
	errNotLeader   = ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "this coordinator is not the leader")
	errUnconfirmed = ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "the leader cannot confirm with etcd that it still leads")
)

// Renew extends the lease of a member whose latest version is have, and tells
// whether the ring has it as ready.
//
// It succeeds only once a read that began later has found this coordinator leading, so
// the next leader's timer starts after the member's own.
func (c *Controller) Renew(ctx context.Context, name string, actor ring.Actor, member *pb.MemberRef, have ring.Stamp) (ready bool, err error) {
	arrived := time.Now()
	t, node, err := c.extend(ctx, name, actor, member, have, nil)
	if err != nil && t != nil {
		// The member may have registered, at another coordinator, a moment ago.
		t, node, err = c.extend(ctx, name, actor, member, have, &pb.ReadOptions{Linearizable: true})
	}
	if err != nil {
		return false, err
	}
	timeout := time.NewTimer(confirmTimeout)
	defer timeout.Stop()
	for {
		c.mu.Lock()
		leading, confirmed, next := c.term == t, c.roster.AsOf.After(arrived), c.nextRoster
		c.mu.Unlock()
		switch {
		case !leading:
			return false, errNotLeader
		case confirmed:
			return node.GetDownCause() != pb.DownCause_DOWN_CAUSE_NOT_READY, nil
		}
		c.store.HurryRoster()
		select {
		case <-next:
		case <-timeout.C:
			return false, errUnconfirmed
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// extend moves the deadline at once: a member is alive whether or not etcd answers.
// It gives a term with any error that a fresher ring might not give.
func (c *Controller) extend(ctx context.Context, name string, actor ring.Actor, member *pb.MemberRef, have ring.Stamp, read *pb.ReadOptions) (*term, *pb.Node, error) {
	r, _, err := c.store.Read(ctx, name, read)
	if err != nil {
		return nil, nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.term == nil {
		return nil, nil, errNotLeader
	}
	if err := checkSpeaker(r, actor, member); err != nil {
		return c.term, nil, err
	}
	now := time.Now()
	node, err := c.term.leasesOf(r, now).renew(member.GetId(), ring.IncarnationOf(member.GetIncarnation()), have, now)
	return c.term, node, err
}

// checkSpeaker refuses a member of another store, and a caller that does not own the node.
func checkSpeaker(r *ring.Ring, actor ring.Actor, member *pb.MemberRef) error {
	if err := (ring.Stamp{StoreID: member.GetStoreId()}).CheckStore(r.Stamp().StoreID); err != nil {
		return err
	}
	return r.CheckOwner(actor, member.GetId())
}
