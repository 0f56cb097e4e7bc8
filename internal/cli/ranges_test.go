package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func TestACommitAsksForOnePageOfRanges(t *testing.T) {
	t.Parallel()
	c := &change{options: &pb.ChangeOptions{MaxRanges: new(uint32(maxRangesPerAnswer))}}
	assert.EqualValues(t, maxRangesPerAnswer, c.limitRanges())
	assert.EqualValues(t, diffPage, c.options.GetMaxRanges())
}

func TestACommitListsItsLaterRanges(t *testing.T) {
	if testing.Short() {
		t.Skip("this test computes at length, one call at a time")
	}
	t.Parallel()
	sh, _ := newShell(t)
	sh.fill("shards: 131072", 2)
	ranges := func(flags string) []*pb.Range {
		return decode(t, sh.ok("node add x --weight 2 --ranges all -o json "+flags), &pb.AddNodeResponse{}).GetResult().GetPlan().GetRanges()
	}
	planned, committed := ranges("--dry-run"), ranges("")
	require.Greater(t, len(planned), diffPage)
	require.Len(t, committed, len(planned))
	assert.Equal(t, planned[len(planned)-1].GetFirst(), committed[len(planned)-1].GetFirst())
}
