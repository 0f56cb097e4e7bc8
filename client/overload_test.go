package client_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/ring"
)

// swamped gives the address of a healthy server that refuses all work, and its count of refusals.
func swamped(t *testing.T) (string, *atomic.Int32) {
	refusals, listener := new(atomic.Int32), nettest.Listen(t)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(any, grpc.ServerStream) error {
		refusals.Add(1)
		return ring.Errorf(pb.Reason_REASON_OVERLOADED, "too much work")
	}))
	healthpb.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String(), refusals
}

func TestOverloadIsWaitedOutOrPassedOver(t *testing.T) {
	t.Parallel()
	calm := coordinatortest.Embedded(t).Addr
	for name, use := range map[string]func(context.Context, *client.Client) error{
		"change": func(ctx context.Context, c *client.Client) error {
			_, err := c.AddNode(ctx, "", client.Node{ID: "a"})
			return err
		},
		"watch": func(ctx context.Context, c *client.Client) error {
			_, err := c.Watch(ctx, "")
			return err
		},
		"stream": func(ctx context.Context, c *client.Client) error {
			stream, err := c.API().WatchRing(ctx, &pb.WatchRingRequest{})
			if err == nil {
				_, err = stream.Recv()
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			busy, refusals := swamped(t)
			proxy := nettest.NewProxy(t, busy)
			c, done := newClient(t, proxy.Addr), make(chan error, 1)
			ctx, cancel := context.WithCancel(bounded(t))
			began := time.Now()
			go func() { done <- use(ctx, c) }()
			eventually(t, func(t *assert.CollectT) { assert.GreaterOrEqual(t, refusals.Load(), int32(5)) })
			assert.Greater(t, time.Since(began), 150*time.Millisecond, "the least that the pauses add up to")
			cancel()
			require.ErrorIs(t, <-done, client.ErrOverloaded)

			before := refusals.Load()
			go func() { done <- use(bounded(t), c) }()
			eventually(t, func(t *assert.CollectT) { assert.Greater(t, refusals.Load(), before+2) })
			proxy.Retarget(calm)
			require.NoError(t, <-done)

			for range 8 {
				require.NoError(t, use(bounded(t), newClient(t, busy+","+calm)))
			}
		})
	}
}
