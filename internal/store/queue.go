package store

import (
	"slices"
	"sync"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// maxBatch keeps a commit's record far below etcd's request limit.
const maxBatch = 256

// A lane holds the waiting changes of one kind of caller. Each has its own room and
// they take turns, so a flood in one delays another by a commit at most.
type lane int

const (
	leaderLane lane = iota
	memberLane
	operatorLane
	laneCount
)

// room is how many changes may wait in a lane.
type room struct {
	whose        string
	perRing, all int
}

var rooms = [laneCount]room{
	// The leader has at most a verdict and a round of balancing under way for each ring.
	leaderLane: {"the leader's", 1024, 4096},
	// Every node of the largest ring can register at once.
	memberLane:   {"members'", 32_768, 65_536},
	operatorLane: {"operators'", 1024, 4096},
}

func (r *request) lane() lane {
	switch {
	case r.Term != (Term{}):
		return leaderLane
	case r.ByMember && !r.alone():
		return memberLane
	default:
		return operatorLane
	}
}

// queues holds the requests that wait for their rings' writers. Its lock is not the one that reads take.
type queues struct {
	mu sync.Mutex
	// byRing has a key for each ring whose writer is running.
	byRing  map[string]*queue
	waiting [laneCount]int
}

type queue struct {
	lanes [laneCount][]*request
	next  lane
}

// add tells whether the ring needs a writer. A ring that exists always has room
// for one request, however full other rings have made the lane.
func (qs *queues) add(r *request, exists bool) (needsWriter bool, err error) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q, running := qs.byRing[r.Ring]
	if !running {
		q = &queue{}
	}
	l := r.lane()
	switch room, here := rooms[l], len(q.lanes[l]); {
	case here >= room.perRing:
		return false, ring.Errorf(pb.Reason_REASON_OVERLOADED, "ring %q is at its limit of %d queued %s changes; try again shortly", r.Ring, room.perRing, room.whose)
	case qs.waiting[l] >= room.all && (here > 0 || !exists):
		return false, ring.Errorf(pb.Reason_REASON_OVERLOADED, "the coordinator is at its limit of %d queued %s changes; try again shortly", room.all, room.whose)
	}
	if qs.byRing == nil {
		qs.byRing = map[string]*queue{}
	}
	qs.byRing[r.Ring], q.lanes[l] = q, append(q.lanes[l], r)
	qs.waiting[l]++
	return !running, nil
}

// nextBatch takes requests that can share a commit. With none left it gives nil,
// and the caller is no longer the ring's writer.
func (qs *queues) nextBatch(name string) []*request {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.byRing[name]
	for range laneCount {
		l := q.next
		q.next = (l + 1) % laneCount
		batch, taken := leadingBatch(q.lanes[l])
		q.lanes[l] = slices.Delete(q.lanes[l], 0, taken)
		qs.waiting[l] -= taken
		if batch != nil {
			return batch
		}
	}
	delete(qs.byRing, name)
	return nil
}

// leadingBatch gives the first batch, and how many requests it and those abandoned on the way are.
func leadingBatch(waiting []*request) (batch []*request, taken int) {
	ids := map[string]bool{}
	for i, r := range waiting {
		if abandoned(r) {
			continue
		}
		// A retry waits for the next commit, where the ledger recognises it.
		if batch != nil && (len(batch) == maxBatch || batch[0].alone() || r.alone() || r.id() != "" && ids[r.id()]) {
			return batch, i
		}
		batch, ids[r.id()] = append(batch, r), true
	}
	return batch, len(waiting)
}

func abandoned(r *request) bool { return r.ctx.Err() != nil }
