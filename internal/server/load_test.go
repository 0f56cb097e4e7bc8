package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/ring"
)

func memberRef(id string) *pb.MemberRef {
	return &pb.MemberRef{Id: id, Incarnation: &pb.Incarnation{Process: 7, Number: 1}}
}

func registerForLong(t *testing.T, c *coordinatortest.Coordinator, member *pb.MemberRef) {
	t.Helper()
	_, err := c.API.RegisterMember(t.Context(), &pb.RegisterMemberRequest{Member: member, Lease: durationpb.New(time.Hour), Ready: true})
	require.NoError(t, err)
}

func reportLoad(t *testing.T, c *coordinatortest.Coordinator, member *pb.MemberRef, sequence, perSecond uint64) error {
	t.Helper()
	_, err := c.API.ReportLoad(t.Context(), &pb.ReportLoadRequest{Member: member, Sequence: sequence, Total: 10 * perSecond, Period: durationpb.New(10 * time.Second)})
	return err
}

func loadOf(t *testing.T, c *coordinatortest.Coordinator) *pb.Load {
	t.Helper()
	response, err := c.API.GetLoad(t.Context(), &pb.GetLoadRequest{})
	require.NoError(t, err)
	return response.GetLoad()
}

func TestOnlyALiveMembersReportCountsAndOnlyOnce(t *testing.T) {
	t.Parallel()
	leader, follower, _ := leaderAndFollower(t)
	assert.Nil(t, statusOf(t, follower).GetRings()[0].GetLoad())
	registerForLong(t, follower, memberRef("m"))
	require.NoError(t, reportLoad(t, follower, memberRef("m"), 2, 100))
	require.NoError(t, reportLoad(t, leader, memberRef("m"), 2, 900))
	require.NoError(t, reportLoad(t, leader, memberRef("m"), 1, 900))

	later, foreign := memberRef("m"), memberRef("m")
	later.Incarnation.Number, foreign.StoreId = 2, "another"
	for member, want := range map[*pb.MemberRef]pb.Reason{
		later: pb.Reason_REASON_LEASE_ENDED, foreign: pb.Reason_REASON_WRONG_STORE,
		memberRef("absent"): pb.Reason_REASON_LEASE_ENDED, {Id: "static"}: pb.Reason_REASON_LEASE_ENDED,
	} {
		assert.Equal(t, want, ring.ReasonOf(reportLoad(t, follower, member, 3, 900)), "%v", member)
	}
	_, err := follower.API.ReportLoad(t.Context(), &pb.ReportLoadRequest{Member: memberRef("m")})
	require.ErrorContains(t, err, "period")
	_, err = follower.API.GetLoad(t.Context(), &pb.GetLoadRequest{Limit: 1001})
	require.ErrorContains(t, err, "limit is 1001")

	for _, c := range []*coordinatortest.Coordinator{leader, follower} {
		assert.InDelta(t, 100, loadOf(t, c).GetTotal(), 0.01)
		assert.InDelta(t, 100, statusOf(t, c).GetRings()[0].GetLoad().GetTotal(), 0.01)
	}
	_, metrics := get(t, follower, "/metrics")
	assert.NotContains(t, metrics, "ringward_ring_load")

	leader.Stop()
	require.Eventually(t, func() bool { return reportLoad(t, follower, memberRef("m"), 4, 300) == nil }, patience, tick)
	assert.InDelta(t, 300, loadOf(t, follower).GetTotal(), 0.01)
	_, err = follower.API.DeregisterMember(t.Context(), &pb.DeregisterMemberRequest{Member: memberRef("m"), KeepPlace: true})
	require.NoError(t, err)
	assert.Equal(t, pb.Reason_REASON_LEASE_ENDED, ring.ReasonOf(reportLoad(t, follower, memberRef("m"), 5, 900)))
}

func TestLoadIsBoundedInOverviewsAndGoesWithItsRing(t *testing.T) {
	t.Parallel()
	c := coordinatortest.Embedded(t)
	require.Eventually(t, func() bool { return len(statusOf(t, c).GetCoordinators()) == 1 }, patience, tick)
	apply(t, c, &pb.Settings{Shards: new(uint32(256))}, 0)
	const members = 103
	for i := range uint64(members) {
		registerForLong(t, c, memberRef(fmt.Sprint("m", i)))
	}
	for i := range uint64(members) {
		require.NoError(t, reportLoad(t, c, memberRef(fmt.Sprint("m", i)), 1, 1+i))
	}
	assert.Len(t, loadOf(t, c).GetNodes(), members)
	assert.Len(t, statusOf(t, c).GetRings()[0].GetLoad().GetNodes(), 5)
	_, metrics := get(t, c, "/metrics")
	assert.Equal(t, 100, strings.Count(metrics, "ringward_node_load{"))
	assert.Contains(t, metrics, `ringward_node_load{node="m102",ring="default"} 103`)

	_, err := c.API.DeleteRing(t.Context(), &pb.DeleteRingRequest{Ring: "default", Options: &pb.ChangeOptions{Force: true}})
	require.NoError(t, err)
	apply(t, c, &pb.Settings{BalanceLoad: new(true)}, 0)
	successor := memberRef("m1")
	successor.Incarnation.Process++
	registerForLong(t, c, successor)
	load := loadOf(t, c)
	assert.Empty(t, load.GetNodes())
	assert.Equal(t, uint32(1), load.GetSilentCount())
	assert.NotEmpty(t, load.GetResting())
	_, metrics = get(t, c, "/metrics")
	assert.Contains(t, metrics, `ringward_ring_load_resting{ring="default"} 1`)
}
