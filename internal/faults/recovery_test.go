//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

const (
	convergenceBound = 5 * time.Second
	// A member may first have to find that its lease ended, and the coordinators to elect a leader.
	membersBound = 10 * time.Second
)

// recovery times the end of a round. All but etcd count from healing: the moment when every
// fault is lifted and repaired, and each etcd member has answered a linearizable read.
type recovery struct {
	// etcd runs from the lifting of the last fault until healing.
	etcd time.Duration
	// committed is the part of converged until every client had a new change acknowledged.
	committed, converged, membersUp time.Duration
}

func (r recovery) String() string {
	return fmt.Sprintf("etcd served after %.2f s; from then, changes took %.2f s, convergence %.2f s and members %.2f s",
		r.etcd.Seconds(), r.committed.Seconds(), r.converged.Seconds(), r.membersUp.Seconds())
}

func (r recovery) check() (err error) {
	if r.converged > convergenceBound {
		err = fmt.Errorf("clients converged %v after healing, over the bound of %v", r.converged, convergenceBound)
	}
	if r.membersUp > membersBound {
		err = errors.Join(err, fmt.Errorf("members were up %v after healing, over the bound of %v", r.membersUp, membersBound))
	}
	return err
}

func (c *campaign) awaitRecovery(ctx context.Context, lifted time.Time) (recovery, error) {
	healed := time.Now()
	r := recovery{etcd: healed.Sub(lifted)}
	defer time.AfterFunc(patience, c.workload.cutOff).Stop()
	var clients errgroup.Group
	var commits [size]operation
	for i, s := range c.sites {
		clients.Go(func() error {
			for commits[i].outcome != committed {
				if err := c.workload.calling.Err(); err != nil {
					return fmt.Errorf("client %d has no change acknowledged: %w", i, err)
				}
				commits[i], _ = c.workload.write(s, 0, false)
			}
			return nil
		})
	}
	if err := clients.Wait(); err != nil {
		return r, err
	}
	r.committed = time.Since(healed)
	var last stamp
	for _, op := range commits {
		if last.before(op.result.stamp) {
			last = op.result.stamp
		}
	}
	for _, s := range c.sites {
		clients.Go(func() error { return s.awaitCached(ctx, registersRing, last) })
		clients.Go(func() error {
			members, err := s.persistentRead(ctx, membersRing)
			return errors.Join(err, s.awaitCached(ctx, membersRing, stampOf(members)))
		})
	}
	if err := clients.Wait(); err != nil {
		return r, err
	}
	r.converged = time.Since(healed)
	err := persist(ctx, tryTimeout, func(ctx context.Context) error { return c.checkMembers(ctx, healed) })
	r.membersUp = time.Since(healed)
	return r, errors.Join(err, c.awaitCoordinators(ctx))
}

func (s *site) persistentRead(ctx context.Context, name string) (r *pb.Ring, err error) {
	err = persist(ctx, tryTimeout, func(ctx context.Context) error {
		r, err = s.read(ctx, name)
		return err
	})
	return r, err
}

func (s *site) awaitCached(ctx context.Context, name string, wanted stamp) error {
	return persist(ctx, poll, func(context.Context) error {
		r := s.rings[name]
		if held, status := stampOfView(r.Snapshot()), r.Status(); held.before(wanted) || status.Stale {
			return fmt.Errorf("a cached ring %q is at %v, and the store at %v: %+v", name, held, wanted, status)
		}
		return nil
	})
}

// checkMembers asks for a renewal too, as a ring whose coordinators have no leader keeps all up.
func (c *campaign) checkMembers(ctx context.Context, healed time.Time) error {
	for i, s := range c.sites {
		if renewed := s.renewed.Load(); renewed == nil || renewed.Before(healed) {
			return errors.Join(fmt.Errorf("member %d has not renewed its lease", i), s.member.Err())
		}
	}
	r, err := c.sites[0].read(ctx, membersRing)
	return errors.Join(err, checkAllUp(r))
}

// awaitCoordinators asks each one alone, as failover would hide one that is stuck.
func (c *campaign) awaitCoordinators(ctx context.Context) (err error) {
	for _, probe := range c.probes {
		for _, name := range ringNames {
			_, failed := probe.persistentRead(ctx, name)
			err = errors.Join(err, failed)
		}
	}
	return err
}

func checkAllUp(r *pb.Ring) error {
	if r.GetNodeCount() != size+1 || r.GetDownCount() > 0 {
		return fmt.Errorf("not all members are up: %v", r.GetNodes())
	}
	return nil
}
