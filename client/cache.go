package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/ringward/ringward/internal/pause"
)

// saveInterval lets a burst of changes share one write, and paces retries.
const saveInterval = time.Second

// cache copies a Ring to a file, from a goroutine of its own: a slow disk must
// not delay an update.
type cache struct {
	path string
	ring *Ring
	log  *slog.Logger
	// saved is what the file is known to hold.
	saved cached
	// foreign is set if the path holds somebody else's file, which must be left alone.
	foreign bool
}

// openCache gives r the file's ring, if that can be used.
func openCache(path, name string, r *Ring, log *slog.Logger) *cache {
	c := &cache{path: path, ring: r, log: log}
	file, err := os.ReadFile(path)
	if err == nil {
		c.saved, err = decodeCache(file, name)
		c.foreign = !isCache(file)
	}
	switch {
	case err == nil:
		r.publish(newView(c.saved.ring, nil))
		r.health.update(func(s *Status) { s.Confirmed = c.saved.confirmed })
	case !errors.Is(err, fs.ErrNotExist):
		log.Warn("the cache file cannot be used", "path", path, "error", err)
	}
	return c
}

// keepCurrent saves each view from start until ctx ends.
func (c *cache) keepCurrent(ctx context.Context, start <-chan struct{}) {
	select {
	case <-start:
	case <-ctx.Done():
		return
	}
	for view := c.ring.Snapshot(); view != nil; view = c.ring.Snapshot() {
		err := c.save()
		if !pause.For(ctx, saveInterval) {
			return
		}
		if err == nil {
			if _, err := c.ring.viewAfter(ctx, view); err != nil {
				return
			}
		}
	}
}

// save writes the file, unless it has nothing new to say.
func (c *cache) save() error {
	// Read first, the time cannot belong to a later view than the one saved.
	status := c.ring.health.get()
	view := c.ring.Snapshot()
	if view == nil || view.ring == c.saved.ring && status.Confirmed.Equal(c.saved.confirmed) {
		return nil
	}
	content := cached{view.ring, status.Confirmed}
	err := errors.New("it is not a cache file; delete it, or choose another path")
	if !c.foreign {
		err = os.MkdirAll(filepath.Dir(c.path), 0o700)
	}
	if err == nil {
		err = maybe.WriteFile(c.path, content.encode(), 0o600)
	}
	if err == nil {
		c.saved = content
	} else {
		err = fmt.Errorf("write the cache file %q: %w", c.path, err)
		if status.CacheErr == nil {
			c.log.Warn("the cache file is not being updated", "error", err)
		}
	}
	c.ring.health.update(func(s *Status) { s.CacheErr = err })
	return err
}
