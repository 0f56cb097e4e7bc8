package client

import (
	"context"
	"fmt"
	"sync/atomic"
)

// Ring is a local copy of a ring that follows the coordinators' version.
//
// Each lookup uses the version that is current at that moment. For several that
// must agree, and for the rarer kinds of lookup, take a [Ring.Snapshot].
type Ring struct {
	// view is nil only until Watch returns.
	view   atomic.Pointer[View]
	health health
	// open ends at Close.
	open  context.Context
	close func() error
}

// Snapshot gives the current version. It copies nothing.
func (r *Ring) Snapshot() *View { return r.view.Load() }

// Lookup is [View.Lookup] on the current version.
func (r *Ring) Lookup(key string) (*Node, error) { return r.view.Load().Lookup(key) }

// LookupBytes is [View.LookupBytes] on the current version.
func (r *Ring) LookupBytes(key []byte) (*Node, error) { return r.view.Load().Lookup(borrow(key)) }

// AppendReplicas is [View.AppendReplicas] on the current version.
func (r *Ring) AppendReplicas(dst []*Node, key string) ([]*Node, error) {
	return r.view.Load().AppendReplicas(dst, key)
}

// AppendReplicasBytes is [View.AppendReplicasBytes] on the current version.
func (r *Ring) AppendReplicasBytes(dst []*Node, key []byte) ([]*Node, error) {
	return r.view.Load().AppendReplicas(dst, borrow(key))
}

// Version is the number of the current version.
func (r *Ring) Version() uint64 { return r.Snapshot().Version() }

// WaitForVersion returns once lookups use this version or a later one. Give it the
// version in a change's result to see that change.
func (r *Ring) WaitForVersion(ctx context.Context, version uint64) error {
	for view := r.Snapshot(); view.Version() < version; {
		next, err := r.viewAfter(ctx, view)
		if err != nil {
			err = fmt.Errorf("ring %q is at version %d, short of %d: %w", view.ring.Name(), view.Version(), version, err)
			if trouble := r.Status().Err; trouble != nil && r.open.Err() == nil {
				err = fmt.Errorf("%w; %w", err, trouble)
			}
			return err
		}
		view = next
	}
	return nil
}

// Close stops the updates and brings the cache file up to date; only that can
// fail. Lookups go on from the last version.
func (r *Ring) Close() error { return r.close() }

// viewAfter waits until the current view is another than seen.
func (r *Ring) viewAfter(ctx context.Context, seen *View) (*View, error) {
	if r.Snapshot() == seen {
		select {
		case <-seen.superseded:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-r.open.Done():
			return nil, ErrClosed
		}
	}
	return r.Snapshot(), nil
}

func (r *Ring) publish(view *View) {
	if old := r.view.Swap(view); old != nil {
		close(old.superseded)
	}
}
