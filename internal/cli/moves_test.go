package cli

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func (s shell) steps() []*pb.PendingStep {
	s.t.Helper()
	return decode(s.t, s.ok("moves list -o json"), &pb.ListMovesResponse{}).GetSteps()
}

func (s shell) confirmRound() {
	s.t.Helper()
	s.reading(s.ok("moves list -o json")).ok("moves confirm --file -")
}

func (s shell) confirmAll() {
	s.t.Helper()
	for len(s.steps()) > 0 {
		s.confirmRound()
	}
}

// handoffShell has a ring of eight shards, at rest on n0 and n1.
func handoffShell(t *testing.T, settings string) shell {
	s, _ := newShell(t)
	assert.NotContains(t, s.fill("handoff: true\nshards: 8\n"+settings, 2), pendingEffect)
	return s
}

func confirming(step *pb.PendingStep) string {
	return fmt.Sprintf("moves confirm --node %s --shard %d --step %v --move %d", step.GetNodeId(), step.GetShard(), step.GetStep(), step.GetMoveId())
}

func TestHandoffSettings(t *testing.T) {
	t.Parallel()
	s, _ := newShell(t)
	s.fill("shards: 8", 2)
	s.fails(exitFailure, "has no handoff", "moves list")
	s.fails(exitFailure, "has no handoff", "ring recover --force")
	s.fails(exitFailure, "need a ring with handoff", "moves pause")
	s.ok("ring update --handoff --max-moves 3 --on-loss reassign")
	assert.Regexp(t, `Handoff +max moves 3, on loss reassign\nMoves +0 done, 0 left`, s.ok("ring show"))

	other, _ := newShell(t)
	other.reading(s.ok("ring export")).ok("apply --file -")
	assert.Equal(t, s.ok("ring export"), other.ok("ring export"))
	assert.Contains(t, other.ok("ring show"), "max moves 3, on loss reassign")

	s.ok("ring update --handoff=false")
	assert.NotContains(t, s.ok("ring show"), "Handoff")
	assert.Contains(t, s.ok("node drain n0 --wait"), "Safe to switch off: n0.")
}

func TestAnExportDuringMovesCanBeApplied(t *testing.T) {
	t.Parallel()
	s := handoffShell(t, "replicas: 2")
	for _, change := range []string{"node drain n0", "node add n2", "node remove n1"} {
		s.ok(change)
		other, _ := newShell(t)
		other.reading(s.ok("ring export")).ok("apply --file -")
	}
	assert.NotContains(t, s.ok("ring export"), "n1")
}

func TestPlansTellWhatHandoffWillDo(t *testing.T) {
	t.Parallel()
	s := handoffShell(t, "")
	assert.Contains(t, s.ok("node add n2 --dry-run"), pendingEffect)
	assert.Contains(t, s.ok("node drain n0 --dry-run --wait"), drainingEffect)
	assert.Contains(t, s.ok("node remove n0 --dry-run --force"), evictEffect)
	assert.Contains(t, s.ok("node remove n0"), departEffect)
	assert.Regexp(t, `n0 .* up,removed +0%`, s.ok("node list"))

	s.ok("node update n0 --down")
	assert.Contains(t, s.ok("ring show"), "4 shards unavailable")
	s.start("node remove n0 --wait").stderr.await(t, "no live node has a current copy of 4 shards")
	assert.Contains(t, s.ok("ring recover"), "Nothing to change")
	assert.Contains(t, s.ok("node remove n0 --force --wait"), "Safe to switch off: n0.")
	assert.Contains(t, s.ok("ring show"), "0 shards unavailable")
}

func TestListJoinsPages(t *testing.T) {
	t.Parallel()
	s, _ := newShell(t)
	s.fill("handoff: true\nshards: 5000\nmax_moves: 5000", 2)
	s.ok("node replace n0 n2")
	s.ok("node replace n1 n3")
	assert.Len(t, s.steps(), 5000)
	none, warning := s.warns("moves list --node other")
	assert.Contains(t, none, "0 steps pending")
	assert.Equal(t, "warning: ring \"default\" has no node \"other\"\n", warning)
}

func TestConfirm(t *testing.T) {
	t.Parallel()
	s := handoffShell(t, "")
	s.ok("node replace n0 n2")
	s.ok("node replace n1 n3")
	first := confirming(s.steps()[0])
	assert.Contains(t, s.ok(first, "--problem", "disk full"), "Reported a problem with 1 step")
	assert.Regexp(t, `\n0 +\d+ +prepare +n\d +n\d +- +disk full\n`, s.ok("moves list"))
	assert.Contains(t, s.ok(first), "Confirmed 1 step")
	assert.Contains(t, s.ok(first), "Passed over 1 step")

	listed := s.file(s.ok("moves list -o json"))
	s.fails(exitUsage, "need --node", "moves confirm --if-version 3 --file", listed)
	s.ok("moves confirm --shard 1 --step prepare --file", listed)
	assert.Equal(t, 6, strings.Count(s.ok("moves list"), "prepare"))
	_, warning := s.reading(`{"steps": [{"nodeId": "n0", "moveId": 1, "step": "STEP_ACQUIRE", "blocked": true}]}`).warns("moves confirm --file -")
	assert.Contains(t, warning, "passed over 1 blocked step")

	s.fails(exitUsage, "give all of", "moves confirm --node n0 --shard 0 --step drop")
	s.fails(exitUsage, "use one of prepare", "moves confirm --step unspecified")
	s.fails(exitFailure, "not in the form", "moves confirm --file -")
	s.reading(`{"steps": [{"shard": 1}]}`).fails(exitFailure, "steps[0] lacks", "moves confirm --file -")
}

