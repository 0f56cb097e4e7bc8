package grpcring

import (
	"context"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// A node that is behind catches up without any new version to announce it, so a
// refused call is also sent again after a pause, which doubles.
const (
	firstPause = 2 * time.Millisecond
	maxPause   = 250 * time.Millisecond
)

func (c *config) interceptCall(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	ctx = withDraw(ctx)
	return c.outlastMove(ctx, func() error { return invoke(ctx, method, request, reply, conn, options...) })
}

// interceptStream covers only the opening: a node's refusal comes after messages
// that only the caller could send again.
func (c *config) interceptStream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (stream grpc.ClientStream, err error) {
	ctx = withDraw(ctx)
	err = c.outlastMove(ctx, func() (err error) {
		stream, err = open(ctx, desc, conn, method, options...)
		return err
	})
	return stream, err
}

// outlastMove repeats attempt for as long as the picker or a node refuses it as moving.
func (c *config) outlastMove(ctx context.Context, attempt func() error) error {
	// overdue stays nil for a call with a deadline.
	var overdue <-chan time.Time
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		seen := c.routed.Load()
		err := attempt()
		refusedAt, refused := ring.RefusedAt(err)
		if !refused {
			return err
		}
		if _, bounded := ctx.Deadline(); !bounded && overdue == nil {
			overdue = time.After(c.moveTimeout)
		}
		wait := pause/2 + rand.N(pause/2)
		if refusedAt.After(seen.version) {
			// Only the node's version helps, unless it is one that never comes, as after a restore.
			wait = maxPause
		}
		for again, waiting := time.After(wait), true; waiting; {
			select {
			case <-seen.superseded:
				seen = c.routed.Load()
				waiting = refusedAt.After(seen.version)
			case <-again:
				waiting = false
			case <-overdue:
				return gaveUp(codes.Unavailable, "after "+c.moveTimeout.String(), err)
			case <-ctx.Done():
				return gaveUp(status.FromContextError(ctx.Err()).Code(), "on "+ctx.Err().Error(), err)
			}
		}
	}
}

// gaveUp keeps the reason but not the version, so that a node which passes the error
// on to its own caller is not taken to have refused.
func gaveUp(code codes.Code, when string, last error) error {
	return ring.WithCode(ring.Errorf(pb.Reason_REASON_SHARD_MOVING,
		"grpcring: gave up waiting for the key's shard %s: %s", when, status.Convert(last).Message()), code)
}
