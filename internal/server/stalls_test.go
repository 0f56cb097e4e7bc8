package server

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"
)

// silentStream is a sender that sends nothing until its call ends.
type silentStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s silentStream) Context() context.Context { return s.ctx }

func (s silentStream) RecvMsg(any) error {
	<-s.ctx.Done()
	return s.ctx.Err()
}

func TestASilentSenderIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := endStalls(nil, silentStream{ctx: t.Context()}, nil, func(_ any, stream grpc.ServerStream) error { return stream.RecvMsg(nil) })
		assert.ErrorIs(t, err, errSlowSender)
	})
}
