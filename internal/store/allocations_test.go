package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// It is not parallel, as the places are the whole process's.
func TestLargeAllocationsWaitOnlyForEachOther(t *testing.T) {
	s := open(t, Config{DataDir: t.TempDir()})
	s.must(wide("large", 0))
	for name, edit := range map[string]func(*ring.Draft) error{
		"join":      func(d *ring.Draft) error { return d.AddNode(&pb.Node{Id: "new"}) },
		"rebalance": func(d *ring.Draft) error { return d.Update(nil, true) },
	} {
		for range cap(largeAllocations) {
			largeAllocations <- struct{}{}
		}
		s.must(put("small", name))
		s.must(Change{Ring: "large", Edit: func(d *ring.Draft) error {
			return d.UpdateNode(&pb.UpdateNodeRequest{Id: numbered(0), Address: &name})
		}})

		// The large change takes the first place that is given up, and keeps it while it works.
		release, done := make(chan struct{}), make(chan error)
		go func() {
			_, err := s.Update(t.Context(), Change{Ring: "large", Edit: func(d *ring.Draft) error {
				take := d.Throttle
				d.Throttle = func(effort int) error { err := take(effort); <-release; return err }
				return edit(d)
			}})
			done <- err
		}()
		<-largeAllocations
		require.Eventually(t, func() bool { return len(largeAllocations) == cap(largeAllocations) }, patience, tick, name)
		close(release)
		require.NoError(t, <-done)
		for range cap(largeAllocations) - 1 {
			<-largeAllocations
		}
		assert.Empty(t, largeAllocations)
	}
}

func TestClosingGivesUpAnAllocationThatWaits(t *testing.T) {
	s, err := Open(t.Context(), Config{DataDir: t.TempDir()})
	require.NoError(t, err)
	for range cap(smallAllocations) {
		smallAllocations <- struct{}{}
		defer func() { <-smallAllocations }()
	}
	edited, done := make(chan struct{}), make(chan error)
	go func() {
		_, err := s.Update(t.Context(), Change{Ring: ring.DefaultName, Edit: func(d *ring.Draft) error {
			close(edited)
			return d.AddNode(&pb.Node{Id: "a"})
		}})
		done <- err
	}()
	<-edited
	require.NoError(t, s.Close())
	require.ErrorIs(t, <-done, errClosed)
}
