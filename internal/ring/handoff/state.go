package handoff

import (
	"iter"
	"math/bits"
	"slices"
	"time"
)

// pageSize is how many shards a version copies to change one.
const pageSize = 32

// State is every shard of a ring at one version. It is immutable.
type State struct {
	shards int
	pages  []*page
	// hash is the wrapping sum of the pages' hashes.
	hash uint64
	// survey is nil unless Advance made this state, and it is not frozen.
	survey *survey

	// MovesDone counts the acquires ever confirmed.
	MovesDone uint64
	// FrozenAt is zero unless a restore has frozen the ring.
	FrozenAt time.Time
}

type page struct {
	shards [pageSize]Shard
	hashes [pageSize]uint64
	// busy has a bit for each shard with a pending step.
	busy uint32
}

// New gives shards that nobody has ever held.
func New(shards int) *State {
	return &State{shards: shards, pages: slices.Repeat([]*page{{}}, (shards+pageSize-1)/pageSize)}
}

// Len is the number of shards.
func (s *State) Len() int { return s.shards }

// Shard gives one shard, which the caller must not change.
func (s *State) Shard(index int) *Shard {
	return &s.pages[uint(index)/pageSize].shards[uint(index)%pageSize]
}

// Frozen tells whether the ring waits for an operator after a restore.
func (s *State) Frozen() bool { return !s.FrozenAt.IsZero() }

// Tasks lists the pending steps, by shard.
func (s *State) Tasks() iter.Seq[Task] {
	return func(yield func(Task) bool) {
		for p, page := range s.pages {
			for busy := page.busy; busy != 0; busy &= busy - 1 {
				if i := bits.TrailingZeros32(busy); !page.shards[i].tasks(p*pageSize+i, yield) {
					return
				}
			}
		}
	}
}

// ChangedSince lists, in order, the shards that differ from another state of the same size.
func (s *State) ChangedSince(before *State) iter.Seq[int] {
	return func(yield func(int) bool) {
		for p, page := range s.pages {
			for i := 0; page != before.pages[p] && i < pageSize; i++ {
				if page.hashes[i] != before.pages[p].hashes[i] && !yield(p*pageSize+i) {
					return
				}
			}
		}
	}
}

// Editor makes the next State.
type Editor struct {
	base, next *State
	// touched holds the shards that have been changed.
	touched shardSet
	// scratch spares each update an allocation.
	scratch Shard
}

// Edit starts from s.
func (s *State) Edit() *Editor {
	next := *s
	next.pages, next.survey = slices.Clone(s.pages), nil
	return &Editor{base: s, next: &next, touched: newShardSet(s.shards)}
}

// Fork gives an editor that goes on from e, and leaves e as it is.
func (e *Editor) Fork() *Editor {
	fork := e.next.Edit()
	fork.base = e.base
	copy(fork.touched, e.touched)
	for p, page := range fork.next.pages {
		if page != e.base.pages[p] {
			own := *page
			fork.next.pages[p] = &own
		}
	}
	return fork
}

// Frozen is as for State.
func (e *Editor) Frozen() bool { return e.next.Frozen() }

// update changes one shard, and tells whether that made a difference.
func (e *Editor) update(index int, change func(*Shard)) bool {
	e.scratch = *e.next.Shard(index)
	if change(&e.scratch); e.scratch.equal(e.next.Shard(index)) {
		return false
	}
	if p := index / pageSize; e.next.pages[p] == e.base.pages[p] {
		own := *e.next.pages[p]
		e.next.pages[p] = &own
	}
	*e.next.Shard(index) = e.scratch
	e.touched.set(index, true)
	return true
}

// Done gives the result, and ends the editor's use.
func (e *Editor) Done() *State {
	done := e.next
	for index := range e.touched.all() {
		page, i := done.pages[index/pageSize], index%pageSize
		done.hash -= page.hashes[i]
		page.hashes[i] = page.shards[i].hash(index)
		done.hash += page.hashes[i]
		if page.busy &^= 1 << i; page.shards[i].busy() {
			page.busy |= 1 << i
		}
	}
	return done
}
