package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// staleAfter survives two failed polls, and leaves a heartbeat time to pass the
// news on within five seconds.
const staleAfter = 3500 * time.Millisecond

// Age is the time since etcd last confirmed that memory was current.
type Age time.Duration

// Stale tells whether the coordinator has lost touch with etcd.
func (a Age) Stale() bool { return time.Duration(a) >= staleAfter }

// Age is the age of the list of rings.
func (s *Store) Age() Age { return s.confirmed.age() }

// RingAge is the age of one ring.
func (s *Store) RingAge(name string) Age {
	if t := s.find(name); t != nil {
		return t.confirmed.age()
	}
	return s.Age()
}

// Read gives a ring's current version. It asks etcd only if the options, or the
// ring's absence from memory, call for it.
func (s *Store) Read(ctx context.Context, name string, options *pb.ReadOptions) (*ring.Ring, Age, error) {
	if t := s.find(name); t != nil && !options.GetLinearizable() {
		if r := t.state.Load().ring; r != nil && r.Stamp().Version >= options.GetMinVersion() {
			return r, t.confirmed.age(), nil
		}
	}
	if err := s.Sync(ctx, name, ring.Stamp{}); err != nil {
		if !options.GetLinearizable() {
			err = s.ReferToHolders(err)
		}
		return nil, 0, err
	}
	r := s.stateOf(name).ring
	if r == nil {
		return nil, 0, ring.NotFound(name)
	}
	if version := r.Stamp().Version; version < options.GetMinVersion() {
		return nil, 0, ring.Errorf(pb.Reason_REASON_VERSION_MISMATCH, "ring %q is at version %d and has not reached %d", name, version, options.GetMinVersion())
	}
	return r, s.RingAge(name), nil
}

// Rings lists the rings in memory, by name.
func (s *Store) Rings() []*ring.Ring {
	var rings []*ring.Ring
	for _, t := range s.allTracked() {
		if r := t.state.Load().ring; r != nil {
			rings = append(rings, r)
		}
	}
	slices.SortFunc(rings, func(a, b *ring.Ring) int { return strings.Compare(a.Name(), b.Name()) })
	return rings
}

// Sync brings one ring up to date by a linearizable read.
//
// seen is a version that a client holds, or zero. If the ring turns out not to
// have reached it, the store was restored, and Sync raises the ring's epoch.
func (s *Store) Sync(ctx context.Context, name string, seen ring.Stamp) error {
	if err := ring.CheckName(name); err != nil {
		return err
	}
	if err := s.failFast(ctx); err != nil {
		return err
	}
	asked := time.Now()
	read, err := s.readHead(ctx, name)
	if err = cmp.Or(err, s.checkNotWiped()); err != nil {
		return err
	}
	if s.confirm(name, read.byName[name], read.asOf) && s.covers(name, seen) {
		return nil
	}
	return s.reloadOnce(ctx, name, seen, asked)
}

// SyncAll brings every ring up to date by a linearizable read.
func (s *Store) SyncAll(ctx context.Context) error {
	if err := s.failFast(ctx); err != nil {
		return err
	}
	heads, err := s.readHeads(ctx, callTimeout)
	if err = cmp.Or(err, s.checkNotWiped()); err != nil {
		return err
	}
	return s.reconcile(ctx, heads)
}

// failFast spares a caller the full timeout when etcd is known to be away.
func (s *Store) failFast(ctx context.Context) error {
	if !s.Age().Stale() {
		return nil
	}
	if _, err := s.txn(ctx, pollTimeout, nil, clientv3.OpGet(s.keys.meta(), clientv3.WithCountOnly())); err != nil {
		return ring.Errorf(pb.Reason_REASON_STORE_LOST, "the coordinator has been out of touch with etcd for %v; it answers only from its last rings, and refuses changes",
			time.Duration(s.Age()).Round(time.Second))
	}
	return nil
}
