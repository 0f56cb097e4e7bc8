package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// floodCall is one of the calls that a flood repeats. n differs each time.
type floodCall func(ctx context.Context, api pb.CoordinatorServiceClient, name string, n int) error

var floods = []struct {
	name string
	call floodCall
}{
	{"None", nil},
	{"Changes", func(ctx context.Context, api pb.CoordinatorServiceClient, name string, n int) error {
		_, err := api.UpdateNode(ctx, &pb.UpdateNodeRequest{Ring: name, Id: nodeID(n % 10), Weight: new(1 + float64(n%97)/100)})
		return err
	}},
	{"Reconnects", func(ctx context.Context, api pb.CoordinatorServiceClient, name string, _ int) error {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		stream, err := api.WatchRing(ctx, &pb.WatchRingRequest{Ring: name, Linearizable: true})
		if err == nil {
			_, err = stream.Recv()
		}
		return err
	}},
	{"Missing rings", func(ctx context.Context, api pb.CoordinatorServiceClient, _ string, n int) error {
		_, err := api.GetRing(ctx, &pb.GetRingRequest{Ring: fmt.Sprint("missing-", n)})
		if ring.ReasonOf(err) == pb.Reason_REASON_RING_NOT_FOUND {
			return nil
		}
		return err
	}},
	{"Layouts", func(ctx context.Context, api pb.CoordinatorServiceClient, name string, _ int) error {
		_, err := api.GetLayout(ctx, &pb.GetLayoutRequest{Ring: name})
		return err
	}},
}

// measureFlood times one caller's lookups and renewals while many others call as fast as they are answered.
func measureFlood(ctx context.Context, l *lab) (result, error) {
	out := result{
		title:   fmt.Sprintf("Lookups and renewals under a flood from %d callers", 4*l.callers),
		columns: []column{{heading: "Lookup, median", unit: milliseconds}, {heading: "Lookup, p99", unit: milliseconds}, {heading: "Renewal, p99", unit: milliseconds}},
	}
	// In this process, the coordinator would queue for the scheduler behind the flood's own goroutines.
	program, err := l.buildCoordinator(ctx)
	if err != nil {
		return out, err
	}
	coordinator, err := l.launch(ctx, program, "flooded")
	if err != nil {
		return out, err
	}
	connection, err := l.dial(coordinator.address)
	if err != nil {
		return out, err
	}
	name, err := l.createRing(ctx, &pb.Settings{}, newFleet(l.nodes).nodes())
	if err != nil {
		return out, err
	}
	member := &pb.MemberRef{Id: nodeID(l.nodes), Incarnation: &pb.Incarnation{Process: 1, Number: 1}}
	if _, err := l.api.RegisterMember(ctx, &pb.RegisterMemberRequest{Ring: name, Member: member, Node: newNode(l.nodes), Ready: true}); err != nil {
		return out, err
	}
	renew := func(int) error {
		_, err := l.api.RenewLease(ctx, &pb.RenewLeaseRequest{Ring: name, Member: member})
		return err
	}
	for _, flood := range floods {
		stop := func() error { return nil }
		if flood.call != nil {
			stop = startFlood(ctx, pb.NewCoordinatorServiceClient(connection), name, 4*l.callers, flood.call)
		}
		var renewals []float64
		var renewing errgroup.Group
		renewing.Go(func() (err error) {
			renewals, err = l.timeCalls(7*time.Millisecond, renew)
			return err
		})
		lookups, err := l.timeLookups(ctx, name)
		if err := errors.Join(err, renewing.Wait(), stop()); err != nil {
			return out, fmt.Errorf("%s: %w", flood.name, err)
		}
		out.addRow(flood.name, lookups[len(lookups)/2], p99Of(lookups), p99Of(renewals))
		if flood.call != nil {
			out.verdicts = append(out.verdicts,
				unrivalled("Lookup RPC p99, flood: "+flood.name, milliseconds, p99Of(lookups)).atMost(100),
				unrivalled("Renewal p99, flood: "+flood.name, milliseconds, p99Of(renewals)).atMost(100))
		}
	}
	return out, nil
}

// startFlood gives the function that ends the flood, and reports any failure but a refusal for overload.
func startFlood(ctx context.Context, api pb.CoordinatorServiceClient, name string, callers int, call floodCall) func() error {
	ctx, cancel := context.WithCancel(ctx)
	var flood errgroup.Group
	for first := range callers {
		flood.Go(func() error {
			for n := first; ; n += callers {
				switch err := call(ctx, api, name, n); {
				case ctx.Err() != nil:
					return nil
				case err != nil && ring.ReasonOf(err) != pb.Reason_REASON_OVERLOADED:
					return err
				}
			}
		})
	}
	return func() error {
		cancel()
		return flood.Wait()
	}
}

// timeLookups gives sorted milliseconds.
func (l *lab) timeLookups(ctx context.Context, name string) ([]float64, error) {
	return l.timeCalls(2*time.Millisecond, func(i int) error {
		answer, err := l.api.Lookup(ctx, &pb.LookupRequest{Ring: name, Kind: &pb.LookupRequest_Key{Key: fmt.Sprint("key-", i)}})
		return checkCount(len(answer.GetNodes()), 1, err)
	})
}

// timeCalls gives sorted milliseconds. Calls start on a schedule, so a stall counts against all that it delays.
func (l *lab) timeCalls(interval time.Duration, call func(i int) error) ([]float64, error) {
	times := make([]float64, 8*l.rpcTurn/interval)
	var calls errgroup.Group
	start := time.Now()
	for i := range times {
		due := start.Add(time.Duration(i) * interval)
		time.Sleep(time.Until(due))
		calls.Go(func() error {
			err := call(i)
			times[i] = inMilliseconds(time.Since(due))
			return err
		})
	}
	err := calls.Wait()
	slices.Sort(times)
	return times, err
}

func p99Of(sorted []float64) float64 { return sorted[len(sorted)*99/100] }
