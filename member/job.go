package member

import (
	"context"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/pause"
)

const (
	firstStepPause = 50 * time.Millisecond
	maxStepPause   = 10 * time.Second
)

// stepKind is how one of the four steps is done.
type stepKind struct {
	name string
	call func(Handler, context.Context, []Shard) error
	// patience is how long it may take before it counts as hanging. It is short where
	// the shard goes unserved meanwhile.
	patience time.Duration
}

var stepKinds = map[pb.Step]stepKind{
	pb.Step_STEP_PREPARE: {"prepare", Handler.Prepare, 30 * time.Second},
	pb.Step_STEP_RELEASE: {"release", Handler.Release, 5 * time.Second},
	pb.Step_STEP_ACQUIRE: {"acquire", Handler.Acquire, 5 * time.Second},
	pb.Step_STEP_DROP:    {"drop", Handler.Drop, 30 * time.Second},
}

// severity ranks problems by how much they tell. Each report is a commit, so a job
// makes one only for a higher rank than its last.
type severity int

const (
	hanging severity = iota + 1
	failing
)

// job is a pending step, from the first warrant that has it to the last.
type job struct {
	// step is as in the latest of them.
	step *pb.PendingStep
	// withdrawn is set after the last, whether or not the step was done.
	withdrawn bool
	// done is set once the handler has succeeded, and the report is in the outbox.
	done bool
	// interrupt, if set, ends what the job is waiting for when it is withdrawn.
	interrupt func()
	// alone keeps a suspect out of batches.
	alone    bool
	reported severity
	pauses   *backoff.ExponentialBackOff
}

func (j *job) shard() int { return int(j.step.GetShard()) }

// is takes a failing step with other sources for a new one, which need not wait out a pause.
func (j *job) is(step *pb.PendingStep) bool {
	return j.step.GetMoveId() == step.GetMoveId() && j.step.GetStep() == step.GetStep() &&
		(j.reported != failing || j.done || slices.Equal(j.step.GetSourceIds(), step.GetSourceIds()))
}

func (j *job) withdraw() {
	if j.withdrawn = true; j.interrupt != nil {
		j.interrupt()
	}
}

func (j *job) report(problem string) *pb.StepReport {
	return &pb.StepReport{Shard: j.step.GetShard(), MoveId: j.step.GetMoveId(), Step: j.step.GetStep(), Problem: problem}
}

func (j *job) nextPause() time.Duration {
	if j.pauses == nil {
		j.pauses = new(pause.Growing(firstStepPause, 2, maxStepPause))
	}
	return j.pauses.NextBackOff()
}
