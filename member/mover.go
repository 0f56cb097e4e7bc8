package member

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

// mover keeps one job for each step that the latest warrant gives the node, and sees
// it through to a report.
type mover struct {
	id      string
	handler Handler
	log     *slog.Logger
	// openOutbox starts the delivery of a term's reports.
	openOutbox func(*term) *outbox

	mu      sync.Mutex
	warrant *warrant
	// nodes indexes the warrant's view by id, once that is needed.
	nodes map[string]*client.Node
	// outbox is that of the latest term.
	outbox *outbox
	// jobs is by shard, for a node has one step of each at most.
	jobs map[int]*job
	// handling has the shards that the handler is busy with, in any term.
	handling map[int]bool
	lanes    map[pb.Step]*lane
	// idle follows each moment at which handling becomes empty.
	idle signal
}

func newMover(id string, handler Handler, log *slog.Logger, openOutbox func(*term) *outbox) *mover {
	mv := &mover{
		id: id, handler: handler, log: log, openOutbox: openOutbox,
		warrant: &warrant{}, handling: map[int]bool{}, lanes: map[pb.Step]*lane{}, idle: newSignal(),
	}
	for step, kind := range stepKinds {
		mv.lanes[step] = &lane{stepKind: kind}
	}
	return mv
}

// change runs edit under the lock, and starts the calls that it has made possible.
func (mv *mover) change(edit func()) {
	mv.mu.Lock()
	defer mv.mu.Unlock()
	edit()
	for _, l := range mv.lanes {
		for jobs := range l.batches() {
			mv.start(l, jobs)
		}
	}
}

// obey brings the jobs into line with the guard's warrant.
func (mv *mover) obey(g *guard) {
	mv.change(func() {
		w := g.warrant.Load()
		if w.term != mv.warrant.term {
			mv.changeTerm(w.term)
		}
		if mv.warrant, mv.nodes = w, nil; w.term != nil {
			mv.listJobs()
		}
	})
}

// changeTerm keeps only the jobs that are done, and only within an incarnation. Their
// reports may have landed unseen, so a repeated acquire could run beside served calls.
func (mv *mover) changeTerm(next *term) {
	for shard, j := range mv.jobs {
		if !j.done || next != nil && next.incarnation != mv.outbox.term.incarnation {
			j.withdraw()
			delete(mv.jobs, shard)
		}
	}
	if next != nil {
		mv.outbox = mv.openOutbox(next)
		for _, j := range mv.jobs {
			mv.outbox.add(j.report(""))
		}
	}
}

func (mv *mover) listJobs() {
	old := mv.jobs
	mv.jobs = make(map[int]*job, len(old))
	for step := range mv.warrant.ring.Steps(mv.id) {
		switch shard := int(step.GetShard()); {
		case step.GetBlocked():
		case old[shard] != nil && old[shard].is(step):
			old[shard].step, mv.jobs[shard] = step, old[shard]
			delete(old, shard)
		default:
			mv.jobs[shard] = &job{step: step}
			mv.admit(mv.jobs[shard])
		}
	}
	for _, j := range old {
		j.withdraw()
	}
}

// admit queues a job once nothing else touches its shard: no earlier call to the
// handler, and no call of a kind that the warrant refuses, even from an earlier term.
func (mv *mover) admit(j *job) {
	w, shard, calls := mv.warrant, j.shard(), allCalls
	if w.shards.Shard(shard).Admits(w.slot, false) {
		calls = primaryCalls
	}
	switch {
	case mv.handling[shard]:
		// The end of that call admits the job.
		mv.watchWait(j, "an earlier step to return", func() {})
	case w.traffic.quiet(shard, calls):
		l := mv.lanes[j.step.GetStep()]
		l.queue = append(l.queue, j)
	default:
		ctx, cancel := context.WithCancel(w.term.ctx)
		mv.watchWait(j, "calls in flight to exit", cancel)
		go func() {
			if w.traffic.drain(ctx, shard, calls) {
				mv.change(func() { mv.readmit(j) })
			}
		}()
	}
}

// readmit ends a job's wait.
func (mv *mover) readmit(j *job) {
	if j.interrupt != nil {
		j.interrupt()
		j.interrupt = nil
	}
	if !j.withdrawn {
		mv.admit(j)
	}
}

// watchWait reports a wait that lasts too long. end is called when it is over.
func (mv *mover) watchWait(j *job, what string, end func()) {
	kind := stepKinds[j.step.GetStep()]
	timer := time.AfterFunc(kind.patience, func() {
		mv.change(func() {
			mv.complain(j, hanging, fmt.Sprintf("%s has waited %v for %s", kind.name, kind.patience, what))
		})
	})
	j.interrupt = func() { timer.Stop(); end() }
}

func (mv *mover) complain(j *job, rank severity, problem string) {
	if j.withdrawn || rank <= j.reported {
		return
	}
	j.reported = rank
	mv.log.Warn("a step is not getting done", "shard", j.shard(), "problem", problem)
	// A report that is not UTF-8 could not be sent, nor could those that travel with it.
	mv.outbox.add(j.report(ring.TidyProblem(problem)))
}

// describe spells a job out for the handler.
func (mv *mover) describe(j *job) Shard {
	if mv.nodes == nil {
		mv.nodes = map[string]*client.Node{}
		for _, node := range mv.warrant.view.Nodes() {
			mv.nodes[node.ID] = node
		}
	}
	shard := Shard{
		Number: j.shard(), First: j.step.GetFirst(), Last: j.step.GetLast(), Successor: mv.nodes[j.step.GetSuccessorId()],
		Primary: j.step.GetPrimary(), Keep: j.step.GetKeep(), Token: j.step.GetToken(),
	}
	for _, id := range j.step.GetSourceIds() {
		shard.Sources = append(shard.Sources, mv.nodes[id])
	}
	return shard
}

// drain waits until no call to the handler is running, or for ctx.
func (mv *mover) drain(ctx context.Context) {
	for {
		mv.mu.Lock()
		idle := len(mv.handling) == 0
		mv.mu.Unlock()
		if idle {
			mv.idle.raise() // for any other waiter
			return
		}
		if !mv.idle.wait(ctx) {
			return
		}
	}
}
