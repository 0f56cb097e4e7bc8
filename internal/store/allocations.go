package store

import "runtime"

// largeEffort is above that of a ring with the default shards and 3 replicas.
const largeEffort = 1 << 18

// These bound how many rings place their nodes at once, in the whole process. Go shares the cores
// evenly among goroutines, so changes to many rings would otherwise starve lookups and renewals.
// Small rings never wait for a large one.
var smallAllocations, largeAllocations = newPlaces(), newPlaces()

// newPlaces gives at least two, so that no one ring holds up another.
func newPlaces() chan struct{} { return make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/2)) }

// permit is one attempt's place among the allocations.
type permit struct {
	held    chan struct{}
	closing <-chan struct{}
}

// take waits for a place, unless it has one.
func (p *permit) take(effort int) error {
	if effort == 0 || p.held != nil {
		return nil
	}
	places := smallAllocations
	if effort > largeEffort {
		places = largeAllocations
	}
	select {
	case places <- struct{}{}:
		p.held = places
		return nil
	case <-p.closing:
		return errClosed
	}
}

func (p *permit) release() {
	if p.held != nil {
		<-p.held
		p.held = nil
	}
}
