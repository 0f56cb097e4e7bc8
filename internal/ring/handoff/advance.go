package handoff

import "slices"

// planner is one run of Advance.
type planner struct {
	*World
	*survey
	frozen bool
}

// Advance takes every shard as far toward its target as it can go without another
// confirmation. It gives, by slot, whether a node still has any copy.
func (e *Editor) Advance(w *World) (holds []bool) {
	earlier := e.base.survey
	p := planner{World: w, survey: earlier.carriedTo(w), frozen: e.Frozen()}
	// due holds the shards that the earlier survey may have wrong.
	due := slices.Clone(e.touched)
	// roomSince is nil if every restless shard is due.
	var roomSince *survey
	switch {
	case p.survey == nil || p.frozen:
		earlier, p.survey = nil, newSurvey(w, e.next.shards)
		for index := range e.next.shards {
			due.set(index, true)
		}
	case earlier.world.plansAlike(w) && !slices.ContainsFunc(w.Nodes, Node.interrupted):
		roomSince = earlier
	default:
		p.markStirred(due, earlier.world)
	}
	for index := range due.all() {
		if earlier != nil {
			p.count(e.base.Shard(index), -1)
		}
		if e.next.Shard(index).has(p.affected) {
			e.update(index, p.mourn)
		}
		p.count(e.next.Shard(index), 1)
		p.restless.set(index, !p.atRest(e.next.Shard(index), p.target(index)))
	}
	if !p.frozen {
		p.plan(e, due, roomSince)
		e.next.survey = p.survey
	}
	holds = make([]bool, len(p.loads))
	for slot, l := range p.loads {
		holds[slot] = l.copies > 0
	}
	return holds
}

// markStirred adds the shards that a change of world may concern. One at rest has its
// copies on its target's nodes, so the table tells, which is far quicker to read.
func (p *planner) markStirred(due shardSet, was *World) {
	for i, word := range p.restless {
		due[i] |= word
	}
	stirred := make([]bool, len(p.Nodes))
	for slot, node := range p.Nodes {
		stirred[slot] = slot >= len(was.Nodes) || node != was.Nodes[slot] || p.affected(Copy{Slot: uint16(slot)})
	}
	for cell, slot := range p.Target.Cells {
		if stirred[slot] || slot != was.Target.Cells[cell] {
			due.set(cell/p.Target.Width, true)
		}
	}
}

// plan looks at the restless shards that are due, and at those that may have waited for
// a node which has had room again since the earlier survey, if there is one.
func (p *planner) plan(e *Editor, due shardSet, earlier *survey) {
	// Moves under way come first: those that end leave room for new ones.
	for index := range due.all() {
		if e.next.Shard(index).Move.Step != noStep {
			p.replan(e, index, p.pursue)
		}
	}
	var relieved []uint16
	if earlier != nil {
		relieved = p.relievedSince(earlier)
	}
	for index := range p.restless.all() {
		if len(relieved) == 0 && !due.has(index) {
			continue
		}
		s := e.next.Shard(index)
		involved := func(slot uint16) bool { return slices.Contains(p.target(index), slot) || s.StateOf(slot) != noCopy }
		if s.Move.Step == noStep && (due.has(index) || slices.ContainsFunc(relieved, involved)) && p.replan(e, index, p.begin) {
			relieved = slices.DeleteFunc(relieved, p.full)
		}
	}
}

// replan makes a decision for one shard, keeps the survey true, and tells whether anything changed.
func (p *planner) replan(e *Editor, index int, decide func(s *Shard, target []uint16)) bool {
	return e.update(index, func(s *Shard) {
		p.count(s, -1)
		decide(s, p.target(index))
		p.number(s)
		p.count(s, 1)
		p.restless.set(index, !p.atRest(s, p.target(index)))
	})
}
