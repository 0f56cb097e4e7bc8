package main

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// smallRingNodes is the size of each of many rings.
const smallRingNodes = 10

// smallRing names one of many rings. The first is the one that every store has, which counts toward the limit.
func smallRing(i int) string {
	if i == 0 {
		return "default"
	}
	return fmt.Sprint("small-", i)
}

// addSmallRings makes those from first up to end, with the default settings.
func (l *lab) addSmallRings(ctx context.Context, first, end int) error {
	return l.shareOut(end-first, func(i int) error {
		_, err := l.api.ApplyRing(ctx, &pb.ApplyRingRequest{Ring: smallRing(first + i), Nodes: newFleet(smallRingNodes).nodes()})
		return err
	})
}

// measureRings weighs an idle coordinator as its rings multiply, each with a watcher on a connection of its own.
func measureRings(ctx context.Context, l *lab) (result, error) {
	out := result{
		title:   fmt.Sprintf("An idle coordinator with rings of %d nodes, and a watcher on each", smallRingNodes),
		columns: []column{{heading: "CPU time a second", unit: anyTime}, {heading: "Peak memory", unit: megabytes}},
	}
	program, err := l.buildCoordinator(ctx)
	if err != nil {
		return out, err
	}
	coordinator, err := l.launch(ctx, program, "rings")
	if err != nil {
		return out, err
	}
	ctx, endStreams := context.WithCancel(ctx)
	defer endStreams()
	made := 0
	for _, rings := range []int{1, max(2, l.sceneRings/10), l.sceneRings} {
		if err := l.addSmallRings(ctx, made, rings); err != nil {
			return out, err
		}
		for ; made < rings; made++ {
			if err := l.addWatcher(ctx, smallRing(made)); err != nil {
				return out, err
			}
		}
		peak, err := l.settledPeak(ctx, coordinator, smallRing(0))
		if err != nil {
			return out, err
		}
		load, err := coordinator.loadOver(ctx, l.idleTime/3)
		if err != nil {
			return out, err
		}
		out.addRow(fmt.Sprintf("Rings: %d", rings), load*float64(time.Second), peak/1e6)
	}
	for _, c := range out.columns {
		tenth, all := c.figures[1], c.figures[2]
		out.verdicts = append(out.verdicts, compare(fmt.Sprintf("%d watched rings: %s", l.sceneRings, c.heading), c.unit, all, tenth).ratioAtLeast(0.1))
	}
	return out, nil
}

func (l *lab) addWatcher(ctx context.Context, name string) error {
	connection, err := l.dial(l.coordinator)
	if err != nil {
		return err
	}
	_, err = l.gatherCurrent(ctx, name, []*grpc.ClientConn{connection}, 1)
	return err
}
