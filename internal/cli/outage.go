package cli

import (
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

const (
	reachAdvice = `start a coordinator with "serve", or name one with --server`
	waitAdvice  = "try again when etcd is back"
	doubtAdvice = `the change may have been committed, so check with "ring show"`
)

// outageAdvice is what follows the error of a call that got no answer.
type outageAdvice struct{ unreachable, timeout, storeLost string }

func (a outageAdvice) add(err error) error {
	// The client tries a moving shard until the timeout, but the coordinator did answer.
	if moving := failureWith(err, pb.Reason_REASON_SHARD_MOVING); moving != nil {
		return fmt.Errorf(`%s, or see "moves list" for the step that it waits for`, status.Convert(moving).Message())
	}
	switch code := status.Code(err); {
	case code != codes.Unavailable && code != codes.DeadlineExceeded, errors.Is(err, client.ErrTLS):
		return addAccessAdvice(err)
	// An earlier try of a change may have got further than the one that was refused.
	case errors.Is(err, client.ErrOverloaded) && a.timeout != doubtAdvice:
		return fmt.Errorf("%w; try again later, or with a longer --timeout", err)
	case storeLost(err):
		return fmt.Errorf("%w; %s", err, a.storeLost)
	case code == codes.DeadlineExceeded:
		return fmt.Errorf("%w; %s", err, a.timeout)
	default:
		return fmt.Errorf("%w; %s", err, a.unreachable)
	}
}

func storeLost(err error) bool { return failureWith(err, pb.Reason_REASON_STORE_LOST) != nil }

// failureWith looks at each coordinator's failure, as the client's summary has its own reason.
func failureWith(err error, reason pb.Reason) error {
	if summary, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range summary.Unwrap() {
			if found := failureWith(part, reason); found != nil {
				return found
			}
		}
	}
	if ring.ReasonOf(err) == reason {
		return err
	}
	return nil
}
