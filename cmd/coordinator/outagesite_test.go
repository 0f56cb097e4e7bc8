//go:build unix

package main

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/store/etcdtest"
	"github.com/ringward/ringward/member"
)

const (
	siteCoordinators = 3
	siteMembers      = 6
	siteRing         = "cache"
	// siteLease is the least allowed, which leaves the least room for a fault.
	siteLease = 2 * time.Second
	sitePoll  = 20 * time.Millisecond
)

// site is a whole installation: etcd, coordinators, members and a caller.
type site struct {
	user
	etcd         *etcdtest.Cluster
	coordinators []*siteCoordinator
	members      []*siteMember
	caller       *client.Client
	ring         *client.Ring
}

// siteCoordinator keeps its address, for clients, from one process to the next.
type siteCoordinator struct {
	*process
	front *nettest.Proxy
	// advertised and direct belong to the present process.
	advertised string
	direct     pb.CoordinatorServiceClient
}

type siteMember struct {
	id string
	// die leaves the member no way to say another word.
	die      func() error
	renewals atomic.Int64
}

func newSite(t *testing.T) *site {
	s := &site{user: newUser(t), etcd: etcdtest.StartCluster(t)}
	for range siteCoordinators {
		s.coordinators = append(s.coordinators, &siteCoordinator{front: nettest.NewProxy(t, "")})
	}
	s.launch(s.coordinators...)
	s.awaitLeader()
	s.caller = s.connect()
	s.eventually(func(c *assert.CollectT) {
		_, err := s.caller.API().ApplyRing(t.Context(), &pb.ApplyRingRequest{Ring: siteRing})
		require.NoError(c, err)
	})
	for i := range siteMembers {
		s.join("member-" + strconv.Itoa(i))
	}
	var err error
	s.ring, err = s.caller.Watch(t.Context(), siteRing)
	require.NoError(t, err)
	require.NoError(t, s.ring.WaitForVersion(t.Context(), s.storedVersion()))
	return s
}

func (s *site) eventually(condition func(*assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, condition, patience, sitePoll)
}

func (s *site) launch(coordinators ...*siteCoordinator) {
	for _, c := range coordinators {
		// Unlike user.serve, this sets no time limit, which a long outage would reach.
		cmd := exec.CommandContext(s.t.Context(), binary, "serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--etcd", s.etcd.Endpoints())
		cmd.Dir, cmd.Env = s.dir, s.env
		c.process = s.start(cmd)
	}
	for _, c := range coordinators {
		c.advertised, c.direct = c.address(), c.api()
		c.front.Retarget(c.advertised)
	}
}

// awaitLeader waits until the election lists the present processes and no others.
func (s *site) awaitLeader() (leader *siteCoordinator) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		leader = nil
		for _, c := range s.coordinators {
			status, err := c.direct.GetStatus(s.t.Context(), &pb.GetStatusRequest{Local: true})
			require.NoError(t, err)
			listed := status.GetCoordinators()
			require.Len(t, listed, siteCoordinators)
			require.True(t, slices.ContainsFunc(listed, (*pb.Coordinator).GetSelf), "%s does not stand", c.advertised)
			if listed[0].GetSelf() {
				require.Nil(t, leader, "two coordinators claim to lead")
				leader = c
			}
		}
		require.NotNil(t, leader, "no coordinator leads")
	})
	return leader
}

func (s *site) connect(options ...grpc.DialOption) *client.Client {
	var servers []string
	for _, c := range s.coordinators {
		servers = append(servers, c.front.Addr)
	}
	c := coordinatortest.Client(s.t, strings.Join(servers, ","), client.WithDialOptions(options...))
	return c
}

func (s *site) join(id string) {
	m := &siteMember{id: id}
	c := s.connect(grpc.WithChainUnaryInterceptor(m.countRenewals))
	_, err := member.Join(s.t.Context(), c, siteRing, client.Node{ID: id}, member.WithLease(siteLease))
	require.NoError(s.t, err)
	m.die = c.Close
	s.members = append(s.members, m)
}

func (m *siteMember) countRenewals(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if err == nil && method == pb.CoordinatorService_RenewLease_FullMethodName {
		m.renewals.Add(1)
	}
	return err
}

// awaitRenewals waits until each member has had a renewal both sent and granted since the call.
func (s *site) awaitRenewals() {
	s.t.Helper()
	var before []int64
	for _, m := range s.members {
		before = append(before, m.renewals.Load())
	}
	s.eventually(func(t *assert.CollectT) {
		for i, m := range s.members {
			require.Greater(t, m.renewals.Load(), before[i]+1, "renewals of %s", m.id)
		}
	})
}

// storedVersion is etcd's word, so no change can be on its way to the caller unseen.
func (s *site) storedVersion() (version uint64) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		response, err := s.caller.API().GetRing(s.t.Context(), &pb.GetRingRequest{Ring: siteRing, Read: &pb.ReadOptions{Linearizable: true}})
		require.NoError(t, err)
		version = response.GetRing().GetVersion()
	})
	return version
}

// keepLookingUp fails the test if any lookup fails before the test ends.
func (s *site) keepLookingUp() {
	var looking sync.WaitGroup
	s.t.Cleanup(looking.Wait)
	looking.Go(func() {
		for key := 0; s.t.Context().Err() == nil; key++ {
			if _, err := s.ring.Lookup(strconv.Itoa(key)); !assert.NoError(s.t, err) {
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
}

// down lists the nodes that the caller passes over.
func (s *site) down() (ids []string) {
	for _, node := range s.ring.Snapshot().Nodes() {
		if node.State != client.Up {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

func (s *site) logIfFailed() {
	if s.t.Failed() {
		for _, c := range s.coordinators {
			s.t.Logf("coordinator %s:\n%s", c.advertised, c.await(`(?s).*`))
		}
	}
}
