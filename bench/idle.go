package main

import (
	"context"
	"fmt"
)

var (
	cores    = unit{format: "%.3f cores"}
	versions = unit{format: "%.0f"}
)

func measureIdle(ctx context.Context, l *lab) (result, error) {
	program, err := l.buildCoordinator(ctx)
	if err != nil {
		return result{}, err
	}
	coordinator, err := l.launch(ctx, program, "idle")
	if err != nil {
		return result{}, err
	}
	c, err := l.newCrowd(ctx, coordinator.address, l.idleMembers)
	if err != nil {
		return result{}, err
	}
	if err := c.join(ctx, l.nodes); err != nil {
		return result{}, err
	}
	version := c.ring.Version()
	load, err := coordinator.loadOver(ctx, l.idleTime)
	if err != nil {
		return result{}, err
	}
	if status := c.ring.Status(); status.Stale {
		return result{}, fmt.Errorf("the caller's ring is stale, so it may have missed versions: %+v", status)
	}
	made, measure := float64(c.ring.Version()-version), fmt.Sprintf("%d idle members", l.idleMembers)
	return result{
		title: fmt.Sprintf("%s for %v", measure, l.idleTime),
		columns: []column{
			{"Coordinator's CPU", cores, []figure{{ringward, load}}},
			{"New versions", versions, []figure{{ringward, made}}},
		},
		verdicts: []verdict{
			alone(measure+", coordinator's CPU", cores, load).atMost(0.25),
			alone(measure+", new versions", versions, made).atMost(0),
		},
	}, nil
}
