package store

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc/codes"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// awaitHeads is the first read. It outlasts an election, a lost connection or one silent
// member, and gives up at once if etcd refuses.
func (s *Store) awaitHeads(ctx context.Context) (heads, error) {
	deadline := time.Now().Add(startTimeout)
	return backoff.Retry(ctx, func() (heads, error) {
		all, err := s.readHeads(ctx, min(callTimeout, time.Until(deadline)))
		refusal, answered := errors.AsType[rpctypes.EtcdError](err)
		if err != nil && (ring.ReasonOf(err) != pb.Reason_REASON_UNAVAILABLE || answered && refusal.Code() != codes.Unavailable) {
			err = backoff.Permanent(err)
		}
		return all, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(startTimeout))
}
