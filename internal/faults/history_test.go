//go:build linux

package faults

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// registerCount static nodes serve as registers: a node's address is its value.
const registerCount = 4

// stamp places a version of a ring. The store id never changes.
type stamp struct{ epoch, version uint64 }

func (s stamp) before(other stamp) bool {
	return cmp.Or(cmp.Compare(s.epoch, other.epoch), cmp.Compare(s.version, other.version)) < 0
}

// contents is a version of the ring of registers.
type contents struct {
	stamp
	values [registerCount]string
}

type outcome string

const (
	read       outcome = "read"
	committed  outcome = "committed"
	mismatched outcome = "mismatched"
	unknown    outcome = "unknown"
	// over stands for the end of a window, after which the unknown changes that never landed are placed.
	over outcome = "over"
)

// operation is a linearizable read, or a change with all its retries.
type operation struct {
	began, ended time.Time
	outcome      outcome
	register     int
	// value is unique to its change. expected is 0 for a change without an expected version.
	value    string
	expected uint64
	// result is what a read saw, or the stamp of a commit, which shared requests made together.
	result contents
	shared int
}

// window is the operations between two moments when none is in flight.
type window struct {
	opening contents
	// restored is set if the window opens with a restore, so that its epoch may rise.
	restored   bool
	operations []operation
}

func (w window) with(o outcome) []operation {
	return slices.DeleteFunc(slices.Clone(w.operations), func(op operation) bool { return op.outcome != o })
}

// checkNothingLost wants each acknowledged change in the window's closing read, unless a
// change that can have come later replaced it.
func (w window) checkNothingLost(closing contents) (err error) {
	opening := make([]operation, registerCount)
	for register, value := range w.opening.values {
		opening[register] = operation{register: register, value: value, result: w.opening}
	}
	acknowledged := slices.Concat(opening, w.with(committed))
	possible := slices.Concat(acknowledged, w.with(unknown))
	for _, op := range acknowledged {
		accounted := slices.ContainsFunc(possible, func(last operation) bool {
			return last.register == op.register && last.value == closing.values[op.register] &&
				(last.outcome == unknown || !last.result.before(op.result.stamp))
		})
		if !accounted || closing.before(op.result.stamp) {
			err = errors.Join(err, fmt.Errorf("%q was acknowledged at %v, and is lost from %v", op.value, op.result.stamp, closing))
		}
	}
	return err
}
