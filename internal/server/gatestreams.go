package server

import (
	"context"
	"sync/atomic"

	middleware "github.com/grpc-ecosystem/go-grpc-middleware/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/ringward/ringward/internal/access"
)

// guardedStream is a stream that lasts only while its credential allows it.
type guardedStream struct {
	*middleware.WrappedServerStream

	rule   rule
	conn   *connection
	header metadata.MD
	// request is the latest message, if the rule goes by the ring that it names.
	request atomic.Pointer[any]
	end     context.CancelCauseFunc
}

// authorizeStream applies the rules to a stream that authenticate has let in, for as long as it lasts.
func (s *Server) authorizeStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	r := rules[info.FullMethod]
	if !s.authority.Enforces() || r.scope == anyone {
		return handler(service, stream)
	}
	header, _ := metadata.FromIncomingContext(stream.Context())
	conn, err := connectionOf(stream.Context(), header)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(stream.Context())
	defer end(nil)
	g := &guardedStream{WrappedServerStream: &middleware.WrappedServerStream{ServerStream: stream, WrappedContext: ctx}, rule: r, conn: conn, header: header, end: end}
	if err := g.check(access.CallerOf(ctx)); err != nil {
		return err
	}
	s.guarded.Store(g, nil)
	defer s.guarded.Delete(g)
	err = handler(service, g)
	if err != nil && ctx.Err() != nil && stream.Context().Err() == nil {
		return context.Cause(ctx)
	}
	return err
}

func (g *guardedStream) check(caller *access.Caller) error {
	if request := g.request.Load(); request != nil {
		return g.rule.check(caller, *request)
	}
	if g.rule.scope == namedRing {
		return nil // RecvMsg has yet to learn which
	}
	return g.rule.check(caller, nil)
}

func (g *guardedStream) RecvMsg(request any) error {
	if err := g.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	if g.rule.scope == namedRing {
		g.request.Store(&request)
		if err := g.check(access.CallerOf(g.Context())); err != nil {
			return err
		}
	}
	return withContextCode(context.Cause(g.Context()))
}

// SendMsg keeps even a handler that ignores its context from sending any more.
func (g *guardedStream) SendMsg(message any) error {
	if g.Context().Err() != nil {
		return withContextCode(context.Cause(g.Context()))
	}
	return g.ServerStream.SendMsg(message)
}

// reviewStreams ends the streams that would not be let in now.
func (s *Server) reviewStreams() {
	for key := range s.guarded.Range {
		g, _ := key.(*guardedStream)
		caller, err := s.identify(g.conn, g.header)
		if err == nil {
			err = g.check(caller)
		}
		if err != nil {
			g.end(err)
		}
	}
}
