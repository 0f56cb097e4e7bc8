package server_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

func forbidden(t *testing.T, err error, naming string) {
	t.Helper()
	assert.Equal(t, pb.Reason_REASON_FORBIDDEN, ring.ReasonOf(err), "%v", err)
	assert.ErrorContains(t, err, naming)
}

// securedPair starts two coordinators that have seen each other.
func securedPair(t *testing.T, s *coordinatortest.Security) (leader, follower *coordinatortest.Coordinator) {
	t.Helper()
	config := store.Config{Endpoints: []string{etcdtest.Start(t, etcdtest.NoSync).Endpoint}}
	lists := func(c *coordinatortest.Coordinator, count int) {
		require.Eventually(t, func() bool { return len(statusOf(t, c).GetCoordinators()) == count }, 10*time.Second, 20*time.Millisecond)
	}
	leader = s.Start(t, config)
	lists(leader, 1)
	follower = s.Start(t, config)
	lists(leader, 2)
	lists(follower, 2)
	return leader, follower
}

func joinAs(t *testing.T, api pb.CoordinatorServiceClient, member *pb.MemberRef) error {
	t.Helper()
	_, err := api.RegisterMember(t.Context(), &pb.RegisterMemberRequest{Member: member, Lease: durationpb.New(time.Hour), Ready: true})
	return err
}

func ownerOf(t *testing.T, c *coordinatortest.Coordinator, id string) string {
	t.Helper()
	response, err := c.API.GetRing(t.Context(), &pb.GetRingRequest{Read: &pb.ReadOptions{Linearizable: true}})
	require.NoError(t, err)
	for _, node := range response.GetRing().GetNodes() {
		if node.GetId() == id {
			return node.GetMembership().GetOwner()
		}
	}
	return "no such node"
}

func TestAMemberSpeaksOnlyForItsOwnNode(t *testing.T) {
	t.Parallel()
	const first, second = "spiffe://example.com/cache/a", "spiffe://example.com/cache/b"
	fleet := access.Principal{Name: "fleet", Certificates: []string{"spiffe://example.com/cache/*"}, Roles: map[string]access.Role{"default": access.Member}}
	confined := principal("confined", access.Member, "default")
	confined.Nodes = []string{"edge-*"}
	s := coordinatortest.NewSecurity(t, fleet, confined)
	leader, follower := securedPair(t, s)
	ctx, m := t.Context(), memberRef("m")
	add(t, leader, "static")
	owner, other := visit(t, s, follower, "", s.CA.Issue(t, first)), visit(t, s, follower, "", s.CA.Issue(t, second))
	require.NoError(t, joinAs(t, owner, m))
	assert.Equal(t, "fleet:"+first, ownerOf(t, leader, "m"))

	for _, v := range []*visitor{other, visit(t, s, leader, "", s.CA.Issue(t, second))} {
		_, renewal := v.RenewLease(ctx, &pb.RenewLeaseRequest{Member: m})
		_, leaving := v.DeregisterMember(ctx, &pb.DeregisterMemberRequest{Member: m})
		_, report := v.ReportLoad(ctx, &pb.ReportLoadRequest{Member: m, Period: durationpb.New(time.Second)})
		_, confirmation := v.ConfirmMoves(ctx, &pb.ConfirmMovesRequest{Member: m})
		_, claim := v.ClaimShards(ctx, &pb.ClaimShardsRequest{Member: m})
		for _, err := range []error{joinAs(t, v, m), renewal, leaving, report, confirmation, claim} {
			forbidden(t, err, `belongs to "fleet:`+first)
		}
	}
	_, err := owner.RenewLease(ctx, &pb.RenewLeaseRequest{Member: m})
	require.NoError(t, err)
	_, err = owner.RenewLease(ctx, &pb.RenewLeaseRequest{Member: m, Forwarded: true})
	forbidden(t, err, "only a coordinator")
	_, err = owner.ConfirmMoves(ctx, &pb.ConfirmMovesRequest{Member: &pb.MemberRef{Id: "static"}})
	forbidden(t, err, "without its incarnation")
	_, err = owner.DeregisterMember(ctx, &pb.DeregisterMemberRequest{Member: m, Options: &pb.ChangeOptions{Force: true}})
	forbidden(t, err, "force")
	require.ErrorContains(t, joinAs(t, owner, memberRef("static")), "is static")
	forbidden(t, joinAs(t, visit(t, s, follower, "confined"), memberRef("core-1")), `"nodes"`)
	forbidden(t, joinAs(t, visit(t, s, follower, "confined"), memberRef("edge-1")), `process 7 is that of node "m"`)
	require.NoError(t, joinAs(t, visit(t, s, follower, "confined"), &pb.MemberRef{Id: "edge-1", Incarnation: &pb.Incarnation{Process: 9, Number: 1}}))

	// The node stays its owner's while it is down, until an admin gives it away.
	_, err = owner.DeregisterMember(ctx, &pb.DeregisterMemberRequest{Member: m, KeepPlace: true})
	require.NoError(t, err)
	successor := &pb.MemberRef{Id: "m", Incarnation: &pb.Incarnation{Process: 8, Number: 1}}
	forbidden(t, joinAs(t, other, successor), "belongs to")
	_, err = leader.API.UpdateNode(ctx, &pb.UpdateNodeRequest{Id: "m", Owner: new("fleet:" + second)})
	require.NoError(t, err)
	require.NoError(t, joinAs(t, other, successor))

	// One with no owner, as from before access control, goes to whoever renews it.
	_, err = leader.API.UpdateNode(ctx, &pb.UpdateNodeRequest{Id: "m", Owner: new("")})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, err := owner.RenewLease(ctx, &pb.RenewLeaseRequest{Member: successor})
		return err == nil && ownerOf(t, leader, "m") == "fleet:"+first
	}, 10*time.Second, 20*time.Millisecond)
}

