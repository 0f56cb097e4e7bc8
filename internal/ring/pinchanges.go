package ring

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

const (
	// MaxPinBytes is the most that a ring's pins take on the wire.
	MaxPinBytes = 256 << 10
	// maxPinKeyBytes is the longest key that a pin shows.
	maxPinKeyBytes = 256
)

// AddPin pins a shard or a key; see the RPC.
func (d *Draft) AddPin(target *pb.PinTarget, ids []string) error {
	pin, at, found, err := d.findPin(target)
	if err != nil {
		return err
	}
	c := *d.current
	pin.NodeIds = ids
	if err := checkPinNodes(pin, c.config.Replicas, "the ring's replicas"); err != nil {
		return err
	}
	for _, id := range ids {
		if c.find(id) < 0 {
			return d.noSuchNode(id)
		}
	}
	pins := slices.Clone(c.pins.GetPins())
	if found {
		pins[at] = pin
	} else {
		pins = slices.Insert(pins, at, pin)
	}
	return d.acceptAs(c.withPins(pins), joinClauses(appendClause(nil, fmt.Sprintf("pin %s to", pinName(pin)), ids)))
}

// RemovePin gives a shard or a key back to the ring.
func (d *Draft) RemovePin(target *pb.PinTarget) error {
	pin, at, found, err := d.findPin(target)
	if !found {
		return err
	}
	return d.acceptAs(d.current.withPins(slices.Delete(slices.Clone(d.current.pins.GetPins()), at, at+1)), "unpin "+pinName(pin))
}

// findPin gives a pin of the target with no nodes, and its place among the draft's pins.
func (d *Draft) findPin(target *pb.PinTarget) (pin *pb.Pin, at int, found bool, err error) {
	if d.current == nil {
		return nil, 0, false, NotFound(d.name)
	}
	if pin, err = d.current.pinOf(target); err != nil {
		return nil, 0, false, err
	}
	at, found = slices.BinarySearchFunc(d.current.pins.GetPins(), pin, comparePins)
	return pin, at, found, nil
}

func (c content) pinOf(target *pb.PinTarget) (*pb.Pin, error) {
	ofKey := func(key string) (*pb.Pin, error) {
		return &pb.Pin{Target: &pb.Pin_Position{Position: scheme.Place(c.config, nil, nil, 0).Position(key)}}, CheckKey(len(key))
	}
	switch kind := target.GetKind().(type) {
	case *pb.PinTarget_Key:
		pin, err := ofKey(kind.Key)
		if len(kind.Key) <= maxPinKeyBytes {
			pin.Key = kind.Key
		}
		return pin, err
	case *pb.PinTarget_BinaryKey:
		return ofKey(string(kind.BinaryKey))
	case *pb.PinTarget_Position:
		return &pb.Pin{Target: &pb.Pin_Position{Position: kind.Position}}, nil
	case *pb.PinTarget_Shard:
		pin := &pb.Pin{Target: &pb.Pin_Shard{Shard: kind.Shard}}
		return pin, c.checkPinShard(pin)
	}
	return nil, invalid("a pin needs a key, a position or a shard")
}

func (c content) withPins(pins []*pb.Pin) content {
	if c.pins = nil; len(pins) > 0 {
		c.pins = &pb.Pins{Pins: pins}
	}
	return c
}

// withListedPins replaces all pins by those of an ApplyRingRequest. They may name absent
// nodes, or more than the ring now has replicas, as those of an export can.
func (c content) withListedPins(listed []*pb.Pin) (content, error) {
	if err := checkPinBytes(&pb.Pins{Pins: listed}); err != nil {
		return c, err
	}
	pins := make([]*pb.Pin, len(listed))
	for i, given := range listed {
		if pins[i] = proto.CloneOf(given); given.GetKey() != "" {
			ofKey, err := c.pinOf(&pb.PinTarget{Kind: &pb.PinTarget_Key{Key: given.GetKey()}})
			if err != nil {
				return c, err
			}
			if given.GetTarget() != nil && comparePins(given, ofKey) != 0 {
				return c, invalid("the pin of %s has a key that lies elsewhere; give only one of them", pinName(given))
			}
			pins[i].Target, pins[i].Key = ofKey.GetTarget(), ofKey.GetKey()
		}
		if err := checkPinNodes(pins[i], scheme.MaxReplicas, "any ring's replicas"); err != nil {
			return c, err
		}
	}
	slices.SortFunc(pins, comparePins)
	return c.withPins(pins), nil
}

