package cli

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/member"
)

func TestLoadShowsWhatMembersReport(t *testing.T) {
	t.Parallel()
	const key = "hot\x1b[2J"
	s, coordinator := newShell(t)
	s.ok("ring update --shards 64 --hot-keys --load-interval 100ms")
	assert.Contains(t, s.ok("load"), "has reported load")
	c, meters := clientOf(t, coordinator.Addr), map[string]*member.Meter{}
	for _, id := range []string{"a", "b", "c"} {
		m, err := member.Join(t.Context(), c, "default", client.Node{ID: id, Address: id + ":1"})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, m.Stop(context.WithoutCancel(t.Context()))) })
		meters[id], err = m.Meter(t.Context())
		require.NoError(t, err)
	}
	owner := decode(t, s.ok("lookup -o json", key), &pb.LookupResponse{}).GetNodes()[0].GetId()
	eventually := func(pattern, line string, more ...string) {
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			for range 1000 {
				meters[owner].Record(key)
			}
			assert.Regexp(t, pattern, s.ok(line, more...))
		}, patience, 10*time.Millisecond)
	}
	for _, command := range []string{"load", "status"} {
		eventually(`(?s)Load of ring "default": .* from 3 nodes.*RATIO\n`+owner+` .*ISOLATED\n.*READERS\nhot\\x1b\[2J `, command)
	}
	eventually(`READERS\nhot.* [abc](, [abc])?\n`, "lookup", key)
	eventually(`Hot keys +1\n`, "ring show")
	s.fails(exitUsage, "from 1 to 1000", "load --limit 1001")
}

func TestLoadSettings(t *testing.T) {
	t.Parallel()
	s, _ := newShell(t)
	s.ok("ring update --shards 16 --balance-load --max-churn 0.05")
	watch := s.start("watch")
	watch.stdout.await(t, "load: balanced, moving at most 5.00% a round, reports every 10s")
	s.ok("ring update --balance-load=false --hot-keys --load-interval 2s")
	watch.stdout.await(t, "load: hot keys on, reports every 2s")
	assert.Regexp(t, `Load +hot keys on, reports every 2s\nHot keys +0\n`, s.ok("ring show"))
	s.fails(exitUsage, "with its unit", "ring update --load-interval 5")
	s.fails(exitFailure, "needs a ring with balance_load", "ring update --max-churn 0.1")
}

func TestStatusTellsWhyBalancingRests(t *testing.T) {
	load := &pb.Load{ReportingCount: 1, SilentCount: 2, Resting: "reports are missing", Warnings: []string{"shard 3 is too heavy"}}
	shown := describeStatus(&pb.GetStatusResponse{Rings: []*pb.RingStatus{{Ring: &pb.Ring{Name: "r"}, Load: load}}}, "")
	for _, want := range []string{"no report from 2", "in r: shard 3 is too heavy", "in r: load balancing rests: reports are missing"} {
		assert.Contains(t, shown, want)
	}
}

func TestHistoryFoldsRoundsOfBalancing(t *testing.T) {
	var commits []*pb.Commit
	for version := uint64(9); version > 6; version-- {
		commits = append(commits, &pb.Commit{
			Stamp: &pb.Stamp{Version: version}, Plan: &pb.Plan{Moved: 0.01}, Routine: true, Requests: []*pb.CommitRequest{{Routine: pb.Routine_ROUTINE_LOAD}},
		})
	}
	commits = append(commits, &pb.Commit{Stamp: &pb.Stamp{Version: 6}, Requests: []*pb.CommitRequest{{Summary: `add "a"`}}})
	assert.Regexp(t, `^7-9 .* 3.00% +- +- +- +3 rounds of balancing load; --steps lists them\n6 .* add `, table(foldedRows(commits)))
}
