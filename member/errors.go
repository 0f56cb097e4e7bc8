package member

import (
	"context"
	"errors"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

// Test for these with [errors.Is], which also matches those of package client.
var (
	// ErrIDInUse is an id whose lease another process holds.
	ErrIDInUse = errors.New("another process has the id")
	// ErrRemoved is a member whose node an operator removed.
	ErrRemoved = errors.New("an operator removed the member")
	// ErrLeft is a member after [Member.Leave] or [Member.Stop].
	ErrLeft = errors.New("the member has left or stopped")
	// ErrNoRanges is a scheme that does not place keys by range, such as "rendezvous".
	ErrNoRanges = errors.New("the ring's scheme has no ranges; look up each key instead")
	// ErrNoHandoff is a use of the guard on a ring without handoff, or without [WithHandler].
	ErrNoHandoff = errors.New("the guard needs a ring with handoff, and a member with a handler")
	// ErrLeaseLost is a [Call] that outlasted the lease. As a gRPC error it has
	// REASON_OUTCOME_UNKNOWN, which nothing retries.
	ErrLeaseLost = ring.Errorf(pb.Reason_REASON_OUTCOME_UNKNOWN, "the node lost its lease during the call, which may or may not have taken effect")
)

var reasonErrors = map[pb.Reason]error{
	pb.Reason_REASON_ID_IN_USE: ErrIDInUse,
	pb.Reason_REASON_REMOVED:   ErrRemoved,
}

// refusal has a coordinator's error match this package's too.
type refusal struct{ error }

func (r refusal) Unwrap() error        { return r.error }
func (r refusal) Is(target error) bool { return target == reasonErrors[client.ReasonOf(r.error)] }

// unanswered tells that a call may or may not have taken effect.
func unanswered(err error) bool {
	return errors.Is(err, client.ErrUnavailable) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) ||
		client.ReasonOf(err) == pb.Reason_REASON_OUTCOME_UNKNOWN
}

func leaseEnded(err error) bool { return client.ReasonOf(err) == pb.Reason_REASON_LEASE_ENDED }

func denied(err error) bool {
	return errors.Is(err, client.ErrUnauthenticated) || errors.Is(err, client.ErrForbidden)
}

// passing tells that an error is likely to go away without anybody's help.
func passing(err error) bool {
	return unanswered(err) || leaseEnded(err) || errors.Is(err, ErrIDInUse)
}

// curable tells that an error does not end the member: an operator may yet restore
// the store or a credential, or make room in the ring.
func curable(err error) bool {
	return !errors.Is(err, ErrRemoved) && !errors.Is(err, client.ErrClosed)
}
