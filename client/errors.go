package client

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/bounded"
	"github.com/ringward/ringward/internal/ring"
)

// Test for these with [errors.Is]. They match the errors of lookups, of
// [Status], and of every call, those through [Client.API] included.
var (
	// ErrEmptyRing is a lookup on a ring with no nodes.
	ErrEmptyRing = errors.New("the ring is empty")
	// ErrKeyTooLong is a local lookup of a key over 64 KiB.
	ErrKeyTooLong = errors.New("the key is too long")
	// ErrNodeDown is a lookup of a key that no node is up for.
	ErrNodeDown = errors.New("the key's node is down")
	// ErrShardMoving is a lookup, with handoff, of a key whose primary is changing. A
	// later version answers it.
	ErrShardMoving = errors.New("the key's shard is moving")
	// ErrTooFewNodes is a [View.SplitKey] over more nodes than its sub-keys reach.
	ErrTooFewNodes = errors.New("too few nodes")
	// ErrHandoff is the use of [BoundedLoads] on a ring with handoff.
	ErrHandoff = bounded.ErrHandoff
	// ErrRingNotFound is a ring that was never created, or was deleted.
	ErrRingNotFound = errors.New("the ring does not exist")
	// ErrNodeNotFound is a change to a node that the ring does not have.
	ErrNodeNotFound = errors.New("the node does not exist")
	// ErrAlreadyExists is a ring or node that is there, and differs from the request.
	ErrAlreadyExists = errors.New("the ring or node already exists")
	// ErrVersionMismatch is a ring that is not at the version asked for.
	ErrVersionMismatch = errors.New("the ring is at another version")
	// ErrNeedsForce is a drastic change without [Force].
	ErrNeedsForce = errors.New("the change needs force")
	// ErrUnavailable means that no coordinator could answer. A change that fails
	// with it may still have been made.
	ErrUnavailable = errors.New("no coordinator is available")
	// ErrOverloaded is a coordinator that had too much work, and did nothing. The client
	// tries again, so a call fails with it only when its time is up.
	ErrOverloaded = errors.New("the coordinator is overloaded")
	// ErrUnauthenticated is a credential that is missing, unknown or revoked, or a token
	// that would have gone in clear.
	ErrUnauthenticated = errors.New("the caller is not authenticated")
	// ErrForbidden is a call that the credential's roles do not allow.
	ErrForbidden = errors.New("the caller's roles do not allow this")
	// ErrTLS is TLS at only one end, or a certificate that the other end refuses.
	ErrTLS = errors.New("the TLS settings do not match the coordinator's")
	// ErrWrongStore is a store that was wiped, or is not the one the ring came from.
	ErrWrongStore = errors.New("the coordinator has another store")
	// ErrUnsupported is a scheme or feature from a newer release.
	ErrUnsupported = errors.New("a newer release is needed")
	// ErrClosed is the use of a closed [Client] or [Ring].
	ErrClosed = errors.New("the client or ring is closed")
)

var (
	reasonErrors = map[pb.Reason]error{
		pb.Reason_REASON_RING_EMPTY:       ErrEmptyRing,
		pb.Reason_REASON_NODE_DOWN:        ErrNodeDown,
		pb.Reason_REASON_SHARD_MOVING:     ErrShardMoving,
		pb.Reason_REASON_RING_NOT_FOUND:   ErrRingNotFound,
		pb.Reason_REASON_NODE_NOT_FOUND:   ErrNodeNotFound,
		pb.Reason_REASON_ALREADY_EXISTS:   ErrAlreadyExists,
		pb.Reason_REASON_VERSION_MISMATCH: ErrVersionMismatch,
		pb.Reason_REASON_NEEDS_FORCE:      ErrNeedsForce,
		pb.Reason_REASON_UNAVAILABLE:      ErrUnavailable,
		pb.Reason_REASON_WRONG_STORE:      ErrWrongStore,
		pb.Reason_REASON_UNSUPPORTED:      ErrUnsupported,
		pb.Reason_REASON_OVERLOADED:       ErrOverloaded,
		pb.Reason_REASON_UNAUTHENTICATED:  ErrUnauthenticated,
		pb.Reason_REASON_FORBIDDEN:        ErrForbidden,
	}
	codeErrors = map[codes.Code]error{
		codes.Unavailable:      ErrUnavailable,
		codes.Canceled:         context.Canceled,
		codes.DeadlineExceeded: context.DeadlineExceeded,
	}
)

// ReasonOf tells why a call failed, in more detail than its gRPC code. It gives
// REASON_UNSPECIFIED for nil and for errors that are not Ringward's.
func ReasonOf(err error) pb.Reason { return ring.ReasonOf(err) }

// statusError is the form of this package's errors: it reads as its bare message,
// and answers both errors.Is and the functions of gRPC's status package.
type statusError struct {
	status *status.Status
	causes []error
}

func publicError(err error, causes ...error) error {
	return &statusError{status.Convert(err), causes}
}

func (e *statusError) Error() string              { return e.status.Message() }
func (e *statusError) GRPCStatus() *status.Status { return e.status }
func (e *statusError) Unwrap() []error            { return e.causes }

func (e *statusError) Is(target error) bool {
	return target == reasonErrors[ReasonOf(e)] || target == codeErrors[e.status.Code()]
}

// unavailable is an error that another coordinator, or another try, may not give.
func unavailable(message string) error {
	return ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "%s", message)
}

// transient tells whether err says more about a connection than about the request.
func transient(err error) bool { return codeErrors[status.Code(err)] != nil }

func overloaded(err error) bool { return ReasonOf(err) == pb.Reason_REASON_OVERLOADED }

// retryable tells that the same request may succeed later, or elsewhere, with nobody's help.
func retryable(err error) bool { return transient(err) || overloaded(err) }
