package server

import (
	"context"
	"time"

	"google.golang.org/grpc"
)

// receiveInTime gives up on a read after receiveTimeout, or once ctx ends. gRPC ends a read only
// with its call, so the caller must then return, and leave alone what read writes to.
func receiveInTime(ctx context.Context, read func() error) error {
	done := make(chan error, 1)
	go func() { done <- read() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return withContextCode(ctx.Err())
	case <-time.After(receiveTimeout):
		return errSlowSender
	}
}

// endStalls keeps a sender that has stopped from holding what its call holds. It goes after
// authorizeStream, whose context ends with the credential.
func endStalls(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return handler(service, impatientStream{stream})
}

type impatientStream struct{ grpc.ServerStream }

func (s impatientStream) RecvMsg(request any) error {
	return receiveInTime(s.Context(), func() error { return s.ServerStream.RecvMsg(request) })
}
