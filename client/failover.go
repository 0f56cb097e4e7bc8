package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/pause"
)

const (
	defaultCallTimeout = 30 * time.Second
	// firstContactTimeout bounds a call while the client has never had a connection.
	firstContactTimeout = 1800 * time.Millisecond
	maxCallPause        = time.Second
)

var errNoReply = unavailable("no reply yet")

// failover is a grpc.ClientConnInterface over all the coordinators.
type failover struct{ pool *pool }

func (f failover) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if change, ok := request.(changeRequest); ok {
		var err error
		if request, err = withRequestID(change); err != nil {
			return err
		}
	}
	index, err := f.retry(ctx, func(ctx context.Context, l *link) error {
		return l.Invoke(ctx, method, request, reply, options...)
	})
	// A stale answer is better than none, but the next call may find a fresh one.
	if read, ok := reply.(interface{ GetStale() bool }); ok && err == nil && read.GetStale() {
		f.pool.passOver(index)
	}
	return err
}

// retry runs call until a coordinator accepts or refuses it, and gives that one's index.
func (f failover) retry(ctx context.Context, call func(context.Context, *link) error) (int, error) {
	ctx, cancel := f.bound(ctx)
	defer cancel()
	// moving is the latest answer if that was that the key's shard is moving, which is no outage.
	var moving error
	for turn := f.pool.rotate(maxCallPause); ; {
		l, err := f.pool.connect(ctx, turn.index)
		if err == nil {
			err = call(ctx, l)
		}
		// The coordinator's timer for the deadline may have fired before ctx's.
		if deadline, _ := ctx.Deadline(); err != nil && time.Until(deadline) <= 0 {
			<-ctx.Done()
		}
		switch {
		case err == nil:
			f.pool.preferred.Store(int64(turn.index))
			return turn.index, nil
		case f.pool.open.Err() != nil:
			return 0, ErrClosed
		case !retryable(err) && !errors.Is(err, ErrTLS):
			if reason := ReasonOf(err); reason == pb.Reason_REASON_WRONG_STORE || reason == pb.Reason_REASON_UNAUTHENTICATED {
				f.pool.passOver(turn.index) // the next may have the right store, or a later access file
			}
			return 0, publicError(err)
		case ctx.Err() == nil:
			if moving = nil; ReasonOf(err) == pb.Reason_REASON_SHARD_MOVING {
				moving = publicError(err)
			}
			turn.note(err)
		case turn.failures[turn.address()] != nil:
			// The end of ctx must not hide the cause that an earlier try found.
		case l == nil:
			turn.note(err)
		default:
			turn.note(errNoReply)
		}
		// A call with a short deadline has no time for a second try, but the next call has.
		if !errors.Is(ctx.Err(), context.Canceled) {
			f.pool.passOver(turn.index)
		}
		if turn.storeLost() || turn.allFailTLS() {
			return 0, turn.failures.err()
		}
		if !pause.For(ctx, turn.advance()) {
			return 0, cmp.Or(moving, gaveUp(ctx, turn.failures.err()))
		}
	}
}

// bound adds the client's own time limits, which end ctx with ErrUnavailable.
// The result always has a deadline.
func (f failover) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); !ok {
		ctx, stopTimeout := context.WithTimeoutCause(ctx, defaultCallTimeout, ErrUnavailable)
		ctx, cancel := f.bound(ctx)
		return ctx, func() { cancel(); stopTimeout() }
	}
	if f.pool.connected.Load() {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(firstContactTimeout, func() {
		if !f.pool.connected.Load() {
			cancel(ErrUnavailable)
		}
	})
	return ctx, func() { timer.Stop(); cancel(nil) }
}

// changeRequest is what every changing call's request has.
type changeRequest interface {
	proto.Message
	GetOptions() *pb.ChangeOptions
}

// withRequestID copies a request that lacks an id: the caller may send it again,
// as another change.
func withRequestID(request changeRequest) (proto.Message, error) {
	if request.GetOptions().GetRequestId() != "" {
		return request, nil
	}
	id, err := uuid.NewV7()
	if err != nil {
		return nil, fmt.Errorf("make a request id: %w", err)
	}
	// Unlike proto.Clone, this also takes a nil request.
	clone := request.ProtoReflect().New()
	proto.Merge(clone.Interface(), request)
	options := clone.Mutable(clone.Descriptor().Fields().ByName("options")).Message()
	proto.Merge(options.Interface(), &pb.ChangeOptions{RequestId: id.String()})
	return clone.Interface(), nil
}
