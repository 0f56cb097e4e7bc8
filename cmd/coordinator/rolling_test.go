package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/store/etcdtest"
	"github.com/ringward/ringward/member"
)

func TestRollingRestartFailsNoCall(t *testing.T) {
	t.Parallel()
	u, etcd := newUser(t), etcdtest.Start(t, etcdtest.NoSync)
	var coordinators [3]*process
	var addresses []string
	for i := range coordinators {
		coordinators[i] = u.serve("--etcd", etcd.Endpoint)
		addresses = append(addresses, coordinators[i].address())
	}
	connect := func() *client.Client {
		c := coordinatortest.Client(t, strings.Join(addresses, ","))
		return c
	}
	ctx, operator := t.Context(), connect()
	for _, name := range []string{"members", "changes"} {
		_, err := operator.API().CreateRing(ctx, &pb.CreateRingRequest{Ring: name, Settings: &pb.Settings{Shards: new(uint32(64))}})
		require.NoError(t, err)
	}
	for i := range 3 {
		_, err := member.Join(ctx, connect(), "members", client.Node{ID: fmt.Sprint("m", i), Address: "m:80"}, member.WithLease(3*time.Second))
		require.NoError(t, err)
	}
	describe := func(name string) *pb.Ring {
		response, err := operator.API().GetRing(ctx, &pb.GetRingRequest{Ring: name, Read: &pb.ReadOptions{Linearizable: true}})
		require.NoError(t, err)
		return response.GetRing()
	}
	joined, created := describe("members").GetVersion(), describe("changes").GetVersion()
	watched, err := connect().Watch(ctx, "changes")
	require.NoError(t, err)

	var added atomic.Uint64
	calls := []func(*client.Client) error{
		func(c *client.Client) error {
			_, err := c.API().Lookup(ctx, &pb.LookupRequest{Ring: "members", Kind: &pb.LookupRequest_Key{Key: "k"}})
			return err
		},
		func(c *client.Client) error {
			_, err := c.API().GetLoad(ctx, &pb.GetLoadRequest{Ring: "members"})
			return err
		},
		func(c *client.Client) error {
			_, err := c.API().GetStatus(ctx, &pb.GetStatusRequest{})
			return err
		},
		func(c *client.Client) error {
			n := added.Add(1)
			result, err := c.AddNode(ctx, "changes", client.Node{ID: fmt.Sprint("n", n), Address: "n:80"})
			if version := result.GetStamp().GetVersion(); err == nil && (version != created+n || !result.GetChanged()) {
				return fmt.Errorf("change %d made version %d; changed is %v", n, version, result.GetChanged())
			}
			return err
		},
	}
	calling, stop := context.WithCancel(ctx)
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	done := make([]atomic.Int64, len(calls))
	for i, call := range calls {
		c := connect()
		callers.Go(func() {
			for calling.Err() == nil && assert.NoError(t, call(c), "caller %d", i) {
				done[i].Add(1)
				time.Sleep(2 * time.Millisecond)
			}
		})
	}
	awaitCalls := func() {
		for i := range done {
			before := done[i].Load()
			require.Eventually(t, func() bool { return done[i].Load() > before+10 }, patience, time.Millisecond, "caller %d", i)
		}
	}
	// The oldest leads, so each restart also moves the lead.
	for i, address := range addresses {
		awaitCalls()
		require.Zero(t, coordinators[i].stop(syscall.SIGTERM))
		coordinators[i] = u.serve("--etcd", etcd.Endpoint, "--listen", address)
		coordinators[i].suggestion()
	}
	// A member that had lost the new leader would lapse in this time.
	assert.Never(t, func() bool { return describe("members").GetVersion() != joined }, 3500*time.Millisecond, 100*time.Millisecond, "a member went down")
	awaitCalls()
	stop()
	callers.Wait()

	assert.Equal(t, created+added.Load(), describe("changes").GetVersion())
	require.NoError(t, watched.WaitForVersion(ctx, created+added.Load()))
	assert.Len(t, watched.Snapshot().Nodes(), int(added.Load()))
}
