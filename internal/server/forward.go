package server

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// forwardTimeout bounds a call to a leader that has gone silent.
const forwardTimeout = 4 * time.Second

// leaderCall is an RPC that only the leader can answer.
type leaderCall[Request, Response any] struct {
	// purpose completes "the leader did not".
	purpose string
	send    func(pb.CoordinatorServiceClient, context.Context, Request, ...grpc.CallOption) (*Response, error)
}

// answer passes the request on to the leader, once at most, or else answers it here.
// forwarded points at the request's field.
func (c leaderCall[Request, Response]) answer(ctx context.Context, s *Server, request Request, forwarded *bool, here func() (*Response, error)) (*Response, error) {
	listed := s.control.Coordinators()
	if len(listed) == 0 || listed[0].GetSelf() || *forwarded {
		response, err := here()
		return response, withContextCode(err)
	}
	ctx, cancel := context.WithTimeout(ctx, forwardTimeout)
	defer cancel()
	leader, err := s.peers.dial(listed[0], listed)
	var response *Response
	if err == nil {
		*forwarded = true
		response, err = c.send(leader, ctx, request)
	}
	if reason := ring.ReasonOf(err); err != nil && (reason == pb.Reason_REASON_UNSPECIFIED || reason == pb.Reason_REASON_UNAVAILABLE) {
		return nil, ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "the leader at %q did not %s: %s; if this lasts, check its --advertise",
			listed[0].GetAddress(), c.purpose, status.Convert(err).Message())
	}
	return response, err
}
