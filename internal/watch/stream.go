package watch

import (
	"context"
	"time"

	"github.com/zeebo/xxh3"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// Reader is one stream's end of a feed.
type Reader struct {
	Ring string
	// Have is the version that the reader holds, or zero.
	Have ring.Stamp
	// Snapshot starts with a snapshot even where deltas would do.
	Snapshot bool
	// Connection is shared by readers whose heartbeats can go in one write.
	Connection string

	Send      func(Frame) error
	Heartbeat func() Frame
	// CaughtUp, if set, hears after each update but the first how long the stream was behind.
	CaughtUp func(behind time.Duration)
}

// Stream sends a ring's versions until ctx ends, a send fails or the ring is gone.
func (h *Hub) Stream(ctx context.Context, reader Reader) error {
	f := h.feed(reader.Ring)
	if f == nil {
		return ring.NotFound(reader.Ring)
	}
	f.streams.Add(1)
	defer f.streams.Add(-1)
	pulse := &h.pulses[xxh3.HashString(reader.Connection)%phases]
	var beat <-chan struct{}
	beatDue := false
	var outdated *time.Time
	for first := true; ; first = false {
		// Only the frames outlive this call: a blocked send must not pin a ring.
		current, behindSince := f.latest.Load(), outdated
		outdated = current.outdated
		frames, next, err := current.framesFor(&reader)
		if err != nil {
			return err
		}
		for _, frame := range frames {
			if err := reader.Send(frame); err != nil {
				return err
			}
		}
		if !first && len(frames) > 0 && reader.CaughtUp != nil {
			reader.CaughtUp(time.Since(*behindSince))
		}
		// A heartbeat vouches for the version sent, so none goes to a reader that
		// is already behind again, unless it has yet to hear its first.
		if latest := f.latest.Load(); first || beatDue && latest.ring != nil && latest.ring.Stamp() == reader.Have {
			beat, beatDue = pulse.next(), false
			if err := reader.Send(reader.Heartbeat()); err != nil {
				return err
			}
		}
		select {
		case <-next:
		case <-beat:
			beat, beatDue = nil, true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// framesFor gives what takes the reader to this edition, and advances it.
func (e *edition) framesFor(reader *Reader) (frames []Frame, superseded <-chan struct{}, err error) {
	if e.ring == nil {
		return nil, nil, ring.Errorf(pb.Reason_REASON_RING_NOT_FOUND, "ring %q was deleted", reader.Ring)
	}
	have, stamp := reader.Have, e.ring.Stamp()
	if err := have.CheckStore(stamp.StoreID); err != nil {
		return nil, nil, err
	}
	switch {
	case reader.Snapshot:
		frames = e.snapshot()
	case have != stamp:
		if frames = e.deltasFrom(have); frames == nil {
			frames = e.snapshot()
		}
	}
	reader.Have, reader.Snapshot = stamp, false
	return frames, e.superseded, nil
}

// deltasFrom gives nil unless have is one of the recent versions.
func (e *edition) deltasFrom(have ring.Stamp) []Frame {
	behind := e.ring.Stamp().Version - have.Version
	if behind == 0 || behind > uint64(len(e.steps)) {
		return nil
	}
	steps := e.steps[len(e.steps)-int(behind):]
	if steps[0].from != have {
		return nil
	}
	frames := make([]Frame, len(steps))
	for i, step := range steps {
		frames[i] = step.frame
	}
	return frames
}
