//go:build linux

package faults

import (
	"fmt"
	"math"
	"time"

	"github.com/anishathalye/porcupine"
)

// state is the ring as one machine would hold it.
type state struct {
	contents
	// room is how many more requests may share the latest commit.
	room int
	over bool
}

// model has what the search needs to know of a whole window. Most of it keeps the search
// from trying unknown changes where they explain nothing, which can never hide a fault.
type model struct {
	// lastEpoch is the highest that the ring may reach, and lastVersion the highest of each that matters.
	lastEpoch   uint64
	lastVersion map[uint64]uint64
	// unclaimed counts the requests of a commit that nobody heard to succeed.
	unclaimed map[stamp]int
	wasRead   map[string]bool
}

func newModel(w window) model {
	m := model{w.opening.epoch, map[uint64]uint64{}, map[stamp]int{}, map[string]bool{}}
	reach := func(s stamp) { m.lastVersion[s.epoch] = max(m.lastVersion[s.epoch], s.version) }
	for _, op := range w.operations {
		reach(op.result.stamp)
		if w.restored {
			m.lastEpoch = max(m.lastEpoch, op.result.epoch)
		} else if op.outcome == mismatched {
			reach(stamp{w.opening.epoch, op.expected + 1})
		}
		for _, value := range op.result.values {
			m.wasRead[value] = true
		}
		if op.outcome == committed {
			if _, known := m.unclaimed[op.result.stamp]; !known {
				m.unclaimed[op.result.stamp] = op.shared
			}
			m.unclaimed[op.result.stamp]--
		}
	}
	return m
}

// vacant tells whether it may take an unknown change to explain a version.
func (m model) vacant(s stamp) bool {
	left, known := m.unclaimed[s]
	return s.version <= m.lastVersion[s.epoch] && (!known || left > 0)
}

// step gives the states that an operation can lead to.
func (m model) step(s state, op operation) (next []state) {
	// A new epoch may number its versions anew, but keeps the values.
	rising := s.epoch < m.lastEpoch
	rose := s.epoch < op.result.epoch && op.result.epoch <= m.lastEpoch
	write := func(at stamp, room int) {
		after := state{contents: contents{at, s.values}, room: room}
		after.values[op.register] = op.value
		next = append(next, after)
	}
	following, sharing := stamp{s.epoch, s.version + 1}, op.expected == 0 && s.room > 0
	switch {
	case s.over || op.outcome == over:
		return []state{{over: true}}
	case op.outcome == read:
		if op.result.values == s.values && (op.result.stamp == s.stamp || rose) {
			next = append(next, state{contents: op.result})
		}
	case op.outcome == mismatched:
		if op.expected != s.version || rising {
			next = append(next, s)
		}
	case op.outcome == committed:
		if (op.result.stamp == following || rose) && (op.expected == 0 || op.expected+1 == op.result.version) {
			write(op.result.stamp, op.shared-1)
		} else if op.result.stamp == s.stamp && sharing {
			write(s.stamp, s.room-1)
		}
	case op.outcome == unknown:
		if rising && m.wasRead[op.value] || m.vacant(following) && (op.expected == 0 || op.expected == s.version) {
			write(following, math.MaxInt)
		}
		if sharing && m.wasRead[op.value] {
			write(s.stamp, s.room-1)
		}
	}
	return next
}

// checkLinearizable holds an unknown change to landing within its window, or never.
func (w window) checkLinearizable(limit time.Duration) error {
	history := []porcupine.Operation{{Input: operation{outcome: over}, Call: math.MaxInt64, Return: math.MaxInt64}}
	for _, op := range w.operations {
		// Unlike UnixNano, Sub goes by the monotonic clock.
		ended := int64(op.ended.Sub(w.operations[0].began))
		if op.outcome == unknown {
			ended = math.MaxInt64
		}
		history = append(history, porcupine.Operation{Input: op, Call: int64(op.began.Sub(w.operations[0].began)), Return: ended})
	}
	m := newModel(w)
	spec := porcupine.NondeterministicModel{
		Init: func() []any { return []any{state{contents: w.opening}} },
		Step: func(s, op, _ any) (next []any) {
			for _, after := range m.step(s.(state), op.(operation)) {
				next = append(next, after)
			}
			return next
		},
	}
	if verdict := porcupine.CheckOperationsTimeout(spec.ToModel(), history, limit); verdict != porcupine.Ok {
		return fmt.Errorf("%d operations are not shown to be linearizable: Porcupine says %s", len(w.operations), verdict)
	}
	return nil
}