func TestCoordinatorsKnowEachOtherAndKeysAreForAdmins(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*coordinatortest.Security){
		"with TLS": func(*coordinatortest.Security) {},
		"in clear": func(s *coordinatortest.Security) { s.Files = access.Files{Access: s.Files.Access} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := coordinatortest.NewSecurity(t, principal("member", access.Member, "*"))
			prepare(s)
			leader, follower := securedPair(t, s)
			add(t, follower, "a")
			member := visit(t, s, follower, "member")
			require.NoError(t, joinAs(t, member, memberRef("m")))
			_, err := member.ReportLoad(t.Context(), &pb.ReportLoadRequest{
				Member: memberRef("m"), Total: 100, Period: durationpb.New(time.Second), Keys: []*pb.KeyReport{{Key: []byte("ann@example.com"), Load: 90}},
			})
			require.NoError(t, err)
			for api, want := range map[pb.CoordinatorServiceClient]string{
				member: "", visit(t, s, leader, "member"): "", leader.API: "ann@example.com", follower.API: "ann@example.com",
			} {
				load, err := api.GetLoad(t.Context(), &pb.GetLoadRequest{})
				require.NoError(t, err)
				overview, err := api.GetStatus(t.Context(), &pb.GetStatusRequest{})
				require.NoError(t, err)
				for _, keys := range [][]*pb.KeyLoad{load.GetLoad().GetKeys(), overview.GetRings()[0].GetLoad().GetKeys()} {
					require.Len(t, keys, 1)
					assert.Equal(t, want, keys[0].GetKey())
				}
				for _, coordinator := range overview.GetCoordinators() {
					assert.Empty(t, coordinator.GetError())
				}
			}
		})
	}
}

func TestHistoryNamesThePrincipalAndRequestIDsAreItsOwn(t *testing.T) {
	t.Parallel()
	s := coordinatortest.NewSecurity(t, principal("ann", access.Admin, "*"), principal("bob", access.Admin, "*"))
	c := s.Embedded(t)
	addAs := func(token, id string) *pb.ChangeResult {
		response, err := visit(t, s, c, token).AddNode(t.Context(), &pb.AddNodeRequest{Node: &pb.Node{Id: id}, Options: &pb.ChangeOptions{RequestId: "1", Author: "root"}})
		require.NoError(t, err)
		return response.GetResult()
	}
	assert.False(t, addAs("ann", "a").GetReplayed())
	assert.False(t, addAs("bob", "b").GetReplayed())
	assert.True(t, addAs("ann", "a").GetReplayed())
	history, err := c.API.GetHistory(t.Context(), &pb.GetHistoryRequest{})
	require.NoError(t, err)
	for i, want := range []string{"bob", "ann"} {
		request := history.GetCommits()[i].GetRequests()[0]
		assert.Equal(t, []string{want, "root"}, []string{request.GetPrincipal(), request.GetAuthor()})
	}
}

func TestWhoIsBelievedToBeAheadOfTheStore(t *testing.T) {
	t.Parallel()
	s := coordinatortest.NewSecurity(t, principal("reader", access.Reader, "*"), principal("member", access.Member, "*"))
	c := s.Embedded(t)
	add(t, c, "a")
	_, err := c.API.CreateRing(t.Context(), &pb.CreateRingRequest{Ring: "data", Settings: &pb.Settings{Handoff: new(true)}})
	require.NoError(t, err)
	stampOf := func(name string) *pb.Stamp {
		response, err := c.API.DiffRing(t.Context(), &pb.DiffRingRequest{Ring: name, FromVersion: 1})
		require.NoError(t, err)
		return response.GetTo()
	}
	claim := func(token, name string, ahead uint64) (raised bool, refusal pb.Reason) {
		have := stampOf(name)
		have.Version += ahead
		stream, err := visit(t, s, c, token).WatchRing(t.Context(), &pb.WatchRingRequest{Ring: name, Have: have})
		require.NoError(t, err)
		_, err = stream.Recv()
		return stampOf(name).GetEpoch() != have.GetEpoch(), ring.ReasonOf(err)
	}
	const served, waits = pb.Reason_REASON_UNSPECIFIED, pb.Reason_REASON_UNAVAILABLE
	for i, step := range []struct {
		token, ring string
		ahead       uint64
		raised      bool
		refusal     pb.Reason
	}{
		{s.AdminToken, "default", math.MaxUint64 - 100, false, served},
		{"reader", "default", 1 << 50, false, served},
		{"reader", "default", 5, true, served},
		{"reader", "default", 5, false, waits},
		{s.AdminToken, "default", 5, true, served},
		{"reader", "data", 5, false, waits},
		{"member", "data", 5, true, served},
		{"member", "data", 5, false, waits},
	} {
		raised, refusal := claim(step.token, step.ring, step.ahead)
		assert.Equal(t, step.raised, raised, "step %d", i)
		assert.Equal(t, step.refusal, refusal, "step %d", i)
	}
}
