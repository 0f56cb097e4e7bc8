package main

import (
	"context"
	"fmt"
	"iter"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/member"
)

// wave is a number of like things that come to a coordinator, on top of the waves before.
type wave struct {
	name   string
	count  int
	arrive func(context.Context) error
}

// measureStreamCost separates the cost of a connection from that of its streams.
func measureStreamCost(ctx context.Context, l *lab) (result, error) {
	coordinator, err := l.launchSecured(ctx)
	if err != nil {
		return result{}, err
	}
	connections, err := l.dialMany(coordinator.address, l.idleMembers)
	if err != nil {
		return result{}, err
	}
	streams := func(name string, each int) wave {
		return wave{name, each * len(connections), func(ctx context.Context) error {
			_, err := l.gatherCurrent(ctx, smallRing(0), connections, each)
			return err
		}}
	}
	return l.weigh(ctx, coordinator, "watchers", streams("A connection with one stream", 1), streams("A further stream", 2))
}

// measureMemberCost spreads the members over small rings, so that this process can hold a copy for each.
func measureMemberCost(ctx context.Context, l *lab) (result, error) {
	const ringSize = 100
	coordinator, err := l.launchSecured(ctx)
	if err != nil {
		return result{}, err
	}
	members := make([]*member.Member, l.idleMembers)
	ringOf := func(i int) string { return fmt.Sprint("members-", i/ringSize) }
	for i := 0; i < len(members); i += ringSize {
		if _, err := l.api.ApplyRing(ctx, &pb.ApplyRingRequest{Ring: ringOf(i), Settings: &pb.Settings{Shards: new(uint32(1024))}}); err != nil {
			return result{}, err
		}
	}
	clients := make([]*client.Client, len(members))
	for i := range clients {
		if clients[i], err = l.connect(coordinator.address); err != nil {
			return result{}, err
		}
	}
	join := func(ctx context.Context) error {
		return l.shareOut(len(members), func(i int) (err error) {
			members[i], err = member.Join(ctx, clients[i], ringOf(i), client.Node{ID: nodeID(i), Address: newNode(i).GetAddress()})
			return err
		})
	}
	watch := func(ctx context.Context) error {
		return l.shareOut(len(members), func(i int) error {
			// The loop watches until it is stopped.
			next, stop := iter.Pull2(members[i].Changes(ctx))
			_, err, _ := next()
			context.AfterFunc(ctx, stop)
			return err
		})
	}
	return l.weigh(ctx, coordinator, "members", wave{"A member with its connection", len(members), join}, wave{"Its watch of the ring", len(members), watch})
}

// launchSecured gives the lab a coordinator as beyond loopback, with a default ring of the lab's size.
func (l *lab) launchSecured(ctx context.Context) (process, error) {
	program, err := l.buildCoordinator(ctx)
	if err != nil {
		return process{}, err
	}
	made, err := l.newSecrets()
	if err != nil {
		return process{}, err
	}
	l.secured = &made
	coordinator, err := l.launch(ctx, program, "secured")
	if err == nil {
		_, err = l.api.ApplyRing(ctx, &pb.ApplyRingRequest{Nodes: newFleet(l.nodes).nodes()})
	}
	return coordinator, err
}

// weigh shares out, among each wave, what it adds to the coordinator's usage.
func (l *lab) weigh(ctx context.Context, coordinator process, whom string, waves ...wave) (result, error) {
	out := result{
		title:   "What each of a coordinator's " + whom + " costs it, with TLS and a token",
		columns: []column{{heading: "Peak memory", unit: kilobytes}, {heading: "CPU time a second", unit: anyTime}, {heading: "CPU time to arrive", unit: anyTime}},
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	var last cost
	for _, w := range append([]wave{{"The coordinator alone", 1, func(context.Context) error { return nil }}}, waves...) {
		now, err := l.costWith(ctx, coordinator, w)
		if err != nil {
			return out, fmt.Errorf("%s: %w", w.name, err)
		}
		count := float64(w.count)
		out.addRow(w.name, (now.peakBytes-last.peakBytes)/1e3/count, (now.load-last.load)*float64(time.Second)/count, float64(now.arrival)/count)
		last = now
	}
	// A core must serve 10,000.
	first := out.columns[1].figures[1]
	out.verdicts = []verdict{unrivalled(first.name+", CPU time a second", anyTime, first.value).atMost(float64(time.Second / 10_000))}
	return out, nil
}

// cost is a coordinator's memory and idle cores once a wave is in, and the CPU time of its coming.
type cost struct {
	peakBytes, load float64
	arrival         time.Duration
}

func (l *lab) costWith(ctx context.Context, coordinator process, w wave) (c cost, err error) {
	before, err := coordinator.usage()
	if err != nil {
		return c, err
	}
	if err := w.arrive(ctx); err != nil {
		return c, err
	}
	after, err := coordinator.usage()
	if err != nil {
		return c, err
	}
	c.arrival = after.cpu - before.cpu
	if c.peakBytes, err = l.settledPeak(ctx, coordinator, smallRing(0)); err != nil {
		return c, err
	}
	c.load, err = coordinator.loadOver(ctx, l.idleTime/3)
	return c, err
}
