package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/cli/compare"
	"github.com/ringward/ringward/internal/ring/scheme"
)

func (s shell) compare(flags string, more ...string) *compare.Report {
	s.t.Helper()
	var report compare.Report
	require.NoError(s.t, json.Unmarshal([]byte(s.ok("compare -o json "+flags, more...)), &report))
	return &report
}

func TestCompareReproducesTextbookMovement(t *testing.T) {
	for nodes, want := range map[int]struct{ modulo, ring float64 }{4: {0.80, 0.20}, 3: {0.75, 0.25}} {
		report := offlineShell(t).compare(fmt.Sprint("--scheme modulo,vnodes --nodes ", nodes))
		modulo, classic := report.Schemes[0], report.Schemes[1]
		assert.InDelta(t, want.modulo, modulo.Add.Moved, 0.005)
		assert.InDelta(t, want.ring, classic.Add.Moved, 0.015)
		assert.InDelta(t, want.ring, modulo.Add.Optimum, 1e-9)
		assert.InDelta(t, 1/float64(nodes), classic.Remove.Moved, 1e-9, "each key moves for exactly one of the leavers")
		assert.InDelta(t, 1/float64(nodes), classic.Remove.Optimum, 1e-9)
	}
}

func TestCompareReproducesTextbookDeviation(t *testing.T) {
	for _, nodes := range []float64{4, 10, 100} {
		steps := offlineShell(t).compare(fmt.Sprint("--scheme vnodes --vnodes 200,100 --sample 10 --nodes ", nodes)).Sweep.Steps
		require.Len(t, steps, 2)
		assert.Less(t, steps[0].Deviation, 0.11)
		assert.Less(t, steps[1].Deviation, 0.08)
		for _, step := range steps {
			// A node's share follows a beta distribution.
			assert.InEpsilon(t, math.Sqrt((nodes-1)/(nodes*float64(step.Vnodes)+1)), step.Deviation, 0.1)
		}
	}
}

func TestCompareTellsNoiseFromUnevenness(t *testing.T) {
	report := offlineShell(t).compare("--nodes 256 --sample 25500 --scheme balanced,vnodes --vnodes 1")
	even, classic := report.Schemes[0], report.Schemes[1]
	assert.InDelta(t, 0.1, even.Noise, 1e-9)
	assert.InEpsilon(t, even.Noise, even.OnKeys.Deviation, 0.15)
	assert.Equal(t, compare.Spread{Busiest: 1}, even.OnAllPositions)
	assert.InEpsilon(t, math.Hypot(classic.Noise, classic.OnAllPositions.Deviation), classic.OnKeys.Deviation, 0.15)
}

func TestCompareCoversEverySchemeAndRepeatsItself(t *testing.T) {
	run := func() *compare.Report {
		report := offlineShell(t).compare("--nodes 3 --sample 1000 --vnodes 10")
		for i := range report.Schemes {
			report.Schemes[i].LookupNanos, report.Schemes[i].MemoryBytes = 0, 0
		}
		return report
	}
	report := run()
	assert.Equal(t, report, run())
	assert.Empty(t, report.Refused)
	require.Len(t, report.Schemes, len(scheme.Names()))
	assert.Len(t, report.Hashes.Results, len(scheme.HashNames()))
	for _, result := range report.Schemes {
		assert.NotNil(t, result.Add, result.Scheme)
		assert.NotNil(t, result.Remove, result.Scheme)
	}
}

func TestCompareSaysWhatItDidForAScheme(t *testing.T) {
	report := offlineShell(t).compare("--nodes 4 --sample 1000 --scheme jump,cassandra")
	jump, cassandra := report.Schemes[0], report.Schemes[1]
	assert.Equal(t, 1, jump.Remove.Changes)
	assert.Contains(t, jump.Notes[0], "refused removals are left out (3)")
	assert.Contains(t, cassandra.Notes[0], "256 random tokens")
	assert.Contains(t, cassandra.Notes[1], "about 250 keys a node")
	assert.Empty(t, report.Sweep.Steps)
}

func TestCompareGivesScanningSchemesFewerKeys(t *testing.T) {
	if testing.Short() {
		t.Skip("this test computes at length, one call at a time")
	}
	report := offlineShell(t).compare("--nodes 10000 --sample 30000 --scheme go-redis,maglev")
	assert.Equal(t, 20_000, report.Schemes[0].Keys)
	assert.Contains(t, report.Schemes[0].Notes[0], "only 20000 of the keys")
	assert.Equal(t, 30_000, report.Schemes[1].Keys)
}

func TestCompareHonoursWeights(t *testing.T) {
	s := offlineShell(t)
	file := s.file("nodes: [{id: a, weight: 3}, {id: node-3}]")
	report := s.compare("--scheme balanced,jump --file", file)
	require.Len(t, report.Schemes, 1)
	result := report.Schemes[0]
	assert.Equal(t, compare.Spread{Busiest: 1}, result.OnAllPositions)
	assert.InDelta(t, (3.0/7+1.0/5)/2, result.Add.Optimum, 1e-9)
	assert.InDelta(t, result.Add.Optimum, result.Add.Moved, 0.005)
	assert.Empty(t, result.Notes, "no joiner takes an id that is in use")
	assert.Regexp(t, `jump: cannot place this ring: .*weight`, s.ok("compare --scheme jump --file", file))
}