// withPinsAfter carries the pins over from other settings. Only those of an empty ring
// can change so much that pins would mean other keys, and are dropped.
func (c content) withPinsAfter(was scheme.Config) (content, error) {
	is := c.config
	if c.pins == nil || was.Shards == is.Shards && was.Hash == is.Hash && was.HashTag == is.HashTag {
		return c, nil
	}
	if was.Hash != is.Hash || was.HashTag != is.HashTag || was.Shards > 0 && (is.Shards == 0 || is.Shards%was.Shards != 0) {
		return c.withPins(nil), nil
	}
	var pins []*pb.Pin
	for _, pin := range c.pins.GetPins() {
		if !isShardPin(pin) {
			pins = append(pins, pin)
			continue
		}
		parts := uint32(is.Shards / was.Shards)
		if len(pins)+int(parts) > MaxPinBytes {
			return c, errTooManyPins
		}
		for part := range parts {
			pins = append(pins, &pb.Pin{Target: &pb.Pin_Shard{Shard: pin.GetShard()*parts + part}, NodeIds: pin.GetNodeIds()})
		}
	}
	return c.withPins(pins), nil
}

// withPinsPassedOn gives a replaced node's pins to its successor.
func (c content) withPinsPassedOn(oldID, newID string) content {
	pins := slices.Clone(c.pins.GetPins())
	for i, pin := range pins {
		if slices.Contains(pin.GetNodeIds(), oldID) {
			pins[i] = proto.CloneOf(pin)
			ids := slices.DeleteFunc(pins[i].GetNodeIds(), func(id string) bool { return id == newID })
			ids[slices.Index(ids, oldID)], pins[i].NodeIds = newID, ids
		}
	}
	return c.withPins(pins)
}

func checkPinNodes(pin *pb.Pin, most int, limit string) error {
	ids := pin.GetNodeIds()
	if len(ids) == 0 || len(ids) > most {
		return invalid("the pin of %s names %d nodes; name at least 1, and at most %s, %d", pinName(pin), len(ids), limit, most)
	}
	for i, id := range ids {
		if err := CheckNode(&pb.Node{Id: id}); err != nil {
			return err
		}
		if slices.Contains(ids[:i], id) {
			return invalid("the pin of %s names node %q twice; its replicas must be distinct", pinName(pin), id)
		}
	}
	return nil
}

func (c content) checkPinShard(pin *pb.Pin) error {
	switch {
	case c.config.Shards == 0:
		return invalid("scheme %q has no shards; pin a key", c.config.Scheme)
	case pin.GetShard() >= uint32(c.config.Shards):
		return invalid("there is no shard %d; use 0 to %d", pin.GetShard(), c.config.Shards-1)
	}
	return nil
}

var errTooManyPins = Errorf(pb.Reason_REASON_LIMIT_REACHED, "the ring's pins would be over the limit of 256 KiB; remove some first")

func checkPinBytes(pins *pb.Pins) error {
	if proto.Size(pins) > MaxPinBytes {
		return errTooManyPins
	}
	return nil
}

func (c content) checkPins() error {
	pins := c.pins.GetPins()
	for i, pin := range pins {
		switch {
		case len(pin.ProtoReflect().GetUnknown()) > 0:
			return unknownFeature()
		case pin.GetTarget() == nil:
			return invalid("a pin needs a key, a position or a shard")
		case i > 0 && comparePins(pins[i-1], pin) >= 0:
			return invalid("%s has two pins; give it one", pinName(pin))
		case isShardPin(pin):
			if err := c.checkPinShard(pin); err != nil {
				return err
			}
		case c.policy.handoff:
			return invalid("a ring with handoff moves whole shards, so it cannot have a pin of one key; pin the key's shard, which \"lookup\" shows")
		}
	}
	return checkPinBytes(c.pins)
}
