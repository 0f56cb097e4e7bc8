package grpcring

import (
	"context"
	"math/rand/v2"
	"sync/atomic"

	"github.com/ringward/ringward/client"
)

// WithKey routes the calls and streams made with the result by key. The key is not
// sent to the node.
func WithKey(ctx context.Context, key string) context.Context {
	c := extend(ctx)
	c.key, c.hasKey = key, true
	return c
}

// WithNearestReplica marks calls that any replica may answer, such as reads. They go
// to a replica in the caller's [Zone] if one can be reached, and otherwise as usual.
// With handoff, only such calls go to a backup when the primary cannot take them.
func WithNearestReplica(ctx context.Context) context.Context {
	c := extend(ctx)
	c.nearest = true
	return c
}

// WithAnyReader marks reads that any reader of a hot key may answer; see
// [client.View.LookupReader]. They spread evenly over those that can be reached, whatever
// their zone. Calls for other keys go as usual.
func WithAnyReader(ctx context.Context) context.Context {
	c := extend(ctx)
	c.anyReader = true
	return c
}

// TrackNode gives a context, and a function that tells which node the latest call
// made with it was sent to: nil until there is one.
func TrackNode(ctx context.Context) (context.Context, func() *client.Node) {
	c := extend(ctx)
	c.sentTo = new(atomic.Pointer[client.Node])
	return c, c.sentTo.Load
}

// call is all that a caller has said about routing.
type call struct {
	key string
	// hasKey tells the empty key, which is valid, from none.
	hasKey             bool
	nearest, anyReader bool
	// draw chooses among a hot key's readers. gRPC picks again for a call that waits for a
	// connection, so it is drawn once a call: else the readers connected first would get all.
	draw uint64
	// sentTo is nil unless the caller tracks the node.
	sentTo *atomic.Pointer[client.Node]
}

type callKey struct{}

// callContext costs one allocation, where context.WithValue would cost two.
type callContext struct {
	context.Context
	call
}

func (c *callContext) Value(key any) any {
	if key == (callKey{}) {
		return &c.call
	}
	return c.Context.Value(key)
}

func extend(ctx context.Context) *callContext { return &callContext{ctx, callOf(ctx)} }

func callOf(ctx context.Context) call {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		return *c
	}
	return call{}
}

// withDraw gives a call its own draw, as one context may serve many calls.
func withDraw(ctx context.Context) context.Context {
	if !callOf(ctx).anyReader {
		return ctx
	}
	c := extend(ctx)
	c.draw = rand.Uint64()
	return c
}
