package store

import (
	"context"
	"errors"
	"time"
)

// Attempt is one try at a batch of changes, for metrics and traces.
type Attempt struct {
	Ring    string
	Callers []Caller
	// The edits and the allocator run from Began to Built, and etcd from then to Ended.
	Began, Built, Ended time.Time
	Outcome             AttemptOutcome
	// Changes counts the requests that altered the draft.
	Changes int
}

// Caller is one request of a batch.
type Caller struct {
	Context context.Context
	// Queued is when it arrived, or when its last attempt ended.
	Queued time.Time
}

// AttemptOutcome is how an Attempt ended.
type AttemptOutcome string

// The outcomes. Unwritten is a dry run, or a batch that changes nothing.
const (
	Committed  AttemptOutcome = "committed"
	Unwritten  AttemptOutcome = "unwritten"
	Conflicted AttemptOutcome = "conflict"
	Failed     AttemptOutcome = "failed"
)

// reportAttempt completes an attempt that has just ended with err, and passes it on.
func (s *Store) reportAttempt(a Attempt, batch []*request, err error) {
	if s.onAttempt == nil {
		return
	}
	a.Ended = time.Now()
	switch {
	case errors.Is(err, errConflict):
		a.Outcome = Conflicted
	case err != nil:
		a.Outcome = Failed
	case a.Changes == 0 || batch[0].Options.GetDryRun():
		a.Outcome = Unwritten
	default:
		a.Outcome = Committed
	}
	for _, r := range batch {
		a.Callers = append(a.Callers, Caller{r.ctx, r.queued})
		r.queued = a.Ended
	}
	s.onAttempt(a)
}

// Usage is what the rings take in etcd, and the most that they may.
type Usage struct {
	// HistoryBytes, a part of Bytes, is given up before a change is refused.
	Bytes, HistoryBytes, LimitBytes uint64
}

// Usage measures the store from memory.
func (s *Store) Usage() Usage {
	usage := Usage{LimitBytes: s.limits.totalBytes}
	for _, t := range s.allTracked() {
		st := t.state.Load()
		usage.Bytes += st.storedBytes()
		usage.HistoryBytes += segmentBytes(st.head.GetSegments()[:surplus(st.head, limits{})])
	}
	return usage
}
