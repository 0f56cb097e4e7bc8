package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func TestConvertAndRollBack(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh = sh.with("RINGWARD_RING", "cache")
	sh.fill("scheme: ketama", 5)
	before := sh.placement()
	assert.Contains(t, sh.ok("ring convert --scheme balanced"), "route through Ringward")
	assert.NotEqual(t, before, sh.placement())

	assert.Contains(t, sh.ok("ring rollback cache 1"), `Rolled back to version 1 of ring "cache" (version 2 → 3).`)
	assert.Equal(t, before, sh.placement())
	assert.Equal(t, "Ring \"cache\" from version 1 to 3.\nNo key moves.\n", sh.ok("ring diff 1"))
	sh.fails(exitFailure, "9", "ring rollback 9")

	history := lines(sh.ok("ring history"))
	require.Len(t, history, 4)
	assert.Regexp(t, `^2 +20\S+Z +\d+\.\d+% +- +`+regexp.QuoteMeta(author())+` +127\.0\.0\.1\S* +convert`, history[2])
	assert.Contains(t, sh.ok("ring history --limit 1 --before 3"), "--before 2 lists more")
	assert.Contains(t, sh.ok("ring history --before 1"), "No such version is kept")
}

func TestRanges(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.ok("ring create 7 --scheme vnodes")
	sh.ok("node add a --ring 7 --tokens 100")
	const ranges = "\nFIRST  LAST  FROM  TO\n101    200   a     b\n"
	assert.Contains(t, sh.ok("node add b --ring 7 --tokens 200 --ranges all"), ranges)
	assert.Contains(t, sh.ok("ring diff 7 2 3"), ranges)
	assert.Contains(t, sh.ok("ring diff --ring 7 3 2"), "101    200   b     a\n")
	assert.Contains(t, sh.ok("ring rollback 7 2"), `version 2 of ring "7"`)

	sh.fill("", 3)
	assert.Regexp(t, `\nand \d+ more ranges; raise --ranges`, sh.ok("node add x --ranges 2"))
	plan := decode(t, sh.ok("ring diff default 2 --ranges all -o json"), &pb.DiffRingResponse{}).GetPlan()
	assert.Greater(t, len(plan.GetRanges()), defaultDiffRanges)
	assert.Len(t, plan.GetRanges(), int(plan.GetRangeCount()))
}

func TestPlanStatesItsSample(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.fill("scheme: rendezvous", 3)
	assert.Regexp(t, `(?s)from a sample of \d+ keys.*SAMPLED POSITION +FROM +TO\n\d+ +n\d +x\nand \d+ more sampled keys`, sh.ok("node add x --ranges 1"))
	assert.Contains(t, lines(sh.ok("ring history"))[1], " ~2")
}

func TestDiffGathersItsPages(t *testing.T) {
	if testing.Short() {
		t.Skip("this test computes at length, one call at a time")
	}
	t.Parallel()
	sh, _ := newShell(t)
	sh.fill("shards: 1048576", 2)
	count := decode(t, sh.ok("node add x --weight 2 -o json"), &pb.AddNodeResponse{}).GetResult().GetPlan().GetRangeCount()
	require.Greater(t, int(count), diffPage)
	_, ranges, _ := strings.Cut(sh.ok("ring diff 2 --ranges all"), "FIRST")
	assert.Len(t, slices.Compact(lines(ranges)[1:]), int(count))
}
