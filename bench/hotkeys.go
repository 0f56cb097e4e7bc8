package main

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/hotkeytest"
	"github.com/ringward/ringward/internal/store"
)

const (
	// specialKeys is the number of hot keys, and also that of pinned ones.
	specialKeys = 1000
	maxSlowdown = 1.15
)

func measureHotKeys(ctx context.Context, l *lab) (result, error) {
	f, keys := newFleet(l.nodes), newKeys(l.keys)
	plain, err := l.cachedRing(ctx, &pb.Settings{}, f.nodes())
	if err != nil {
		return result{}, err
	}
	special, err := l.ringWithSpecialKeys(ctx, f)
	if err != nil {
		return result{}, err
	}
	out := result{title: "An ordinary key's lookup beside hot keys and pins"}
	for _, method := range []struct {
		name     string
		routerOf func(*client.Ring) router
	}{{"Lookup", ringwardRouter}, {"LookupReader", readerRouter}} {
		with, without := method.routerOf(special), method.routerOf(plain)
		with.name, without.name = fmt.Sprintf("%d hot keys and %[1]d pins", specialKeys), "Neither"
		var trials []trial
		for _, contender := range []router{with, without} {
			if err := contender.check(keys, f, 1); err != nil {
				return result{}, err
			}
			trials = append(trials, contender.timed(keys, l.lookupTurn/10))
		}
		runtime.GC()
		// The difference is small, so it takes many short turns.
		figures, err := medians(ctx, 10*l.rounds+1, trials...)
		if err != nil {
			return result{}, err
		}
		c := compare(method.name+" of an ordinary key, with "+with.name, nanoseconds, figures[0], figures[1])
		out.columns = append(out.columns, column{method.name, nanoseconds, figures})
		out.verdicts = append(out.verdicts, verdict{c, fmt.Sprintf("≤ %v × the time", maxSlowdown), c.ours <= maxSlowdown*c.peer.value})
	}
	return out, nil
}

// ringWithSpecialKeys takes a second coordinator, as only an unopened store can be seeded.
func (l *lab) ringWithSpecialKeys(ctx context.Context, f fleet) (*client.Ring, error) {
	request, readers := &pb.ApplyRingRequest{Ring: "special", Nodes: f.nodes(), Pins: &pb.Pins{}}, map[string][]string{}
	for i := range specialKeys {
		id := nodeID(f[i%len(f)])
		request.Pins.Pins = append(request.Pins.Pins, &pb.Pin{Key: fmt.Sprint("pinned:", i), NodeIds: []string{id}})
		readers[fmt.Sprint("hot:", i)] = []string{id, nodeID(f[(i+1)%len(f)])}
	}
	seeded := &lab{dir: filepath.Join(l.dir, "seeded")}
	l.onClose(seeded.close)
	if err := hotkeytest.Seed(ctx, store.Config{DataDir: filepath.Join(seeded.dir, "coordinator")}, request, readers); err != nil {
		return nil, err
	}
	if err := seeded.startCoordinator(ctx); err != nil {
		return nil, err
	}
	r, err := seeded.watch(ctx, request.GetRing())
	if err != nil {
		return nil, err
	}
	for i, pin := range request.GetPins().GetPins() {
		if node, err := r.Lookup(pin.GetKey()); err != nil || node.ID != pin.GetNodeIds()[0] || !r.Snapshot().IsHot(fmt.Sprint("hot:", i)) {
			return nil, fmt.Errorf("pin or hot key %d is not in effect", i)
		}
	}
	return r, nil
}

func readerRouter(r *client.Ring) router {
	return router{ringward, func(keys keySet) (idBytes int, _ []string) {
		var id string
		for _, key := range keys.text {
			node, err := r.Snapshot().LookupReader(key)
			if err != nil {
				return 0, nil
			}
			id = node.ID
			idBytes += len(id)
		}
		return idBytes, []string{id}
	}}
}