func TestWaitShowsWhatHoldsItUp(t *testing.T) {
	t.Parallel()
	s := handoffShell(t, "")
	s.ok("moves pause")
	drain := s.start("node drain n0 --wait")
	drain.stderr.await(t, "0 of 4 moves done\n(.*\n)*warning: moves are paused")
	assert.Empty(t, s.steps())
	s.ok("moves resume")
	s.ok(confirming(s.steps()[0]), "--problem", "disk full")
	const stuck = `Stuck in default: prepare of shard \d on node "n1": disk full`
	drain.stderr.await(t, stuck)
	assert.Regexp(t, `default +0 +4 +- +- +1 +0\n`+stuck, s.ok("status --sample 1ms"))

	for s.steps()[0].GetStep() != pb.Step_STEP_DROP {
		s.confirmRound()
	}
	drain.stderr.await(t, "4 of 4 moves done")
	assert.NotContains(t, drain.stdout.String(), "Safe", "the copies are still there")
	whole := s.start("status --wait")
	s.confirmAll()
	assert.Equal(t, exitOK, drain.wait())
	assert.Equal(t, exitOK, whole.wait())
	assert.Regexp(t, `default +4 +0 `, whole.stdout.String())
}

func TestWaitFailsWhenItLosesItsPoint(t *testing.T) {
	t.Parallel()
	for change, want := range map[string]string{"node undrain n0": "not safe to switch off", "ring delete --force": "does not exist"} {
		s := handoffShell(t, "")
		drain := s.start("node drain n0 --wait")
		drain.stderr.await(t, "moves done")
		s.ok(change)
		assert.Equal(t, exitFailure, drain.wait())
		assert.Contains(t, drain.stderr.String(), want)
	}
}

func TestPace(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "96 of 256 moves done, 24/s, about 7s left", pace{96, 160, 4 * time.Second}.String())
	assert.Equal(t, "3 of 9 moves done, 1.5/min, about 4m0s left", pace{3, 6, 2 * time.Minute}.String())
}

func TestLookupOfAMovingShard(t *testing.T) {
	t.Parallel()
	s, _ := newShell(t)
	s.fill("handoff: true\nshards: 1\nreplicas: 3", 3)
	before := decode(t, s.ok("lookup k -o json"), &pb.LookupResponse{})
	s.ok("node drain", before.GetNodes()[0].GetId())
	for s.steps()[0].GetStep() != pb.Step_STEP_ACQUIRE {
		s.confirmRound()
	}
	s.fails(exitFailure, `"moves list"`, "lookup k --timeout 2s")
	several := s.start("lookup k l -o tsv")
	assert.Equal(t, exitFailure, several.wait())
	assert.Equal(t, "k\t\nl\t\n", several.stdout.String(), "a backup is not named in the primary's place")
	assert.Contains(t, several.stderr.String(), "is passing to node")

	patient := s.start("lookup k -o json")
	s.confirmAll()
	require.Equal(t, exitOK, patient.wait())
	assert.Greater(t, decode(t, patient.stdout.String(), &pb.LookupResponse{}).GetToken(), before.GetToken())
}

func TestHistoryFoldsSteps(t *testing.T) {
	t.Parallel()
	s := handoffShell(t, "max_moves: 1")
	s.ok("node drain n0")
	s.confirmAll()
	assert.Regexp(t, `^VERSION.*\n\d+-\d+ .*reports on steps; .*\n\d+ .*update "n0".*\nVersions from 1 `, s.ok("ring history --limit 2"))
	assert.Equal(t, 5, strings.Count(s.ok("ring history --limit 5 --steps"), "reports on steps (1)"))
}

func TestProgressMetrics(t *testing.T) {
	t.Parallel()
	s, coordinator := newShell(t)
	s.ok("ring create plain")
	s.fill("handoff: true\nshards: 8", 1)
	s.ok("node replace n0 n1")
	for range 4 {
		s.ok(confirming(s.steps()[0]))
	}
	s.ok(confirming(s.steps()[0]), "--problem", "disk full")
	response, err := http.Get("http://" + coordinator.HTTPAddr + "/metrics")
	require.NoError(t, err)
	defer func() { assert.NoError(t, response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	for name, value := range map[string]int{"moves_total": 1, "moves_left": 7, "steps_pending": 7, "steps_stuck": 1, "shards_unavailable": 0, "frozen": 0} {
		assert.Contains(t, string(body), fmt.Sprintf("\nringward_ring_%s{ring=\"default\"} %d\n", name, value))
		assert.NotContains(t, string(body), name+`{ring="plain"}`)
	}
}
