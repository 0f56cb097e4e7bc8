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
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/store"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

// The order is that of "Securing a running cluster" in docs/security.md.
func TestARunningClusterIsSecuredWithoutAFailedCall(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	s := coordinatortest.NewSecurity(t, principal("app", access.Member, "default"))
	var coordinators []*coordinatortest.Coordinator
	var fronts []*nettest.Proxy
	var servers []string
	awaitListed := func(c *coordinatortest.Coordinator, count int) {
		require.Eventually(t, func() bool { return len(statusOf(t, c).GetCoordinators()) == count }, patience, tick)
	}
	for i := range 3 {
		c := coordinatortest.OnEtcd(t, etcd.Endpoint)
		awaitListed(c, i+1)
		coordinators, fronts = append(coordinators, c), append(fronts, nettest.NewProxy(t, c.Addr))
		servers = append(servers, fronts[i].Addr)
	}
	add(t, coordinators[0], "static")
	secure := func(i int) {
		coordinators[i].Stop()
		coordinators[i] = s.Start(t, store.Config{Endpoints: []string{etcd.Endpoint}})
		fronts[i].Retarget(coordinators[i].Addr)
		awaitListed(coordinators[i], 3)
	}

	var caller *client.Client
	var process uint64
	ref := func() *pb.MemberRef {
		return &pb.MemberRef{Id: fmt.Sprint("m", process), Incarnation: &pb.Incarnation{Process: process, Number: 1}}
	}
	replaceCaller := func(options ...client.Option) {
		c, err := client.New(strings.Join(servers, ","), options...)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, c.Close()) })
		caller, process = c, process+1
		_, err = c.API().RegisterMember(t.Context(), &pb.RegisterMemberRequest{Member: ref(), Lease: durationpb.New(time.Minute), Ready: true})
		require.NoError(t, err)
	}
	works := func() {
		t.Helper()
		_, err := caller.API().RenewLease(t.Context(), &pb.RenewLeaseRequest{Member: ref()})
		require.NoError(t, err)
		described, err := caller.API().GetRing(t.Context(), &pb.GetRingRequest{Read: &pb.ReadOptions{Linearizable: true}})
		require.NoError(t, err)
		assert.Zero(t, described.GetRing().GetDownCount())
	}

	replaceCaller()
	secure(0)
	works()
	replaceCaller(client.WithCAFile(s.CA.CertFile), client.WithToken("app"))
	works()
	for _, i := range []int{1, 2} {
		secure(i)
		works()
	}
}
