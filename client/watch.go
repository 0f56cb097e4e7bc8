package client

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ringward/ringward/internal/ring"
)

// liveStartTimeout is how long Watch holds out for a coordinator when it has a
// cache file to start from.
const liveStartTimeout = time.Second

// WatchOption configures a [Ring].
type WatchOption func(*watchConfig)

type watchConfig struct{ cachePath string }

// WithCacheFile keeps a copy of the ring in a file, so that a service can start
// while no coordinator is reachable. Watch then waits a second at most before it
// starts from the file, and the ring is stale until a coordinator confirms it.
//
// Give each ring its own file. One that is damaged, or holds another ring, is
// ignored and replaced; one that is no cache file at all is never written to.
func WithCacheFile(path string) WatchOption {
	return func(c *watchConfig) { c.cachePath = path }
}

// Watch returns once it has a ring, which then stays current until [Ring.Close]
// or [Client.Close]. ctx bounds only the wait.
//
// Watch waits out coordinators that are unavailable or overloaded. It fails at once if
// one refuses, as with [ErrRingNotFound]. A ring without nodes is no error.
func (c *Client) Watch(ctx context.Context, name string, options ...WatchOption) (*Ring, error) {
	var settings watchConfig
	for _, option := range options {
		option(&settings)
	}
	name = cmp.Or(name, ring.DefaultName)
	if err := ring.CheckName(name); err != nil {
		return nil, publicError(err)
	}
	r, log := &Ring{health: health{status: Status{Stale: true}}}, c.log.With("ring", name)
	var cache *cache
	var fallBack <-chan time.Time
	if settings.cachePath != "" {
		if cache = openCache(settings.cachePath, name, r, log); r.Snapshot() != nil {
			fallBack = time.After(liveStartTimeout)
		}
	}
	f := newFollower(c.pool, name, r, log)
	if err := c.start(r, f, cache); err != nil {
		return nil, err
	}

	var err error
	select {
	case <-f.settled:
		err = f.refusal
	case <-fallBack:
	case <-r.open.Done():
		err = ErrClosed
	case <-ctx.Done():
		if fallBack == nil || errors.Is(ctx.Err(), context.Canceled) {
			err = gaveUp(ctx, cmp.Or(r.Status().Err, c.pool.unanswered()))
		}
	}
	if err != nil {
		_ = r.Close() // the cache file's trouble is logged, and matters less
		return nil, err
	}
	return r, nil
}

// start runs a ring's goroutines until it or the client is closed. cache may be nil.
func (c *Client) start(r *Ring, f *follower, cache *cache) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rings == nil {
		return ErrClosed
	}
	c.rings[r] = struct{}{}

	var running sync.WaitGroup
	open, cancel := context.WithCancel(context.Background())
	r.open, r.close = open, sync.OnceValue(func() (err error) {
		cancel()
		running.Wait()
		if cache != nil {
			err = cache.save()
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.rings, r)
		return err
	})
	running.Go(func() { f.run(open) })
	if cache != nil {
		running.Go(func() { cache.keepCurrent(open, f.settled) })
	}
	return nil
}
