package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const startLimit = time.Second

func measureStart(ctx context.Context, l *lab) (result, error) {
	program, err := l.buildCoordinator(ctx)
	if err != nil {
		return result{}, err
	}
	empty := timeLimit{measure: "Start on an empty directory", limit: startLimit}
	for i := range l.slowEvents {
		coordinator, took, err := l.timeStart(ctx, program, fmt.Sprint("empty-", i), 0)
		if ring.ReasonOf(err) != pb.Reason_REASON_RING_EMPTY {
			return result{}, errors.Join(errors.New("a lookup in a new store did not find its ring empty"), err)
		}
		empty.samples = append(empty.samples, took)
		coordinator.kill()
	}
	limits := []timeLimit{empty}
	for _, store := range []struct {
		name     string
		replicas int
		fill     func(context.Context) error
	}{
		{fmt.Sprintf("%d nodes and their history", 10*l.nodes), replicaCount, l.fillHistory},
		{fmt.Sprintf("%d rings", l.sceneRings), 1, func(ctx context.Context) error { return l.addSmallRings(ctx, 0, l.sceneRings) }},
	} {
		coordinator, err := l.launch(ctx, program, store.name)
		if err != nil {
			return result{}, err
		}
		if err := store.fill(ctx); err != nil {
			return result{}, err
		}
		// The kill comes first, while the log has the most to replay.
		for _, end := range []struct {
			name   string
			signal os.Signal
		}{{"kill -9", os.Kill}, {"a clean stop", os.Interrupt}} {
			restart := timeLimit{measure: fmt.Sprintf("Start with %s, after %s", store.name, end.name), limit: startLimit}
			for range l.slowEvents {
				coordinator.end(end.signal)
				var took time.Duration
				if coordinator, took, err = l.timeStart(ctx, program, store.name, store.replicas); err != nil {
					return result{}, err
				}
				restart.samples = append(restart.samples, took)
			}
			limits = append(limits, restart)
		}
		coordinator.kill()
	}
	return judgeTimes("From running `serve` until a lookup is answered", limits...), nil
}

func (l *lab) timeStart(ctx context.Context, program, data string, replicas int) (process, time.Duration, error) {
	start := time.Now()
	coordinator, err := l.launch(ctx, program, data)
	if err != nil {
		return coordinator, 0, err
	}
	answer, err := l.api.Lookup(ctx, &pb.LookupRequest{Kind: &pb.LookupRequest_Key{Key: "user:42"}})
	return coordinator, time.Since(start), checkCount(len(answer.GetNodes()), replicas, err)
}

// fillHistory makes the default ring as large as a ring can be. Its history then has the most
// bytes that are kept, and nearly the most deltas that ever follow a snapshot.
func (l *lab) fillHistory(ctx context.Context) error {
	nodes := 10 * l.nodes
	settings := &pb.Settings{Replicas: new(uint32(replicaCount)), Shards: new(uint32(16 * l.shards))}
	_, err := l.api.ApplyRing(ctx, &pb.ApplyRingRequest{Settings: settings, Nodes: mixedNodes(nodes)})
	for i := 1; err == nil && i < 2*l.events; i++ {
		// A change of settings is stored as a snapshot. These also leave etcd a long log.
		_, err = l.api.UpdateRing(ctx, &pb.UpdateRingRequest{Settings: &pb.Settings{Grace: durationpb.New(time.Duration(i) * time.Hour)}})
	}
	o := l.operators(ring.DefaultName, nodes, 1)[0]
	for i := 1; err == nil && i < l.nodes; i++ {
		// Most changes move no shard, which keeps the set-up short.
		if i%20 == 0 {
			_, err = o.change(ctx)
		} else {
			_, err = l.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Id: nodeID(nodes - i), Address: new(newNode(nodes + i).GetAddress()), Options: freshRequest()})
		}
	}
	return err
}
