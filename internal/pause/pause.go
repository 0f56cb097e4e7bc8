// Package pause waits between the tries of something.
package pause

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// For waits, and tells whether ctx outlasted the wait.
func For(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Growing gives lengths that rise by a factor, each off by up to half at random.
func Growing(first time.Duration, factor float64, longest time.Duration) backoff.ExponentialBackOff {
	return backoff.ExponentialBackOff{
		InitialInterval: first, Multiplier: factor, MaxInterval: longest, RandomizationFactor: backoff.DefaultRandomizationFactor,
	}
}
