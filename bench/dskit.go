package main

import (
	"context"
	"slices"
	"time"

	"github.com/go-kit/log"
	"github.com/grafana/dskit/kv"
	dskit "github.com/grafana/dskit/ring"
	"github.com/grafana/dskit/services"
)

const dskitName = "grafana/dskit"

// describe gives dskit's description of a fleet. tokens are by ordinal.
func describe(f fleet, tokens []dskit.Tokens) *dskit.Desc {
	desc := dskit.NewDesc()
	for _, ordinal := range f {
		node := newNode(ordinal)
		desc.AddIngester(node.GetId(), node.GetAddress(), "", slices.Clone(tokens[ordinal]), dskit.ACTIVE, time.Now(), false, time.Time{}, nil)
	}
	return desc
}

// dskitRing is a running dskit ring with no store behind it, so that only its
// own work and memory count.
type dskitRing struct {
	*dskit.Ring
	// update returns once the ring routes by the description.
	update func(*dskit.Desc)
}

func (l *lab) startDskit(ctx context.Context, desc *dskit.Desc) (dskitRing, error) {
	return l.startDskitWith(ctx, dskit.Config{}, desc)
}

func (l *lab) startDskitWith(ctx context.Context, config dskit.Config, desc *dskit.Desc) (dskitRing, error) {
	feed := dskitFeed{rings: make(chan func(*dskit.Desc), 1)}
	config.ReplicationFactor, config.HeartbeatTimeout = replicaCount, deadline
	r, err := dskit.NewWithStoreClientAndStrategy(config, "bench", "ring", feed, dskit.NewDefaultReplicationStrategy(), nil, log.NewNopLogger())
	if err != nil {
		return dskitRing{}, err
	}
	// The lab alone stops the ring, so it always gets as far as watching.
	running := context.WithoutCancel(ctx)
	if err := services.StartAndAwaitRunning(running, r); err != nil {
		return dskitRing{}, err
	}
	l.onClose(func() error { return services.StopAndAwaitTerminated(running, r) })
	update := <-feed.rings
	update(desc)
	return dskitRing{r, update}, nil
}

// dskitFeed is the part of a store that a ring reads. It starts empty, and hands
// over the ring's way of taking updates.
type dskitFeed struct {
	kv.Client
	rings chan func(*dskit.Desc)
}

func (dskitFeed) Get(context.Context, string) (any, error) { return nil, nil }

func (f dskitFeed) WatchKey(ctx context.Context, _ string, changed func(any) bool) {
	f.rings <- func(desc *dskit.Desc) { changed(desc) }
	<-ctx.Done()
}
