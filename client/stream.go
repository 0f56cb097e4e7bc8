package client

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"

	"google.golang.org/grpc"

	"github.com/ringward/ringward/internal/pause"
)

func (f failover) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	s := &patientStream{failover: f, ctx: ctx}
	s.open = func(opening context.Context, l *link) error {
		// Opening a stream waits for no reply, so it would succeed on a dead connection.
		if err := l.probe(opening, probeTimeout, errSilent); err != nil {
			return err
		}
		stream, err := l.NewStream(ctx, desc, method, options...)
		if err == nil {
			s.ClientStream = stream
		}
		return err
	}
	var err error
	if s.index, err = f.retry(ctx, s.open); err != nil {
		return nil, err
	}
	if desc.ClientStreams {
		return s.ClientStream, nil
	}
	return s, nil
}

// patientStream is a stream with one request, which it sends again if the first
// answer is that the coordinator is overloaded.
type patientStream struct {
	grpc.ClientStream
	failover failover
	ctx      context.Context
	open     func(context.Context, *link) error
	index    int
	// request is nil once an answer has come.
	request any
}

func (s *patientStream) SendMsg(request any) error {
	s.request = request
	return s.ClientStream.SendMsg(request)
}

func (s *patientStream) RecvMsg(reply any) error {
	request, answer := s.request, s.ClientStream.RecvMsg(reply)
	if s.request = nil; request == nil || !overloaded(answer) {
		return answer
	}
	s.failover.pool.passOver(s.index)
	if !pause.For(s.ctx, rand.N(firstPause)) {
		return gaveUp(s.ctx, answer)
	}
	_, err := s.failover.retry(s.ctx, func(opening context.Context, l *link) error {
		if err := s.open(opening, l); err != nil {
			return err
		}
		_, _ = s.ClientStream.SendMsg(request), s.CloseSend() // RecvMsg gives their errors
		if answer = s.ClientStream.RecvMsg(reply); errors.Is(answer, io.EOF) {
			return nil
		}
		return answer
	})
	if err != nil {
		return err
	}
	return answer
}
