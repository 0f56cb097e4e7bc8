package client

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

const (
	connectTimeout = 10 * time.Second
	// A connection is probed once callers have heard nothing for quietTicks ticks,
	// which is longer than the gap between two heartbeats.
	tick         = 500 * time.Millisecond
	quietTicks   = 3
	probeTimeout = 2500 * time.Millisecond
)

var (
	errConnecting   = unavailable("no answer to a connection attempt")
	errSilent       = unavailable("the coordinator went silent")
	errDisconnected = unavailable("the connection was lost")
)

// link is the life of one connection. A link that fails is dropped for good, so
// that the next one resolves and dials afresh.
//
// It tells a slow coordinator from a dead connection by health checks. gRPC's own
// keepalive would take over ten seconds.
type link struct {
	conn   *grpc.ClientConn
	dialed time.Time
	// diagnose gives the error for what gRPC reports of a failed connection.
	diagnose func(ctx context.Context, report string) error
	// ready is closed once the coordinator has answered.
	ready chan struct{}
	// alive ends, with the cause, when the link is dropped.
	alive context.Context
	drop  context.CancelCauseFunc

	waiting atomic.Int64
	// heard is set by every answer and cleared by every tick.
	heard atomic.Bool
	// owed is set while the last wait has ended unanswered. Without it, callers
	// with short deadlines would never wait long enough to have the link probed.
	owed atomic.Bool
}

func newLink(ctx context.Context, conn *grpc.ClientConn, diagnose func(context.Context, string) error) *link {
	l := &link{conn: conn, diagnose: diagnose, dialed: time.Now(), ready: make(chan struct{})}
	l.alive, l.drop = context.WithCancelCause(ctx)
	return l
}

// run connects, and stands guard until the link is dropped.
func (l *link) run(onReady func()) {
	if l.probe(l.alive, connectTimeout, errConnecting) == nil {
		onReady()
		close(l.ready)
		l.guard()
	}
	_ = l.conn.Close() // only a second Close fails
}

func (l *link) guard() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for quiet := 0; ; {
		select {
		case <-ticker.C:
		case <-l.alive.Done():
			return
		}
		if quiet++; l.heard.Swap(false) || l.waiting.Load() == 0 && !l.owed.Load() {
			quiet = 0
		}
		if quiet >= quietTicks && l.probe(l.alive, probeTimeout, errSilent) != nil {
			return
		}
	}
}

// probe drops the link unless the coordinator answers in time. A refusal, as for
// want of credentials, is an answer too.
func (l *link) probe(ctx context.Context, timeout time.Duration, ifSilent error) error {
	timer := time.AfterFunc(timeout, func() { l.drop(ifSilent) })
	defer timer.Stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.alive, cancel)()

	_, err := healthpb.NewHealthClient(l.conn).Check(ctx, &healthpb.HealthCheckRequest{})
	if l.answered(err) {
		return nil
	}
	if ctx.Err() == nil {
		l.drop(l.diagnose(ctx, status.Convert(err).Message()))
	}
	return l.explain(err)
}

// failed tells whether the link is of no more use.
func (l *link) failed() bool {
	if isClosed(l.ready) && l.conn.GetState() != connectivity.Ready {
		l.drop(errDisconnected)
	}
	return l.alive.Err() != nil
}

// await waits until the link is ready, or has been connecting for headStart.
func (l *link) await(ctx context.Context, headStart time.Duration) error {
	if !isClosed(l.ready) {
		select {
		case <-l.ready:
		case <-l.alive.Done():
		case <-ctx.Done():
			return errConnecting
		case <-time.After(headStart - time.Since(l.dialed)):
			return errConnecting
		}
	}
	return context.Cause(l.alive)
}

// Invoke implements grpc.ClientConnInterface, where the types are fixed.
func (l *link) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	return l.listen(func() error { return l.conn.Invoke(ctx, method, request, reply, options...) })
}

// NewStream implements grpc.ClientConnInterface.
func (l *link) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := l.conn.NewStream(ctx, desc, method, options...)
	if err != nil {
		return nil, l.explain(err)
	}
	return guardedStream{stream, l}, nil
}

// listen has the link guarded while receive waits for the coordinator.
func (l *link) listen(receive func() error) error {
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	err := receive()
	if l.answered(err) {
		return err
	}
	return l.explain(err)
}

// answered records, and tells, whether a wait that ended with err had an answer.
func (l *link) answered(err error) bool {
	unanswered := transient(err)
	l.owed.Store(unanswered)
	if !unanswered {
		l.heard.Store(true)
	}
	return !unanswered
}

// explain replaces gRPC's report of a closed connection with why it was closed.
func (l *link) explain(err error) error {
	if cause := context.Cause(l.alive); cause != nil && ReasonOf(err) == pb.Reason_REASON_UNSPECIFIED {
		return cause
	}
	return err
}

type guardedStream struct {
	grpc.ClientStream
	link *link
}

func (s guardedStream) RecvMsg(message any) error {
	err := s.link.listen(func() error { return s.ClientStream.RecvMsg(message) })
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return publicError(err, err)
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
