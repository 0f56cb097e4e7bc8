package main

import "time"

// scale says how large and how long the measurements are.
type scale struct {
	// caveat is printed above the results.
	caveat string
	// lookupSizes are the node counts for cached lookups, and schemeSizes those for
	// the other schemes' lookups; nodes is the one for all else.
	lookupSizes, schemeSizes []int
	nodes                    int
	// keys is a multiple of lookupsPerPass.
	keys int
	// churn is a number of changes, half of them joins.
	churn int
	// shards is for rings with handoff, and drains how often the rate of their moves is timed.
	shards, drains       int
	streams, connections int
	callers              int
	// rounds is how often each contender is timed for a turn; events is how often
	// a single change is.
	rounds, events      int
	lookupTurn, rpcTurn time.Duration
	// slowEvents is how often something that takes seconds is timed.
	slowEvents  int
	idleMembers int
	idleTime    time.Duration
	// sceneNodes are the sizes of a medium and a large ring, and sceneRings is many rings.
	sceneNodes [2]int
	sceneRings int
	readTurn   time.Duration
	// soakChanges is a multiple of 20.
	soakChanges int
}

var (
	fullScale = scale{
		lookupSizes: []int{10, 100, 1000, 10_000}, schemeSizes: []int{100, 1000}, nodes: 1000, keys: 1 << 16, churn: 200,
		streams: 1000, connections: 50, callers: 64, shards: 1 << 16, drains: 3,
		sceneNodes: [2]int{300, 10_000}, sceneRings: 1000, readTurn: 20 * time.Millisecond,
		rounds: 9, events: 31, lookupTurn: 50 * time.Millisecond, rpcTurn: 500 * time.Millisecond,
		slowEvents: 3, idleMembers: 5000, idleTime: 15 * time.Second, soakChanges: 100_000,
	}
	quickScale = scale{
		caveat:      " **Toy sizes: these figures say nothing about the targets.**",
		lookupSizes: []int{10, 100}, schemeSizes: []int{10, 50}, nodes: 50, keys: 1 << 12, churn: 10,
		streams: 20, connections: 4, callers: 4, shards: 1 << 8, drains: 1,
		sceneNodes: [2]int{10, 100}, sceneRings: 3,
		rounds: 3, events: 3, lookupTurn: 2 * time.Millisecond, rpcTurn: 20 * time.Millisecond,
		slowEvents: 1, idleMembers: 20, idleTime: 500 * time.Millisecond, soakChanges: 400,
	}
)

// forSchemes keeps a run short although the schemes are many.
func (s scale) forSchemes() scale {
	s.lookupSizes, s.lookupTurn = s.schemeSizes, s.lookupTurn/2
	return s
}
