package main

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// beforeAnyChange is the version that a rawWatcher reports until its first delta.
const beforeAnyChange = 0

// rawWatcher follows a ring without keeping it, and resumes when its stream breaks.
type rawWatcher struct {
	api  pb.CoordinatorServiceClient
	ring string
	// have is the last delta's stamp.
	have   *pb.Stamp
	stream grpc.ServerStreamingClient[pb.WatchRingResponse]
	// current is set by a stream's first heartbeat.
	current bool
}

// resumingFeed has streams that open side by side, and each arrive once they are current.
func (l *lab) resumingFeed(ctx context.Context, name string) feed {
	return feed{
		name:   ringward,
		change: func(s step) (uint64, error) { return l.changeRing(ctx, name, s) },
		subscribe: func(ctx context.Context, connection *grpc.ClientConn) (func() (uint64, error), error) {
			w := &rawWatcher{api: pb.NewCoordinatorServiceClient(connection), ring: name}
			return func() (uint64, error) { return w.next(ctx) }, nil
		},
	}
}

// gatherCurrent opens so many streams on each connection, and returns once all have the ring.
func (l *lab) gatherCurrent(ctx context.Context, name string, connections []*grpc.ClientConn, each int) (audience, error) {
	a, err := gather(ctx, l.resumingFeed(ctx, name), connections, each)
	if err == nil {
		_, err = a.await(ctx, time.Now(), beforeAnyChange)
	}
	return a, err
}

// next waits for a delta or a new stream's first heartbeat, and gives the version reached.
func (w *rawWatcher) next(ctx context.Context) (uint64, error) {
	for {
		message, err := w.receive(ctx)
		switch {
		case status.Code(err) == codes.Unavailable:
			w.stream, w.current = nil, false
		case err != nil:
			return 0, err
		case message.GetDelta() != nil:
			w.have = message.GetDelta().GetStamp()
			return w.have.GetVersion(), nil
		case message.GetHeartbeat() == nil && w.have != nil:
			return 0, errors.New("a stream that was up to date got a snapshot")
		case message.GetHeartbeat() != nil && !w.current:
			w.current = true
			return w.have.GetVersion(), nil
		}
	}
}

func (w *rawWatcher) receive(ctx context.Context) (_ *pb.WatchRingResponse, err error) {
	if w.stream == nil {
		codec := grpc.ForceCodecV2(skimmer{encoding.GetCodecV2(protocodec.Name)})
		if w.stream, err = w.api.WatchRing(ctx, &pb.WatchRingRequest{Ring: w.ring, Have: w.have}, grpc.WaitForReady(true), codec); err != nil {
			return nil, err
		}
	}
	return w.stream.Recv()
}

// skimmer takes in a snapshot and leaves its message empty. Decoding thousands would take
// the cores from the coordinator.
type skimmer struct{ encoding.CodecV2 }

func (s skimmer) Unmarshal(data mem.BufferSlice, message any) error {
	const snapshotField = 1
	var tag [1]byte
	data.CopyTo(tag[:])
	if field, _, _ := protowire.ConsumeTag(tag[:]); field == snapshotField {
		return nil
	}
	return s.CodecV2.Unmarshal(data, message)
}
