package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

const (
	longKeyBytes = 4096
	tenantNodes  = 9
	// callsInFlight is how many calls bounded loads have to spread.
	callsInFlight = 256
)

func measureGoReads(ctx context.Context, l *lab) (result, error) {
	usual, short, long := newKeys(l.keys).text, keysOfLength(l.keys, 4), keysOfLength(lookupsPerPass, longKeyBytes)
	return l.matrix(ctx, "Reading through the Go client", 3, func(s scene) ([]trial, error) {
		c, err := l.connect(l.coordinator)
		if err != nil {
			return nil, err
		}
		r, err := c.Watch(ctx, sceneRing)
		if err != nil {
			return nil, err
		}
		change, err := l.reweighOne(ctx, r)
		if err = errors.Join(err, r.Close()); err != nil {
			return nil, err
		}
		before := ring.HeldBy(change.Before)
		delta := ring.HeldBy(change.After).DeltaFrom(before)
		v := change.After
		hash := func(key string) (int, error) { return int(xxh3.HashString(key) | 1), nil }
		lookUp := func(key string) (int, error) { return idLength(v.Lookup(key)) }
		nodes, preferences := make([]*client.Node, 0, replicaCount), make([]client.Preference, 0, replicaCount)
		trials := []trial{
			l.perKey("*XXH3 alone*", usual, hash), l.perKey("Lookup", usual, lookUp),
			l.perKey("*XXH3 alone, 4-byte keys*", short, hash), l.perKey("Lookup, 4-byte keys", short, lookUp),
			l.perKey("*XXH3 alone, 4 KB keys*", long, hash), l.perKey("Lookup, 4 KB keys", long, lookUp),
			l.perKey("LookupReader", usual, func(key string) (int, error) { return idLength(v.LookupReader(key)) }),
			l.perKey("AppendReplicas", usual, func(key string) (int, error) { return length(v.AppendReplicas(nodes, key)) }),
			l.perKey("AppendPreferenceList", usual, func(key string) (int, error) { return length(v.AppendPreferenceList(preferences, key)) }),
			l.perKey("Candidates, the first 5", usual, func(key string) (count int, _ error) {
				for range v.Candidates(key) {
					if count++; count == 5 {
						break
					}
				}
				return count, nil
			}),
			repeated("First Watch", l.readTurn, 1, func() error {
				fresh, err := c.Watch(ctx, sceneRing)
				if err != nil {
					return err
				}
				return fresh.Close()
			}),
			repeated("Apply the delta of a new weight", l.readTurn, 1, func() error {
				_, err := before.Apply(delta)
				return err
			}),
			repeated("List its Moves", l.readTurn, 1, func() error {
				for range change.Moves() {
					continue
				}
				return nil
			}),
		}
		if s.moving {
			return trials, nil // handoff rules out the rest
		}
		more, err := l.overflowTrials(r, usual)
		return append(trials, more...), err
	})
}

// overflowTrials are the reads that may leave a key's own nodes.
func (l *lab) overflowTrials(r *client.Ring, keys []string) ([]trial, error) {
	v := r.Snapshot()
	loads, err := r.BoundLoads(1.25)
	if err != nil {
		return nil, err
	}
	// The tenant must have a node that is up.
	var shard *client.ShuffleShard
	for _, tenant := range keys {
		if shard, err = v.ShuffleShard(tenant, tenantNodes); err != nil {
			return nil, err
		}
		if _, err := shard.Lookup(tenant); err == nil {
			break
		}
	}
	var calls [callsInFlight]client.Call
	next := 0
	acquire := func(key string) (_ int, err error) {
		next = (next + 1) % len(calls)
		calls[next].Release()
		calls[next], err = loads.Acquire(key)
		return idLength(calls[next].Node, err)
	}
	return []trial{
		l.perKey("Bounded Acquire and Release", keys, acquire),
		l.perKey("The same, all on one key", keys, func(string) (int, error) { return acquire(keys[0]) }),
		l.perKey("ShuffleShard of 9", keys, func(tenant string) (int, error) {
			_, err := v.ShuffleShard(tenant, tenantNodes)
			return 1, err
		}),
		l.perKey("Lookup in it", keys, func(key string) (int, error) { return idLength(shard.Lookup(key)) }),
	}, nil
}

// reweighOne makes a change for r to see.
func (l *lab) reweighOne(ctx context.Context, r *client.Ring) (client.Change, error) {
	before := r.Snapshot()
	node := before.Nodes()[0]
	updated, err := l.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Ring: sceneRing, Id: node.ID, Weight: new(2 * node.Weight)})
	if err == nil {
		err = r.WaitForVersion(ctx, updated.GetResult().GetStamp().GetVersion())
	}
	return client.Change{Before: before, After: r.Snapshot()}, err
}

// perKey cycles through keys. read gives the size of its answer, which must not be 0.
func (l *lab) perKey(name string, keys []string, read func(key string) (int, error)) trial {
	start := 0
	return repeated(name, l.readTurn, lookupsPerPass, func() error {
		start = (start + lookupsPerPass) % len(keys)
		for _, key := range keys[start:][:lookupsPerPass] {
			if size, err := read(key); err != nil || size == 0 {
				return errors.Join(fmt.Errorf("key %.20q has no answer", key), err)
			}
		}
		return nil
	})
}

func idLength(node *client.Node, err error) (int, error) {
	if err != nil {
		return 0, err
	}
	return len(node.ID), nil
}

func length[T any](items []T, err error) (int, error) { return len(items), err }

// keysOfLength gives up to 65,536 distinct keys of at least 4 bytes.
func keysOfLength(count, bytes int) []string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprintf("%04x%s", i, strings.Repeat("k", bytes-4))
	}
	return keys
}
