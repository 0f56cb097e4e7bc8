package main

import (
	"context"
	"fmt"
	"runtime"

	clicompare "github.com/ringward/ringward/internal/cli/compare"
)

func measureMemory(ctx context.Context, l *lab) (result, error) {
	out := result{title: fmt.Sprintf("Client memory, %d nodes, 3 replicas", l.nodes)}
	f := newFleet(l.nodes)
	name, err := l.createRing(ctx, replicated(), f.nodes())
	if err != nil {
		return out, err
	}
	keys, tokens := newKeys(lookupsPerPass), randomTokens(l.nodes)
	// The warm-up round absorbs what the coordinator keeps once for all clients.
	sizes, err := medians(ctx, l.rounds,
		retained(ringward, keys, f, func() (router, error) {
			r, err := l.watch(ctx, name)
			return ringwardReplicaRouter(r), err
		}),
		retained(dskitName, keys, f, func() (router, error) {
			r, err := l.startDskit(ctx, describe(f, tokens))
			return dskitReplicaRouter(r.Ring), err
		}),
	)
	if err != nil {
		return out, err
	}
	out.columns = []column{{"Retained heap", megabytes, sizes}}
	out.verdicts = []verdict{compare("Client memory", megabytes, sizes[0], sizes[1]).atMost(1.5)}
	return out, nil
}

// retained samples the megabytes that one more router holds after it has been used.
func retained(name string, keys keySet, f fleet, open func() (router, error)) trial {
	return trial{name, func() (float64, error) {
		before := float64(clicompare.LiveBytes())
		r, err := open()
		if err != nil {
			return 0, err
		}
		err = r.check(keys, f, replicaCount)
		grown := float64(clicompare.LiveBytes()) - before
		runtime.KeepAlive(r)
		return grown / 1e6, err
	}}
}
