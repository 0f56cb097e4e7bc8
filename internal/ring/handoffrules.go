package ring

import (
	"slices"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// The leases of a ring with handoff. A short one would stop primaries at each change
// of leader; a long one is what a restore has to wait out.
const (
	MinHandoffLease = 10 * time.Second
	MaxHandoffLease = time.Minute
)

// maxHandoffShards keeps a snapshot, which a node's failure can call for, near 10 MB.
const maxHandoffShards = 1 << 18

func (c content) checkHandoff() error {
	if !c.policy.handoff {
		return nil
	}
	if c.config.Shards == 0 {
		return invalid(`scheme %q has no shards to hand off; use "balanced"`, c.config.Scheme)
	}
	if c.config.Shards > maxHandoffShards {
		return invalid("%d shards are over the limit of %d for a ring with handoff", c.config.Shards, maxHandoffShards)
	}
	for _, e := range c.entries {
		if lease := e.wire.GetNode().GetMembership().GetLease().AsDuration(); e.holdsLease() && (lease < MinHandoffLease || lease > MaxHandoffLease) {
			return invalid("member %q has a lease of %v; with handoff, use %v to %v", e.placed.ID, lease, MinHandoffLease, MaxHandoffLease)
		}
	}
	return nil
}

// checkHandoffChange refuses new settings that would lose track of data. start is the placement that next starts from.
func (d *Draft) checkHandoffChange(next content, start *scheme.Placement) error {
	if d.base == nil || d.base.Len() == 0 {
		return nil
	}
	had, has := d.base.policy.handoff, next.policy.handoff
	switch {
	case had != has && (next.config != d.base.config || !next.samePins(d.base.content) ||
		!slices.EqualFunc(next.entries, d.base.entries, sameEntry) || !slices.Equal(start.Cells(), d.base.allocated.Cells())):
		return invalid("turn handoff on or off by itself, and change nodes or placement in another step, so that no data moves unseen")
	case has && !had && !d.base.AllUp():
		// Its stand-ins have taken writes that its own copies lack.
		return Errorf(pb.Reason_REASON_NOT_YET, "ring %q has nodes that are down or drained, whose copies may be out of date; turn handoff on once they are up or removed", d.name)
	case had && next.config.Shards != d.base.config.Shards:
		return invalid("a ring with handoff and nodes cannot go from %d shards to %d: its nodes keep their data by shard", d.base.config.Shards, next.config.Shards)
	case had && !has && !d.base.atRest():
		return Errorf(pb.Reason_REASON_NOT_YET, "ring %q has shards that are not where they should be, or drained or departing nodes; turn handoff off once that is over", d.name)
	}
	return nil
}

func (d *Draft) needHandoff() error {
	switch {
	case d.base == nil || d.current == nil:
		return NotFound(d.name)
	case d.base.handoff == nil:
		return NoHandoff(d.name)
	}
	return nil
}

// NoHandoff is the error for a call that only a ring with handoff can take.
func NoHandoff(name string) error {
	return invalid(`ring %q has no handoff, so nothing moves in steps; "ring update --handoff" turns it on`, name)
}
