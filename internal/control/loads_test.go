package control

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
)

func TestABusyBalancerHoldsUpNothingElseAndEndsWithItsRing(t *testing.T) {
	t.Parallel()
	const patience, tick = 30 * time.Second, 10 * time.Millisecond
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	s, err := store.Open(ctx, store.Config{DataDir: t.TempDir()})
	require.NoError(t, err)
	c := New(s, slog.New(slog.DiscardHandler))
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx, "leader") })
	defer func() {
		cancel()
		running.Wait()
		assert.Nil(t, c.loads.Load())
		assert.NoError(t, s.Close())
	}()
	require.Eventually(t, func() bool { return c.loads.Load() != nil }, patience, tick)

	edit := func(name string, edit func(*ring.Draft) error) {
		_, err := s.Update(ctx, store.Change{Ring: name, Options: &pb.ChangeOptions{Force: true}, Edit: edit})
		require.NoError(t, err)
	}
	member := &pb.MemberRef{Id: "m", Incarnation: &pb.Incarnation{Process: 7, Number: 1}}
	report := &pb.ReportLoadRequest{Member: member, Period: durationpb.New(time.Second), Total: 1}
	for _, name := range []string{"busy", "other"} {
		edit(name, func(d *ring.Draft) error { return d.Create(&pb.Settings{}) })
		edit(name, func(d *ring.Draft) error {
			return d.Register(&pb.RegisterMemberRequest{Member: member, Lease: durationpb.New(time.Hour), Ready: true})
		})
		require.NoError(t, c.ReportLoad(ctx, name, ring.Actor{}, report))
	}
	busy, _, err := s.Read(ctx, "busy", nil)
	require.NoError(t, err)

	require.NoError(t, c.loads.Load().find(busy).inTurn(ctx, func(time.Time) {
		_, err := c.Renew(ctx, "busy", ring.Actor{}, member, ring.Stamp{})
		require.NoError(t, err)
		require.NoError(t, c.ReportLoad(ctx, "other", ring.Actor{}, report))
		brief, cancel := context.WithTimeout(ctx, tick)
		defer cancel()
		require.ErrorIs(t, c.ReportLoad(brief, "busy", ring.Actor{}, report), context.DeadlineExceeded)
	}))

	edit("busy", func(d *ring.Draft) error { return d.Delete(time.Now(), true) })
	require.Eventually(t, func() bool { return c.loads.Load().find(busy) == nil }, patience, tick)
}
