package server

import (
	"context"
	"time"
)

// linger gives a context that ends ShutdownDelay after ctx. Meanwhile the coordinator
// works as ever but reports that it is not ready, so that a load balancer turns away first.
func (s *Server) linger(ctx context.Context, notServing func()) (context.Context, context.CancelFunc) {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer stop()
		select {
		case <-ctx.Done():
		case <-serving.Done():
			return
		}
		s.leaving.Store(true)
		notServing()
		select {
		case <-time.After(s.ShutdownDelay):
		case <-serving.Done():
		}
	}()
	return serving, stop
}
