package member

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/ringward/ringward/client"
)

// Change is a step in what a node holds, as primary or as any other replica.
type Change struct {
	// View is the ring after the step.
	View *client.View
	// Full means that Gained is all that the node holds, in place of whatever came
	// before. So it is at first, and when the ring's hash or shard count changes.
	Full bool
	// Gained and Lost are in rising order, and do not overlap.
	Gained, Lost []client.Range
}

// Changes tells which shards the node gains and loses, starting with all that it
// holds, until ctx or the member ends. An error, such as [ErrNoRanges], comes last.
//
// It follows the assignment, which stays as it is while nodes are down. It is news,
// not a lock: callers may hear of a change sooner or later than the member does.
// A slow loop misses nothing; its next change spans more versions.
//
// With handoff it follows what the node serves. A loss is then no reason to delete
// anything: only [Handler.Drop] is.
//
// Each loop watches the ring for as long as it runs.
func (m *Member) Changes(ctx context.Context) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(m.life, cancel)()
		if err := m.follow(ctx, func(c Change) bool { return yield(c, nil) }); err != nil && ctx.Err() == nil {
			yield(Change{}, err)
		}
	}
}

func (m *Member) follow(ctx context.Context, yield func(Change) bool) error {
	r, err := m.client.Watch(ctx, m.ring)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }() // only a cache file can fail it
	// The watch may be on a coordinator that has yet to hear of the registration.
	if joined := m.standing.get().joined; r.Snapshot().Epoch() == joined.Epoch {
		if err := r.WaitForVersion(ctx, joined.Version); err != nil {
			return err
		}
	}
	first := r.Snapshot()
	change, err := holdings(m.node.GetId(), first)
	if err != nil || !yield(change) {
		return err
	}
	for step := range r.ChangesSince(ctx, first) {
		if change, err = difference(m.node.GetId(), step); err != nil {
			return err
		}
		if (change.Full || len(change.Gained)+len(change.Lost) > 0) && !yield(change) {
			return nil
		}
	}
	return client.ErrClosed
}

func holdings(id string, view *client.View) (Change, error) {
	change := Change{View: view, Full: true}
	if !change.add(id, view.Assignments()) {
		return Change{}, ErrNoRanges
	}
	return change, nil
}

func difference(id string, step client.Change) (Change, error) {
	change := Change{View: step.After}
	if step.Before.Shard(math.MaxUint64) != step.After.Shard(math.MaxUint64) || !change.add(id, step.Moves()) {
		return holdings(id, step.After)
	}
	return change, nil
}

// add takes in the moves that concern a node. It fails if they are not by range.
func (c *Change) add(id string, moves iter.Seq[client.Move]) bool {
	isNode := func(n *client.Node) bool { return n.ID == id }
	for move := range moves {
		switch held, holds := slices.ContainsFunc(move.From, isNode), slices.ContainsFunc(move.To, isNode); {
		case len(move.From)+len(move.To) == 0:
			return false
		case holds && !held:
			c.Gained = c.extend(c.Gained, move)
		case held && !holds:
			c.Lost = c.extend(c.Lost, move)
		}
	}
	return true
}

// extend appends a move's range, joined to the last one if they touch.
func (c *Change) extend(ranges []client.Range, move client.Move) []client.Range {
	first := move.First
	if last := len(ranges) - 1; last >= 0 && ranges[last].Last+1 == first {
		first, ranges = ranges[last].First, ranges[:last]
	}
	return append(ranges, client.Range{First: first, Last: move.Last, FirstShard: c.View.Shard(first), LastShard: c.View.Shard(move.Last)})
}
