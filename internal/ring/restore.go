package ring

import (
	"fmt"
	"slices"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// Claim takes what a member held before a restore; see ClaimShardsRequest.
func (d *Draft) Claim(member *pb.MemberRef, claims []*pb.Claim) error {
	slot, err := d.speaker(member)
	for i := 0; err == nil && i < len(claims); i++ {
		if err = d.checkShard(claims[i].GetShard()); err == nil && d.base.handoff.Frozen() && claims[i].GetToken() >= d.base.stamp.Epoch {
			err = invalid("token %d is not below the epoch of ring %q, so later grants would not exceed it; check the coordinators' clocks", claims[i].GetToken(), d.name)
		}
	}
	if err != nil {
		return err
	}
	taken := 0
	for _, claim := range claims {
		if d.editShards().Claim(int(claim.GetShard()), slot, claim.GetToken()) {
			taken++
		}
	}
	if taken > 0 {
		d.change(d.current, fmt.Sprintf("%.64q claims shards (%d)", member.GetId(), taken))
	}
	return nil
}

// NoteRestore makes a restored version safe to serve. With handoff, it freezes the ring
// and ends every incarnation, so that no lease from before is renewed.
func (d *Draft) NoteRestore(now time.Time) {
	if d.needHandoff() != nil {
		return
	}
	c := *d.current
	c.entries = slices.Clone(c.entries)
	for i, e := range c.entries {
		if e.holdsLease() {
			c.entries[i] = e.withCause(pb.DownCause_DOWN_CAUSE_STOPPED)
		}
	}
	d.editShards().Freeze(now)
	d.change(&c, "freeze")
}

// CheckNoPrimaries fails while a member may act as a primary of r, which may be nil.
func (r *Ring) CheckNoPrimaries(now time.Time) error {
	if r == nil || r.handoff == nil {
		return nil
	}
	if i := slices.IndexFunc(r.entries, (*entry).holdsLease); i >= 0 {
		return Errorf(pb.Reason_REASON_NOT_YET, `member %q may still act as a primary of ring %q; stop the members first, or use "node remove --force" on them`, r.entries[i].placed.ID, r.name)
	}
	return r.checkFreezeOver(now)
}

func (r *Ring) checkFreezeOver(now time.Time) error {
	if wait := r.handoff.FrozenAt.Add(MaxHandoffLease).Sub(now); r.handoff.Frozen() && wait > 0 {
		return Errorf(pb.Reason_REASON_NOT_YET, "a primary from before the restore may hold its lease for another %v; try again then", wait.Truncate(time.Second)+time.Second)
	}
	return nil
}

// Recover thaws the ring, and with force gives up on lost data; see RecoverRingRequest.
func (d *Draft) Recover(now time.Time, force bool) error {
	if err := d.needHandoff(); err != nil {
		return err
	}
	var clauses []string
	if err := d.base.checkFreezeOver(now); err != nil {
		return err
	}
	if d.base.handoff.Frozen() {
		d.editShards().Thaw()
		clauses = append(clauses, "resume after the restore")
	}
	if force {
		if lost := d.editShards().Salvage(); lost > 0 {
			clauses = append(clauses, fmt.Sprintf("give up on the latest data of shards (%d)", lost))
		}
	}
	if len(clauses) > 0 {
		d.change(d.current, joinClauses(clauses))
	} else if waiting := d.base.Progress("").GetShardsUnavailable(); force && waiting > 0 {
		return Errorf(pb.Reason_REASON_NOT_YET, `shards (%d) wait for a node that is down and has their data; bring it back, or give up on it with "node remove --force"`, waiting)
	}
	return nil
}
