package server_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/member"
)

func TestFloodStarvesNeitherLookupsNorMembers(t *testing.T) {
	c := coordinatortest.Embedded(t)
	apply(t, c, &pb.Settings{Shards: new(uint32(256))}, 10)
	rings, err := client.New(c.Addr)
	require.NoError(t, err)
	defer func() { assert.NoError(t, rings.Close()) }()
	join := func(id string) {
		_, err := member.Join(t.Context(), rings, "default", client.Node{ID: id, Address: id + ":80"}, member.WithLease(ring.MinLease))
		require.NoError(t, err)
	}
	join("early")
	watched, err := rings.Watch(t.Context(), "default")
	require.NoError(t, err)

	ctx, stop := context.WithTimeout(t.Context(), patience)
	var flood sync.WaitGroup
	defer flood.Wait()
	defer stop()
	flood.Go(func() {
		for change := range watched.ChangesSince(ctx, watched.Snapshot()) {
			for _, node := range change.After.Nodes() {
				assert.Equal(t, client.Up, node.State, node.ID)
			}
		}
	})
	api := pb.NewCoordinatorServiceClient(coordinatortest.Dial(t, c.Addr))
	var calls, refused atomic.Int64
	repeat := func(callers int, expected pb.Reason, call func(n int64) error) {
		for range callers {
			flood.Go(func() {
				for err := call(calls.Add(1)); ctx.Err() == nil; err = call(calls.Add(1)) {
					if ring.ReasonOf(err) == pb.Reason_REASON_OVERLOADED {
						refused.Add(1)
						time.Sleep(100 * time.Millisecond)
					} else if err != nil && !assert.Equal(t, expected, ring.ReasonOf(err), err) {
						return
					}
				}
			})
		}
	}
	// ApplyRing commits alone, so these keep the queue full.
	repeat(1100, pb.Reason_REASON_OVERLOADED, func(n int64) error {
		_, err := api.ApplyRing(ctx, &pb.ApplyRingRequest{Nodes: []*pb.Node{{Id: "node-0", Address: fmt.Sprintf("host-%d:80", n)}}})
		return err
	})
	repeat(32, pb.Reason_REASON_OVERLOADED, func(int64) error {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		return firstFrame(ctx, api)
	})
	repeat(32, pb.Reason_REASON_RING_NOT_FOUND, func(n int64) error {
		_, err := api.GetRing(ctx, &pb.GetRingRequest{Ring: fmt.Sprint("missing-", n)})
		return err
	})

	require.Eventually(t, func() bool { return refused.Load() > 0 }, patience, tick)
	join("late")
	for end := time.Now().Add(ring.MinLease * 3 / 2); time.Now().Before(end); {
		_, err := c.API.Lookup(ctx, byKey("k"))
		require.NoError(t, err)
	}
	require.NoError(t, watched.WaitForVersion(ctx, describe(t, c).GetVersion()))
	assert.Len(t, watched.Snapshot().Nodes(), 12)
}

func TestFiveThousandMembersRegisterAtOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds under the race detector")
	}
	const size = 5000
	c := coordinatortest.Embedded(t)
	var members errgroup.Group
	for i := range uint64(size) {
		members.Go(func() error {
			id := fmt.Sprint("m", i)
			_, err := c.API.RegisterMember(t.Context(), &pb.RegisterMemberRequest{
				Member: &pb.MemberRef{Id: id, Incarnation: &pb.Incarnation{Process: i + 1, Number: 1}}, Node: &pb.Node{Id: id, Address: id + ":80"}, Ready: true,
			})
			return err
		})
	}
	require.NoError(t, members.Wait())
	assert.Len(t, describe(t, c).GetNodes(), size)
}