func TestCompareHonoursZonesAndReplicas(t *testing.T) {
	report := offlineShell(t).reading("replicas: 2\nnodes: [{id: a, zone: x}, {id: b, zone: y}, {id: c, zone: y}]").
		compare("--file - --scheme balanced,modulo")
	assert.Equal(t, 2, report.Replicas)
	assert.InDelta(t, 1.5, report.Ideal.Busiest, 1e-9, "a holds every key")
	assert.Equal(t, report.Ideal, report.Schemes[0].OnAllPositions)
	assert.InDelta(t, report.Schemes[0].Add.Optimum, report.Schemes[0].Add.Moved, 0.005)
	require.Len(t, report.Refused, 1)
	assert.Contains(t, report.Refused[0].Reason, "replicas")
}

func TestCompareKeepsTokensForTheirOwnScheme(t *testing.T) {
	report := offlineShell(t).reading("scheme: vnodes\nnodes: [{id: a, tokens: [0]}, {id: b, tokens: [0x4000000000000000]}]").
		compare("--file - --scheme vnodes,balanced --vnodes 1 --sample 100")
	assert.Equal(t, compare.Spread{Busiest: 1.5, Deviation: 0.5}, report.Schemes[0].OnAllPositions)
	assert.Equal(t, compare.Spread{Busiest: 1}, report.Schemes[1].OnAllPositions)
}

func TestCompareOnAKeyFile(t *testing.T) {
	var keys strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&keys, "user:%d\r\nuser:%[1]d\n\n", i)
	}
	s := offlineShell(t)
	file := s.file(keys.String())
	report := s.compare("--scheme balanced --keys", file)
	assert.Equal(t, compare.KeySource{Used: 20_000, Read: 40_000}, report.Keys)
	verdicts := map[string]compare.Verdict{}
	for _, result := range report.Hashes.Results {
		verdicts[result.Hash] = result.Verdict
	}
	assert.Equal(t, compare.LikeChance, verdicts["sha256"])
	assert.Equal(t, compare.WorseThanChance, verdicts["fnv1a"])
	assert.Contains(t, s.ok("compare --scheme balanced --sample 500 --keys", file), "an even sample of 500 distinct keys of the 40000 keys read")
}

func TestCompareTables(t *testing.T) {
	out := offlineShell(t).reading("only\n").ok("compare --nodes 1 --keys - --scheme vnodes --vnodes 1")
	assert.Contains(t, out, "1 node, 1 replica, 1 distinct key of the 1 key read.\n")
	assert.Regexp(t, `\nvnodes +xxh3 +1\.000 +0% +0% +1\.000 +0% +\d+ ns `, out)
	assert.Regexp(t, `\nvnodes +\S+% +50\.00% +- +-\n`, out)
	assert.NotContains(t, out, "NaN")
}

func TestCompareRefusesBadInput(t *testing.T) {
	s := offlineShell(t)
	s.fails(exitUsage, "from 1 to 20000", "compare --nodes 0")
	s.fails(exitUsage, "from 1 to 20000", "compare --nodes 20001")
	s.fails(exitUsage, "from 1 to", "compare --sample -1")
	s.fails(exitUsage, "from 1 to", "compare --vnodes 10,x")
	s.fails(exitUsage, `unknown scheme "ring"; use one of balanced`, "compare --scheme ring")
	s.fails(exitUsage, "it is empty", "compare --scheme", "")
	s.fails(exitUsage, "keep one", "compare --nodes 3 --file ring.yaml")
	s.fails(exitUsage, "both read standard input", "compare --file - --keys -")
	s.fails(exitFailure, "no such file", "compare --keys", t.TempDir()+"/absent")
	s.reading("\n \n").fails(exitFailure, "standard input: there are no keys", "compare --keys -")
	s.reading("replicas: 2").fails(exitFailure, "standard input: the ring has no nodes", "compare --file -")
	s.reading("replicas: 20\nnodes: [{id: a}]").fails(exitFailure, `line 1: replicas cannot be "20"; use a whole number from 1 to 9`, "compare --file -")
}

func TestCompareStopsWhenInterrupted(t *testing.T) {
	j := offlineShell(t).start("compare --nodes 1000")
	assert.Equal(t, exitFailure, j.stop())
	assert.Empty(t, j.stdout.String())
}

func TestCompareShowsWhatConvertingWouldGive(t *testing.T) {
	sh, _ := newShell(t)
	// The version picks among equally good shards to move, and a new ring's is that which compare assumes.
	sh = sh.with("RINGWARD_RING", "new")
	sh.fill("scheme: twemproxy", 4)
	const flags = "--scheme balanced --sample 2000 --file -"
	promised := sh.reading(sh.ok("ring export")).compare(flags).Schemes[0]
	sh.ok("ring convert --scheme balanced")
	delivered := sh.reading(sh.ok("ring export")).compare(flags).Schemes[0]
	assert.Equal(t, "twemproxy-fnv1a_64", promised.Hash)
	assert.Equal(t, delivered.OnKeys, promised.OnKeys)
	assert.Contains(t, strings.Join(promised.Notes, "\n"), `"ring convert"`)
}
