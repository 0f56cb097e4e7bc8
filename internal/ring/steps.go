package ring

import (
	"iter"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/handoff"
)

func (r *Ring) isAlive(slot uint16) bool {
	e := r.entryAt(slot)
	return e != nil && e.alive()
}

func (r *Ring) hasLiveCopy(s *handoff.Shard) bool {
	return slices.ContainsFunc(s.Copies, func(c handoff.Copy) bool { return c.Current() && r.isAlive(c.Slot) })
}

func (r *Ring) blocked(task handoff.Task) bool {
	s := r.handoff.Shard(task.Shard)
	return !r.isAlive(task.Slot) || (task.Step == handoff.Prepare || task.Step == handoff.Acquire) && s.Founded && !r.hasLiveCopy(s)
}

// Steps spells out, by shard, the pending steps of one node, or with an empty id of
// all. The ring must have handoff.
func (r *Ring) Steps(id string) iter.Seq[*pb.PendingStep] { return r.StepsFrom(0, id) }

// StepsFrom is Steps from a shard on.
func (r *Ring) StepsFrom(shard uint32, id string) iter.Seq[*pb.PendingStep] {
	return func(yield func(*pb.PendingStep) bool) {
		slot, found := r.SlotOf(id)
		for task := range r.handoff.Tasks() {
			if uint32(task.Shard) >= shard && (id == "" || found && task.Slot == slot) && !yield(r.pendingStep(task)) {
				return
			}
		}
	}
}

func (r *Ring) pendingStep(task handoff.Task) *pb.PendingStep {
	s := r.handoff.Shard(task.Shard)
	step := &pb.PendingStep{
		Shard: uint32(task.Shard), MoveId: task.ID, Step: task.Step, NodeId: r.Node(task.Slot).GetId(),
		Blocked: r.blocked(task), Problem: s.Problem,
	}
	step.First, step.Last = r.placement.ShardRange(task.Shard)
	switch task.Step {
	case handoff.Drop:
	case handoff.Release:
		step.SuccessorId, step.Primary, step.Keep = r.Node(s.Move.To).GetId(), s.Move.Primary, s.Move.Keep
	default:
		if step.Primary = s.Move.Primary; step.GetPrimary() {
			step.Token = s.Token
		}
		for _, c := range s.Copies {
			if !c.Current() || c.Slot == task.Slot || !r.isAlive(c.Slot) {
				continue
			}
			at := len(step.GetSourceIds())
			if c.Slot == s.Move.From {
				at = 0
			}
			step.SourceIds = slices.Insert(step.SourceIds, at, r.Node(c.Slot).GetId())
		}
	}
	return step
}
