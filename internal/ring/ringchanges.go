package ring

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Create makes an empty ring, unless one with these settings is there.
func (d *Draft) Create(settings *pb.Settings) error {
	c, err := content{}.withSettings(settings)
	switch {
	case err != nil:
		return err
	case d.current == nil:
		return d.accept(c)
	case !d.current.sameSettings(c):
		return Errorf(pb.Reason_REASON_ALREADY_EXISTS, `ring %q already exists with other settings; use "ring update" to change them`, d.name)
	}
	return nil
}

// Delete ends the ring.
func (d *Draft) Delete(now time.Time, force bool) error {
	if d.current == nil {
		return NotFound(d.name)
	}
	if len(d.current.entries) > 0 && !force {
		return needsForce("ring %q still has nodes (%d)", d.name, len(d.current.entries))
	}
	// A ring of the same name could grant their shards again within their leases.
	if err := d.base.CheckNoPrimaries(now); err != nil {
		return err
	}
	before := *d.current
	d.change(nil, "delete")
	d.noteEvictions(before)
	return nil
}

// Update changes the settings that are present, and with rebalance evens out the shards.
func (d *Draft) Update(settings *pb.Settings, rebalance bool) error {
	c, err := d.existing()
	if err != nil {
		return err
	}
	if c, err = c.withSettings(settings); err != nil {
		return err
	}
	if !rebalance {
		return d.accept(c)
	}
	if c.config.Shards == 0 {
		return invalid(`scheme %q has no shards to rebalance; "ring convert" gives a point ring some`, c.config.Scheme)
	}
	if err := c.check(); err != nil {
		return err
	}
	if err := d.throttle(&c, nil); err != nil {
		return err
	}
	const seed = 0 // any will do that a dry run shares with its commit
	return d.acceptPlaced(c, scheme.Place(c.config, c.placedNodes(), d.start, seed).Rebalanced(seed), "rebalance")
}

func (c content) withSettings(settings *pb.Settings) (content, error) {
	config, err := mergeSettings(c.config, settings)
	if err != nil {
		return c, err
	}
	if len(c.entries) > 0 {
		if err := scheme.CheckChange(c.config, config); err != nil {
			return c, invalid("%w", err)
		}
	}
	was := c.config
	c.config = config
	if c.policy, err = c.policy.merge(settings); err != nil {
		return c, err
	}
	if !c.policy.hotKeys {
		c.hot = nil
	}
	return c.withPinsAfter(was)
}

// Convert turns a point ring into shards; see ConvertRingRequest.
func (d *Draft) Convert(settings *pb.Settings, force bool) error {
	if d.current == nil {
		return NotFound(d.name)
	}
	from := d.current.config
	kept := from.Converted()
	if to := settings.GetScheme(); to != "" && to != kept.Scheme {
		return invalid("a ring can be converted only to scheme %q, not %.64q", kept.Scheme, to)
	}
	if from.Scheme == kept.Scheme {
		return d.Update(settings, false)
	}
	if !from.IsPointRing() {
		return invalid("scheme %q has no arcs that shards could inherit, so converting would move almost every key; create another ring", from.Scheme)
	}
	if err := d.start.CheckConversion(); err != nil && !force {
		return needsForce("%v", err)
	}
	if settings.GetShards() == 0 && d.start.Width() > 0 {
		kept.Shards = d.start.ShardsToConvert(cmp.Or(int(settings.GetReplicas()), kept.Replicas))
	}
	// Checking the settings as those of a ring with nodes keeps the hash as it is.
	c := *d.current
	c.config, c.entries = kept, slices.Clone(c.entries)
	c, err := c.withSettings(settings)
	if err != nil {
		return err
	}
	for i, e := range c.entries {
		node := proto.CloneOf(e.wire.GetNode())
		node.Tokens, node.HashName = nil, ""
		c.entries[i] = e.withNode(node)
	}
	return d.acceptAs(c, fmt.Sprintf("convert from %s to %s", from.Scheme, c.config.Scheme))
}
