package member

import (
	"context"
	"errors"
	"fmt"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/pause"
	"github.com/ringward/ringward/internal/ring"
)

// A new leader adds 2 s to every lease. The longest renewal and the longest pause,
// which jitter takes to under two thirds of that, fit in it together.
const (
	maxRenewalTimeout = time.Second
	firstPause        = 20 * time.Millisecond
)

// timeouts bound the tries of one call. Each try that runs out doubles the next one's time.
type timeouts struct{ first, longest time.Duration }

// renewalTimeouts leave time for two silent coordinators and a third that answers:
// after a timeout, the client starts with the next.
func (c config) renewalTimeouts() timeouts {
	// A lease that is too short must still reach a coordinator, to be refused.
	timeout := min(max(c.lease, ring.MinLease)/4, maxRenewalTimeout)
	return timeouts{timeout, timeout}
}

// commitTimeouts grow because a coordinator drops a change that nobody waits for,
// so a busy ring would never get to it.
func (c config) commitTimeouts() timeouts {
	return timeouts{2 * c.renewalTimeouts().first, 30 * time.Second}
}

// retry runs call until it succeeds, ctx ends, or it fails in a way that waitOut
// does not accept. An error that is not curable ends the member.
func (m *Member) retry(ctx context.Context, limits timeouts, waitOut func(error) bool, call func(context.Context) error) error {
	pauses := pause.Growing(firstPause, 2, 0) // the longest depends on the error
	var cause error
	logged := map[pb.Reason]bool{}
	for timeout := limits.first; ; {
		try, cancel := context.WithTimeout(ctx, timeout)
		err := call(try)
		if try.Err() != nil {
			timeout = min(2*timeout, limits.longest)
		}
		cancel()
		if err == nil {
			if len(logged) > 0 {
				m.log.Info("a coordinator answers again")
			}
			return nil
		}
		err = refusal{err}
		if !curable(err) {
			m.log.Error("no longer a member", "error", err)
			m.end(err)
		}
		if !waitOut(err) {
			return err
		}
		// A try that ctx cut short says less than the one before it.
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if reason := client.ReasonOf(err); !logged[reason] && ctx.Err() == nil {
			logged[reason] = true
			m.log.Warn("waiting to try again", "error", err)
		}
		// A denial lasts until somebody acts, so it is no reason to call more often than usual.
		if pauses.MaxInterval = m.renewalTimeouts().first * 2 / 5; denied(err) {
			pauses.MaxInterval = m.lease / renewalsPerLease
		}
		if !pause.For(ctx, pauses.NextBackOff()) {
			if errors.Is(cause, ctx.Err()) {
				return cause
			}
			return fmt.Errorf("%w: %w", ctx.Err(), cause)
		}
	}
}
