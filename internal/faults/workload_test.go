//go:build linux

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/pause"
)

const (
	writersPerSite = 2
	writePause     = 300 * time.Millisecond
	readPause      = 150 * time.Millisecond
	// maxAbandoned bounds the changes a window gives up on, as each makes the search longer.
	maxAbandoned = 4
	// tryTimeout leaves failover to the client. hastyTimeout cuts a call off at any point.
	tryTimeout   = 10 * time.Second
	hastyTimeout = 300 * time.Millisecond
)

// workload is the writers and readers of one window.
type workload struct {
	witness  *witness
	restored bool
	// calling ends to cut off the calls in flight, and starting to let them finish.
	calling, starting context.Context
	cutOff, stop      context.CancelFunc
	running           sync.WaitGroup
	abandoned         atomic.Int64

	mu     sync.Mutex
	window window
}

// changes counts those of the whole process, and so makes their values unique.
var changes atomic.Int64

func startWorkload(ctx context.Context, sites []*site, witness *witness, opened window) *workload {
	w := &workload{witness: witness, restored: opened.restored, window: opened}
	w.calling, w.cutOff = context.WithCancel(ctx)
	w.starting, w.stop = context.WithCancel(w.calling)
	repeat := func(longest time.Duration, do func()) {
		w.running.Go(func() {
			for pause.For(w.starting, rand.N(longest)) {
				do()
			}
		})
	}
	for _, s := range sites {
		for range writersPerSite {
			repeat(writePause, func() { w.writeAtRandom(s) })
		}
		repeat(readPause, func() {
			ctx, cancel := context.WithTimeout(w.starting, time.Second)
			defer cancel()
			_, _ = w.read(ctx, s) // a read that fails says nothing
		})
	}
	return w
}

// drain returns once no call is in flight.
func (w *workload) drain() {
	w.stop()
	defer time.AfterFunc(patience, w.cutOff).Stop()
	w.running.Wait()
}

func (w *workload) record(op operation) {
	op.ended = time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.window.operations = append(w.window.operations, op)
}

func (w *workload) read(ctx context.Context, s *site) (contents, error) {
	op := operation{began: time.Now(), outcome: read}
	r, err := s.read(ctx, registersRing)
	if err != nil {
		w.judge(err)
		return contents{}, err
	}
	op.result = contentsOf(r)
	w.record(op)
	return op.result, nil
}

func (w *workload) writeAtRandom(s *site) {
	var expected uint64
	if rand.N(3) == 0 {
		expected = s.rings[registersRing].Version()
	}
	op, request := w.write(s, expected, rand.N(3) == 0)
	if op.outcome != committed || rand.N(4) != 0 {
		return
	}
	// As if the reply had been lost.
	ctx, cancel := context.WithTimeout(w.starting, time.Second)
	defer cancel()
	if again, err := s.update(ctx, request); err != nil {
		w.judge(err)
	} else if !again.GetReplayed() || stampOf(again.GetStamp()) != op.result.stamp {
		w.witness.breach("%q was committed at %v, and its retry gave %v", op.value, op.result.stamp, again)
	}
}

// write sends one request id until it has an answer. A hasty one cuts its tries short, and may give up.
func (w *workload) write(s *site, expected uint64, hasty bool) (operation, *pb.UpdateNodeRequest) {
	op := operation{
		began: time.Now(), outcome: unknown, register: rand.N(registerCount), value: fmt.Sprintf("v%d:1", changes.Add(1)), expected: expected,
	}
	// The weight makes the change move shards.
	request := &pb.UpdateNodeRequest{
		Ring: registersRing, Id: strconv.Itoa(op.register), Address: &op.value, Weight: new(1 + rand.Float64()),
		Options: &pb.ChangeOptions{RequestId: uuid.Must(uuid.NewV7()).String(), Force: true},
	}
	if expected != 0 {
		request.Options.ExpectedVersion = &expected
	}
	for op.outcome == unknown {
		timeout := tryTimeout
		if hasty {
			timeout = rand.N(hastyTimeout)
		}
		ctx, cancel := context.WithTimeout(w.calling, timeout)
		result, err := s.update(ctx, request)
		cancel()
		if reason := client.ReasonOf(err); err == nil {
			op.outcome, op.result.stamp, op.shared = committed, stampOf(result.GetStamp()), int(result.GetRequestCount())
		} else if reason == pb.Reason_REASON_VERSION_MISMATCH {
			op.outcome = mismatched
		} else if w.judge(err); reason == pb.Reason_REASON_OUTCOME_UNKNOWN || hasty && w.abandoned.Add(1) <= maxAbandoned || !pause.For(w.calling, 5*poll) {
			break
		}
	}
	w.record(op)
	return op, request
}

// judge reports an error that no fault excuses.
func (w *workload) judge(err error) {
	passing := []codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.Canceled}
	ofLostStore := []pb.Reason{pb.Reason_REASON_WRONG_STORE, pb.Reason_REASON_RING_NOT_FOUND, pb.Reason_REASON_OUTCOME_UNKNOWN}
	if !slices.Contains(passing, status.Code(err)) && (!w.restored || !slices.Contains(ofLostStore, client.ReasonOf(err))) {
		w.witness.breach("a call failed with %v: %v", client.ReasonOf(err), err)
	}
}
