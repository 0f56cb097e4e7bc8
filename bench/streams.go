package main

import (
	"context"
	"fmt"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

const streamsPerConnection = 10

// measureStreams has ten times the streams of measurePropagation, on a coordinator that can be weighed and killed.
func measureStreams(ctx context.Context, l *lab) (result, error) {
	program, err := l.buildCoordinator(ctx)
	if err != nil {
		return result{}, err
	}
	coordinator, err := l.launch(ctx, program, "streams")
	if err != nil {
		return result{}, err
	}
	name, err := l.createRing(ctx, &pb.Settings{}, newFleet(l.nodes).nodes())
	if err != nil {
		return result{}, err
	}
	connections, err := l.dialMany(coordinator.address, l.streams)
	if err != nil {
		return result{}, err
	}
	ctx, endStreams := context.WithCancel(ctx)
	defer endStreams()
	start := time.Now()
	a, err := l.gatherCurrent(ctx, name, connections, streamsPerConnection)
	if err != nil {
		return result{}, err
	}
	fetched := time.Since(start)

	streams := fmt.Sprintf("%d streams", l.streams*streamsPerConnection)
	changed := timeLimit{measure: "AddNode to the last of " + streams, limit: 500 * time.Millisecond}
	for i := range l.events {
		took, err := a.announce(ctx, step{joins: true, ordinal: l.nodes + i})
		if err != nil {
			return result{}, err
		}
		changed.samples = append(changed.samples, took)
	}
	lookups, err := l.timeLookups(ctx, name)
	if err != nil {
		return result{}, err
	}
	peak, err := l.settledPeak(ctx, coordinator, name)
	if err != nil {
		return result{}, err
	}

	resumed := timeLimit{measure: "Restart until all of " + streams + " resume", limit: 5 * time.Second}
	// The ring's creation is its first version.
	version := uint64(1 + l.events)
	for range l.slowEvents {
		coordinator.kill()
		start := time.Now()
		if coordinator, err = l.launch(ctx, program, "streams", "--listen", coordinator.address); err != nil {
			return result{}, err
		}
		took, err := a.await(ctx, start, version)
		if err != nil {
			return result{}, err
		}
		used, err := coordinator.usage()
		if err != nil {
			return result{}, err
		}
		resumed.samples, peak = append(resumed.samples, took), max(peak, used.peakBytes)
	}

	out := judgeTimes(fmt.Sprintf("%s on %d connections", streams, l.streams), changed, resumed)
	out.columns[1].figures = append(out.columns[1].figures, figure{"First snapshots, all at once", inMilliseconds(fetched)})
	out.verdicts = append(out.verdicts,
		unrivalled("Coordinator's peak memory with "+streams, megabytes, peak/1e6).atMost(400),
		unrivalled("Lookup RPC p99 beside the heartbeats of "+streams, milliseconds, p99Of(lookups)).atMost(100))
	return out, nil
}
