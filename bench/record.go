package main

import (
	"context"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func measureRecord(ctx context.Context, l *lab) (result, error) {
	out := result{title: "Recording a request's load"}
	h, err := l.startHolders(ctx, 1, &pb.Settings{}, newEmptyHandler)
	if err != nil {
		return out, err
	}
	meter, err := h.members[nodeID(0)].Meter(ctx)
	if err != nil {
		return out, err
	}
	keys := newKeys(l.keys)
	record := router{ringward, func(keys keySet) (int, []string) {
		for _, key := range keys.text {
			meter.Record(key)
		}
		return 0, nil
	}}
	// The first calls of a meter are all counted one by one, which is its dearest path.
	allocated := record.allocations(keys)
	times, err := medians(ctx, l.rounds, record.timed(keys, l.lookupTurn))
	if err != nil {
		return out, err
	}
	out.columns = []column{{"Time", nanoseconds, times}, {"Allocations", allocations, []figure{allocated}}}
	out.verdicts = []verdict{
		unrivalled("Recording load", nanoseconds, times[0].value).atMost(25),
		unrivalled("Recording load, allocations", allocations, allocated.value).atMost(0),
	}
	return out, nil
}
