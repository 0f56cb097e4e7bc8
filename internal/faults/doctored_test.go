//go:build linux

package faults

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
)

func at(version uint64, values ...string) contents {
	c := contents{stamp: stamp{1, version}}
	copy(c.values[:], values)
	return c
}

// soundWindow has one operation after another, of every sort, and ends with its closing read.
func soundWindow() window {
	w := window{opening: at(1), operations: []operation{
		0: {outcome: committed, value: "a", result: at(2), shared: 1},
		1: {outcome: read, result: at(2, "a")},
		2: {outcome: mismatched, value: "b", expected: 1},
		3: {outcome: unknown, register: 2, value: "never landed"},
		4: {outcome: unknown, register: 1, value: "c"},
		5: {outcome: read, result: at(3, "a", "c")},
		6: {outcome: committed, value: "d", expected: 3, result: at(4), shared: 1},
		7: {outcome: read, result: at(4, "d", "c")},
	}}
	for i := range w.operations {
		w.operations[i].began, w.operations[i].ended = time.Unix(int64(2*i), 0), time.Unix(int64(2*i+1), 0)
	}
	return w
}

func TestADoctoredHistoryIsNotLinearizable(t *testing.T) {
	require.NoError(t, soundWindow().checkLinearizable(patience))
	for name, doctor := range map[string]func([]operation){
		"a stale read":                      func(ops []operation) { ops[1].result = at(1) },
		"a change made twice":               func(ops []operation) { ops[0].result, ops[1].result = at(3), at(3, "a") },
		"a refusal of the right version":    func(ops []operation) { ops[2].expected = 2 },
		"a commit on the wrong version":     func(ops []operation) { ops[6].expected = 2 },
		"a refused change that landed":      func(ops []operation) { ops[5].result = at(3, "b", "c") },
		"an unknown change that is undone":  func(ops []operation) { ops[7].result = at(4, "d") },
		"an unknown change on old contents": func(ops []operation) { ops[4].expected = 1 },
		"a new epoch without a restore":     func(ops []operation) { ops[7].result.epoch = 2 },
	} {
		w := soundWindow()
		doctor(w.operations)
		assert.ErrorContains(t, w.checkLinearizable(patience), "Illegal", name)
	}
}

func TestARestoreMayRaiseTheEpochButChangeNoValue(t *testing.T) {
	w := soundWindow()
	w.restored, w.operations[7].result.epoch = true, 2
	require.NoError(t, w.checkLinearizable(patience))
	w.operations[7].result.values[0] = "a"
	assert.ErrorContains(t, w.checkLinearizable(patience), "Illegal")
}

func TestACheckerThatTimesOutFails(t *testing.T) {
	w := soundWindow()
	for i := range 40 {
		w.operations = append(w.operations, operation{began: w.operations[7].began, outcome: unknown, value: fmt.Sprint(i)})
	}
	w.operations[7].result = at(30, "never written")
	assert.ErrorContains(t, w.checkLinearizable(10*time.Millisecond), "Unknown")
}

func TestALostChangeIsCaught(t *testing.T) {
	w := soundWindow()
	require.NoError(t, w.checkNothingLost(at(4, "d", "c")))
	require.ErrorContains(t, w.checkNothingLost(at(4, "a", "c")), `"d" was acknowledged`)
	require.ErrorContains(t, w.checkNothingLost(at(3, "d", "c")), `"d" was acknowledged`)
	w.opening.values[3] = "of an earlier round"
	assert.ErrorContains(t, w.checkNothingLost(at(4, "d", "c")), `"of an earlier round" was acknowledged`)
}

func TestTheWitnessExcusesOnlyWhatARestoreRewound(t *testing.T) {
	twice := func(epoch, version uint64) func(*witness) {
		return func(w *witness) {
			w.see("r", stamp{epoch, version}, "one")
			w.see("r", stamp{epoch, version}, "other")
		}
	}
	for name, sight := range map[string]func(*witness){
		"two digests in the backup":    twice(1, 5),
		"two digests in a later epoch": twice(2, 6),
		"a step back":                  func(w *witness) { w.seeStep("r", stamp{2, 1}, stamp{1, 9}) },
		"a failed lookup":              func(w *witness) { w.seeLookup("r", nil, errors.New("no node")) },
		"a lookup of a node down":      func(w *witness) { w.seeLookup("r", &client.Node{State: client.Down}, nil) },
	} {
		w := newWitness()
		w.rewind("r", stamp{1, 5})
		twice(1, 6)(w)
		require.NoError(t, w.err())
		sight(w)
		assert.Error(t, w.err(), name)
	}
}

func TestASlowRecoveryIsCaught(t *testing.T) {
	require.NoError(t, recovery{converged: 5 * time.Second, membersUp: 10 * time.Second}.check())
	require.ErrorContains(t, recovery{converged: 5001 * time.Millisecond}.check(), "clients converged")
	assert.ErrorContains(t, recovery{membersUp: 10001 * time.Millisecond}.check(), "members were up")
}

func TestAMemberThatIsDownOrGoneIsCaught(t *testing.T) {
	require.NoError(t, checkAllUp(&pb.Ring{NodeCount: size + 1}))
	require.Error(t, checkAllUp(&pb.Ring{NodeCount: size + 1, DownCount: 1}))
	assert.Error(t, checkAllUp(&pb.Ring{NodeCount: size}))
}
