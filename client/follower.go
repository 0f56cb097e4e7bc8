package client

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/pause"
)

const (
	// silenceTimeout is the protocol's limit for a stream without a message.
	silenceTimeout = 4 * time.Second
	maxWatchPause  = 2 * time.Second
	maxRejectPause = 30 * time.Second
	readAhead      = 128
)

var (
	errStale       = unavailable("the coordinator has lost touch with its store")
	errStreamEnded = unavailable("the coordinator ended the stream")
)

// follower keeps a Ring current, by a stream from one coordinator at a time.
type follower struct {
	name    string
	ring    *Ring
	log     *slog.Logger
	turn    *rotation
	created time.Time

	// rejected is set from an update that could not be used until the next good
	// heartbeat. Meanwhile streams begin with a snapshot, ever more seldom.
	rejected     bool
	rejectPauses backoff.ExponentialBackOff
	// logged holds the reasons that the present outage has put in the log.
	logged map[pb.Reason]bool

	// settled is closed when a coordinator has first brought the ring up to date,
	// or has refused. refusal is written only before that.
	settled chan struct{}
	refusal error
}

func newFollower(p *pool, name string, r *Ring, log *slog.Logger) *follower {
	return &follower{
		name: name, ring: r, log: log, turn: p.rotate(maxWatchPause), created: time.Now(),
		rejectPauses: pause.Growing(100*time.Millisecond, 3, maxRejectPause),
		logged:       map[pb.Reason]bool{}, settled: make(chan struct{}),
	}
}

func (f *follower) run(ctx context.Context) {
	for {
		began := time.Now()
		err := f.stream(ctx)
		if ctx.Err() != nil {
			return
		}
		f.report(err, "")
		if f.endsWatch(err) {
			f.settle(err)
		}
		// Only a stream that lasted resets the pauses, so no failure can loop hot.
		if time.Since(began) > maxWatchPause {
			f.turn.restart()
			if !f.rejected {
				f.rejectPauses.Reset()
			}
		}
		wait := f.turn.advance()
		if errors.As(err, new(rejection)) {
			f.rejected, wait = true, f.rejectPauses.NextBackOff()
		}
		if !pause.For(ctx, wait) {
			return
		}
	}
}

// stream follows the coordinator whose turn it is, until there is cause to leave.
func (f *follower) stream(ctx context.Context) error {
	l, err := f.turn.pool.connect(ctx, f.turn.index)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(silenceTimeout, cancel)
	defer silence.Stop()

	request := &pb.WatchRingRequest{Ring: f.name, Snapshot: f.rejected}
	if view := f.ring.Snapshot(); view != nil {
		request.Have = view.ring.Stamp().Proto()
	}
	stream, err := pb.NewCoordinatorServiceClient(l).WatchRing(ctx, request)
	if err == nil {
		err = f.receive(ctx, stream, silence)
	}
	switch {
	case errors.Is(err, io.EOF):
		return errStreamEnded
	case ctx.Err() != nil:
		return errSilent
	}
	return err
}

// receive takes a stream's updates until one fails. It reads ahead, so that deltas
// which come faster than a large ring can be built share one build.
func (f *follower) receive(ctx context.Context, stream pb.CoordinatorService_WatchRingClient, silence *time.Timer) error {
	updates := make(chan *pb.WatchRingResponse, readAhead)
	var ended error
	go func() {
		defer close(updates)
		for ended == nil {
			var update *pb.WatchRingResponse
			if update, ended = stream.Recv(); ended == nil {
				select {
				case updates <- update:
				case <-ctx.Done():
					ended = ctx.Err()
				}
			}
		}
	}()
	in := receiver{name: f.name, ring: f.ring}
	for update := range updates {
		// The time spent building a large ring is not the coordinator's silence.
		silence.Stop()
		err := in.take(update, len(updates) > 0)
		if err == nil && update.GetHeartbeat() != nil {
			err = f.heartbeat(update.GetHeartbeat())
		}
		if err != nil {
			return err
		}
		silence.Reset(silenceTimeout)
	}
	return ended
}

// heartbeat takes the coordinator's word that the ring is at its version.
func (f *follower) heartbeat(beat *pb.Heartbeat) error {
	defer f.settle(nil)
	f.rejected = false
	confirmed := time.Now().Add(-beat.GetAge().AsDuration())
	f.ring.health.update(func(s *Status) {
		if !beat.GetStale() || confirmed.After(s.Confirmed) {
			s.Confirmed = confirmed
		}
		if s.Stale = beat.GetStale(); !s.Stale {
			s.Coordinator, s.Err = f.turn.address(), nil
		}
	})
	switch {
	case !beat.GetStale():
		if len(f.logged) > 0 {
			f.log.Info("the ring is being updated again", "coordinator", f.turn.address(), "version", f.ring.Version())
		}
		clear(f.logged)
		clear(f.turn.failures)
	case len(f.turn.pool.addresses) > 1:
		return errStale
	default:
		f.report(errStale, f.turn.address())
	}
	return nil
}

// report records why updates have stopped, and the coordinator that is kept, if any.
func (f *follower) report(err error, coordinator string) {
	f.turn.note(err)
	all := f.turn.failures.err()
	f.ring.health.update(func(s *Status) {
		// A lost connection casts no doubt on the last confirmation; a refusal does.
		s.Stale, s.Coordinator, s.Err = s.Stale || !retryable(err), coordinator, all
	})
	// A first connection that takes a moment is no outage.
	if errors.Is(err, errConnecting) && time.Since(f.created) < firstContactTimeout {
		return
	}
	if reason := ReasonOf(all); !f.logged[reason] {
		f.logged[reason] = true
		f.log.Warn("the ring is not being updated", "error", all)
	}
}

// endsWatch tells whether Watch should fail with err, if it is still waiting.
func (f *follower) endsWatch(err error) bool {
	reason := ReasonOf(err)
	if f.ring.Snapshot() != nil {
		return reason == pb.Reason_REASON_RING_NOT_FOUND
	}
	if errors.Is(err, ErrTLS) {
		return f.turn.allFailTLS()
	}
	return !retryable(err) && reason != pb.Reason_REASON_CORRUPT
}

func (f *follower) settle(refusal error) {
	if isClosed(f.settled) {
		return
	}
	if refusal != nil {
		f.refusal = publicError(refusal, refusal)
	}
	close(f.settled)
}
