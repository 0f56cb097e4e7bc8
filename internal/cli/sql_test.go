package cli

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// shardOn names one server's part of a table.
type shardOn struct {
	node  string
	shard uint32
}

// databases follows docs/sql.md, with maps for tables. It knows the ring only through commands.
type databases struct {
	shell
	rows    map[shardOn]map[string]int
	serving map[shardOn]bool
	// written is each key's last acknowledged value.
	written map[string]int
	keys    []string
}

func (d *databases) perform(s *pb.PendingStep) {
	here := shardOn{s.GetNodeId(), s.GetShard()}
	switch step := s.GetStep(); step {
	case pb.Step_STEP_RELEASE:
		delete(d.serving, here)
	case pb.Step_STEP_DROP:
		delete(d.rows, here)
	default:
		if sources := s.GetSourceIds(); len(sources) > 0 {
			d.rows[here] = maps.Clone(d.rows[shardOn{sources[0], s.GetShard()}])
		}
		d.serving[here] = step == pb.Step_STEP_ACQUIRE
	}
}

// use checks every key's row on the node that lookup names, and updates it if that node serves.
func (d *databases) use() (served int) {
	lookup := d.reading(strings.Join(d.keys, "\n")).start("lookup --file - -o json")
	if lookup.wait() != exitOK {
		require.Contains(d.t, lookup.stderr.String(), "is passing to node")
	}
	answers := lines(lookup.stdout.String())
	require.Len(d.t, answers, len(d.keys))
	for i, key := range d.keys {
		answer := decode(d.t, answers[i], &pb.LookupResponse{})
		if len(answer.GetNodes()) == 0 {
			continue
		}
		here := shardOn{answer.GetNodes()[0].GetId(), answer.GetShard()}
		require.Equal(d.t, d.written[key], d.rows[here][key], "%s on %v", key, here)
		if !d.serving[here] {
			continue
		}
		if d.rows[here] == nil {
			d.rows[here] = map[string]int{}
		}
		d.written[key]++
		d.rows[here][key] = d.written[key]
		served++
	}
	return served
}

// round is one pass of the script, with traffic before and after it confirms.
func (d *databases) round() (busy bool) {
	listed := d.ok("moves list -o json")
	steps := decode(d.t, listed, &pb.ListMovesResponse{}).GetSteps()
	if len(steps) == 0 {
		return false
	}
	for _, step := range steps {
		d.perform(step)
	}
	d.use()
	d.reading(listed).ok("moves confirm --file -")
	d.use()
	return true
}

func (d *databases) settle() {
	for busy := true; busy; {
		busy = d.round()
	}
	require.Equal(d.t, len(d.keys), d.use())
}

func TestAScriptMovesRowsWithoutLosingAny(t *testing.T) {
	t.Parallel()
	s, _ := newShell(t)
	d := &databases{shell: s.with("RINGWARD_RING", "users"), rows: map[shardOn]map[string]int{}, serving: map[shardOn]bool{}, written: map[string]int{}}
	for i := range 500 {
		d.keys = append(d.keys, fmt.Sprint("user:", i))
	}
	d.ok("ring create users --handoff --shards 1024 --max-moves 256")
	d.ok("node add db-1")
	for shard := range uint32(1024) {
		d.serving[shardOn{"db-1", shard}] = true
	}
	d.settle()
	d.ok("node add db-2")
	d.settle()

	// The removal retargets a rebalance that is under way.
	d.ok("node add db-3")
	require.True(t, d.round())
	removal := d.start("node remove db-1 --wait")
	removal.stderr.await(t, `0 of \d+ moves done`)
	d.settle()
	require.Equal(t, exitOK, removal.wait(), &removal.stderr)
	assert.Contains(t, removal.stdout.String(), "Safe to switch off: db-1.")

	stored := 0
	for where, rows := range d.rows {
		assert.NotEqual(t, "db-1", where.node)
		stored += len(rows)
	}
	assert.Equal(t, len(d.keys), stored, "each row is stored once")
}
