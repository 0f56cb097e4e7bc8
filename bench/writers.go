package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func measureWriters(ctx context.Context, l *lab) (result, error) {
	callers := l.nodes / 10
	out := result{title: fmt.Sprintf("Changes from %d callers at once, %d nodes", callers, l.nodes)}
	var rates, sharing []figure
	for _, replicas := range []uint32{1, 3} {
		name, err := l.createRing(ctx, &pb.Settings{Replicas: &replicas}, mixedNodes(l.nodes))
		if err != nil {
			return out, err
		}
		operators, label := l.operators(name, l.nodes, callers), fmt.Sprint("Replicas: ", replicas)
		var changes, sharers atomic.Int64
		rate, err := medians(ctx, l.rounds, trial{label, func() (float64, error) {
			var group errgroup.Group
			start, before := time.Now(), changes.Load()
			for _, o := range operators {
				group.Go(func() error {
					for time.Since(start) < l.rpcTurn {
						result, err := o.change(ctx)
						if err != nil {
							return err
						}
						changes.Add(1)
						sharers.Add(int64(result.GetRequestCount()))
					}
					return nil
				})
			}
			err := group.Wait()
			return float64(changes.Load()-before) / time.Since(start).Seconds() / 1000, err
		}})
		if err != nil {
			return out, err
		}
		rates, sharing = append(rates, rate[0]), append(sharing, figure{label, float64(sharers.Load()) / float64(changes.Load())})
		out.verdicts = append(out.verdicts, unrivalled(fmt.Sprintf("Changes from %d callers, replicas: %d", callers, replicas), thousandsPerSecond, rate[0].value).atLeast(2))
	}
	out.columns = []column{{"Changes", thousandsPerSecond, rates}, {"In a change's commit", unit{format: "%.0f"}, sharing}}
	return out, nil
}
