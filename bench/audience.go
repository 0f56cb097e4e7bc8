package main

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
)

// feed is a server that tells streams of changes.
type feed struct {
	name, address string
	// subscribe adds a stream. next waits for its next arrival, and gives the version.
	subscribe func(context.Context, *grpc.ClientConn) (next func() (uint64, error), err error)
	// change commits a step and gives its version.
	change func(step) (uint64, error)
}

// audience is many streams of one feed.
type audience struct {
	feed
	// arrivals has room for one change to reach every stream.
	arrivals chan arrival
}

type arrival struct {
	version uint64
	at      time.Time
	err     error
}

// gather opens so many streams on each connection. They end with ctx.
func gather(ctx context.Context, f feed, connections []*grpc.ClientConn, each int) (audience, error) {
	a := audience{f, make(chan arrival, each*len(connections))}
	for _, connection := range connections {
		for range each {
			next, err := f.subscribe(ctx, connection)
			if err != nil {
				return a, err
			}
			go a.listen(ctx, next)
		}
	}
	return a, nil
}

func (a audience) listen(ctx context.Context, next func() (uint64, error)) {
	for {
		version, err := next()
		select {
		case a.arrivals <- arrival{version, time.Now(), err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// announce gives the time from sending a change until the last stream has it.
func (a audience) announce(ctx context.Context, s step) (time.Duration, error) {
	start := time.Now()
	version, err := a.change(s)
	if err != nil {
		return 0, err
	}
	return a.await(ctx, start, version)
}

// await gives the time from start until the last stream has arrived at a version.
func (a audience) await(ctx context.Context, start time.Time, version uint64) (time.Duration, error) {
	var slowest time.Duration
	for range cap(a.arrivals) {
		select {
		case got := <-a.arrivals:
			if got.err != nil {
				return 0, got.err
			}
			if got.version != version {
				return 0, fmt.Errorf("a stream got version %d, not %d", got.version, version)
			}
			slowest = max(slowest, got.at.Sub(start))
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return slowest, nil
}
