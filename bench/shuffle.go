package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	dskit "github.com/grafana/dskit/ring"

	"github.com/ringward/ringward/client"
)

const (
	shuffleZones = 3
	shuffleSize  = 9
)

// dealer is a contender that works out tenants' subsets. The function that deal gives
// lists the subset's ids, so that only a check pays for that.
type dealer struct {
	name string
	deal func(tenant string) (ids func() ([]string, error), err error)
}

func measureShuffle(ctx context.Context, l *lab) (result, error) {
	out := result{title: fmt.Sprintf("Shuffle shard of %d nodes in %d zones, uncached", shuffleSize, shuffleZones)}
	tenants := newKeys(l.keys).text
	for _, size := range l.schemeSizes {
		dealers, zoneOf, err := l.dealers(ctx, newFleet(size))
		if err != nil {
			return result{}, err
		}
		var trials []trial
		for _, d := range dealers {
			if err := d.check(tenants[:100], zoneOf); err != nil {
				return result{}, fmt.Errorf("%s: %w", d.name, err)
			}
			trials = append(trials, d.timed(tenants, l.lookupTurn))
		}
		runtime.GC() // set-up's garbage is no contender's cost
		figures, err := medians(ctx, l.rounds, trials...)
		if err != nil {
			return result{}, err
		}
		heading := fmt.Sprintf("%d nodes", size)
		out.columns = append(out.columns, column{heading, nanoseconds, figures})
		out.verdicts = append(out.verdicts, compare(out.title+", "+heading, nanoseconds, figures[0], figures[1:]...).ratioAtLeast(2))
	}
	return out, nil
}

// dealers has Ringward's first.
func (l *lab) dealers(ctx context.Context, f fleet) (dealers []dealer, zoneOf map[string]string, err error) {
	nodes, desc, zoneOf := f.nodes(), describe(f, randomTokens(len(f))), map[string]string{}
	for i, node := range nodes {
		node.Zone = fmt.Sprint("zone-", i%shuffleZones)
		instance := desc.Ingesters[node.GetId()]
		instance.Zone = node.GetZone()
		desc.Ingesters[node.GetId()], zoneOf[node.GetId()] = instance, node.GetZone()
	}
	ours, err := l.cachedRing(ctx, replicated(), nodes)
	if err != nil {
		return nil, nil, err
	}
	theirs, err := l.startDskitWith(ctx, dskit.Config{ZoneAwarenessEnabled: true, SubringCacheDisabled: true}, desc)
	return []dealer{ringwardDealer(ours), dskitDealer(theirs.Ring)}, zoneOf, err
}

func ringwardDealer(r *client.Ring) dealer {
	return dealer{ringward, func(tenant string) (func() ([]string, error), error) {
		shard, err := r.Snapshot().ShuffleShard(tenant, shuffleSize)
		return func() (ids []string, _ error) {
			for _, node := range shard.Nodes() {
				ids = append(ids, node.ID)
			}
			return ids, nil
		}, err
	}}
}

func dskitDealer(r *dskit.Ring) dealer {
	return dealer{dskitName, func(tenant string) (func() ([]string, error), error) {
		shard := r.ShuffleShard(tenant, shuffleSize)
		return func() ([]string, error) {
			set, err := shard.GetAllHealthy(dskit.Read)
			return set.GetIDs(), err
		}, nil
	}}
}

// check fails unless each tenant gets as many nodes from every zone.
func (d dealer) check(tenants []string, zoneOf map[string]string) error {
	for _, tenant := range tenants {
		list, err := d.deal(tenant)
		if err != nil {
			return err
		}
		ids, err := list()
		if err != nil {
			return err
		}
		inZone := map[string]int{}
		for _, id := range ids {
			inZone[zoneOf[id]]++
		}
		for _, id := range ids {
			if inZone[zoneOf[id]] != shuffleSize/shuffleZones {
				return fmt.Errorf("tenant %q gets %q, which is uneven over the zones", tenant, ids)
			}
		}
		if len(ids) != shuffleSize {
			return fmt.Errorf("tenant %q gets %d nodes, not %d", tenant, len(ids), shuffleSize)
		}
	}
	return nil
}

// timed samples nanoseconds a subset.
func (d dealer) timed(tenants []string, turn time.Duration) trial {
	const perReading = 16
	return trial{d.name, func() (float64, error) {
		start := time.Now()
		for done := 1; ; done++ {
			if _, err := d.deal(tenants[done%len(tenants)]); err != nil {
				return 0, err
			}
			if done%perReading == 0 && time.Since(start) >= turn {
				return float64(time.Since(start)) / float64(done), nil
			}
		}
	}}
}
