package watch

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// publisher grows the default ring by a node a version.
type publisher struct {
	Hub
	t        *testing.T
	versions []*ring.Ring
}

func (p *publisher) publish(count int) {
	for range count {
		var last *ring.Ring
		if len(p.versions) > 0 {
			last = p.versions[len(p.versions)-1]
		}
		draft := ring.NewDraft("default", last)
		require.NoError(p.t, draft.Apply(&pb.ApplyRingRequest{
			Settings: &pb.Settings{Shards: new(uint32(16))}, Nodes: []*pb.Node{{Id: fmt.Sprint(len(p.versions))}},
		}))
		r := draft.Build(ring.Stamp{StoreID: "store", Epoch: 1, Version: uint64(len(p.versions) + 1)})
		var deltas []*pb.Delta
		if last != nil {
			deltas = append(deltas, r.DeltaFrom(last))
		}
		p.versions = append(p.versions, r)
		p.Publish("default", r, deltas)
	}
}

func (p *publisher) beatAll() {
	for i := range p.pulses {
		p.pulses[i].beat()
	}
}

// stream is a reader whose sends block until they are taken.
type stream struct {
	frames chan Frame
	ended  chan error
}

func (p *publisher) open(reader Reader) *stream {
	ctx, s := p.t.Context(), &stream{frames: make(chan Frame), ended: make(chan error, 1)}
	reader.Ring, reader.Heartbeat = "default", func() Frame { return HeartbeatFrame(0, false) }
	reader.Send = func(frame Frame) error {
		select {
		case s.frames <- frame:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	go func() { s.ended <- p.Stream(ctx, reader) }()
	return s
}

// drain describes all that the stream has to send now.
func (s *stream) drain(t *testing.T) (messages []string) {
	for {
		synctest.Wait()
		select {
		case frame := <-s.frames:
			response := &pb.WatchRingResponse{}
			require.NoError(t, proto.Unmarshal(frame, response))
			switch part := response.GetSnapshot(); {
			case part.GetLast():
				messages = append(messages, fmt.Sprint("snapshot ", part.GetPart().GetStamp().GetVersion()))
			case response.GetDelta() != nil:
				messages = append(messages, fmt.Sprint("delta ", response.GetDelta().GetStamp().GetVersion()))
			default:
				messages = append(messages, "heartbeat")
			}
		default:
			return messages
		}
	}
}

func TestAStreamStartsWithWhatItsReaderLacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &publisher{t: t}
		p.publish(4)
		second := p.versions[1].Stamp()
		forked := second
		forked.Digest = "other"
		assert.Equal(t, []string{"snapshot 4", "heartbeat"}, p.open(Reader{}).drain(t))
		assert.Equal(t, []string{"heartbeat"}, p.open(Reader{Have: p.versions[3].Stamp()}).drain(t))
		assert.Equal(t, []string{"delta 3", "delta 4", "heartbeat"}, p.open(Reader{Have: second}).drain(t))
		assert.Equal(t, []string{"snapshot 4", "heartbeat"}, p.open(Reader{Have: second, Snapshot: true}).drain(t))
		assert.Equal(t, []string{"snapshot 4", "heartbeat"}, p.open(Reader{Have: forked}).drain(t))
		assert.Equal(t, pb.Reason_REASON_WRONG_STORE, ring.ReasonOf(<-p.open(Reader{Have: ring.Stamp{StoreID: "other"}}).ended))
	})
}

func TestAStalledReaderSkipsAheadAndDelaysNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &publisher{t: t}
		p.publish(1)
		stalled, prompt := p.open(Reader{}), p.open(Reader{})
		stalled.drain(t)
		prompt.drain(t)
		const last = maxRecentDeltas + 10
		for version := 2; version <= last; version++ {
			p.publish(1)
			require.Equal(t, []string{fmt.Sprint("delta ", version)}, prompt.drain(t))
		}
		assert.Len(t, p.feed("default").latest.Load().steps, maxRecentDeltas)
		assert.Equal(t, []string{"delta 2", fmt.Sprint("snapshot ", last)}, stalled.drain(t))
	})
}

func TestStreamsShareFramesHearBeatsAndEndWithTheRing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &publisher{t: t}
		p.publish(1)
		a, b := p.open(Reader{}), p.open(Reader{})
		assert.Same(t, &(<-a.frames)[0], &(<-b.frames)[0])
		a.drain(t)
		b.drain(t)
		p.publish(1)
		assert.Same(t, &(<-a.frames)[0], &(<-b.frames)[0])
		p.beatAll()
		assert.Equal(t, []string{"heartbeat"}, a.drain(t))
		p.Publish("default", nil, nil)
		assert.ErrorContains(t, <-a.ended, "deleted")
	})
}

func TestHeartbeatsComeEachSecondAndAConnectionAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &publisher{t: t}
		p.publish(1)
		const connections, seconds = 100, 3
		var streams []*stream
		for i := range 2 * connections {
			streams = append(streams, p.open(Reader{Connection: fmt.Sprint("127.0.0.1:", 40000+i/2)}))
			streams[i].drain(t)
		}
		go p.BeatUntil(t.Context())
		heard := make([][]int, len(streams))
		for tick := range seconds * phases {
			time.Sleep(heartbeatInterval / phases)
			atOnce := 0
			for i, s := range streams {
				for range s.drain(t) {
					heard[i], atOnce = append(heard[i], tick), atOnce+1
				}
			}
			assert.Less(t, atOnce, len(streams)/5)
		}
		for i, ticks := range heard {
			require.NotEmpty(t, ticks)
			assert.Equal(t, []int{ticks[0], ticks[0] + phases, ticks[0] + 2*phases}, ticks)
			assert.Equal(t, heard[i^1], ticks, "the streams of a connection beat together")
		}
	})
}
