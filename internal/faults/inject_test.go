//go:build linux

package faults

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/ringward/ringward/internal/nettest"
)

// inject returns once the fault is lifted, and tells whether it took effect. A full
// quota and a wipe are left for repair.
func (c *campaign) inject(ctx context.Context, f fault, lift func()) (bool, error) {
	coordinator, member := c.coordinators[f.target], c.etcd.members[f.target]
	switch f.kind {
	case killCoordinator:
		return crash(coordinator, lift)
	case killEtcd:
		return crash(member.process, lift)
	case pauseCoordinator:
		return suspend(coordinator, lift), nil
	case pauseEtcd:
		return suspend(member.process, lift), nil
	case cutClients:
		return partition.hinder(c.front, f.links, lift), nil
	case cutStore:
		return partition.hinder(c.back, f.links, lift), nil
	case cutPeers:
		return partition.hinder(c.etcd.peers, f.links, lift), nil
	case dropToClients:
		return dropReplies.hinder(c.front, f.links, lift), nil
	case dropFromStore:
		return dropReplies.hinder(c.back, f.links, lift), nil
	case compaction:
		ctx, cancel := context.WithTimeout(ctx, f.until-f.from)
		defer cancel()
		return member.compact(ctx) == nil, nil
	case restore, wipe:
		err := c.etcd.destroy()
		c.rewind()
		if f.kind == restore {
			err = errors.Join(err, c.etcd.restoreSnapshot(ctx, c.snapshot))
		}
		return true, errors.Join(err, c.etcd.each((*etcdMember).start))
	}
	lift()
	return true, nil // prepare has filled the quota
}

// prepare does, on a sound cluster, what a grave fault needs done before its round.
func (c *campaign) prepare(ctx context.Context, k kind) error {
	switch k {
	case fullQuota:
		return c.etcd.fill(ctx)
	case restore:
		return c.etcd.saveSnapshot(ctx, c.snapshot)
	case wipe:
		return c.operate(ctx, "backup", "--file", c.backup)
	}
	return nil
}

// repair does what an operator must after a grave fault, once etcd serves.
func (c *campaign) repair(ctx context.Context, k kind) error {
	switch k {
	case fullQuota:
		return c.etcd.reclaim(ctx)
	case wipe:
		// The backup is from before the round, so the coordinators hold later versions.
		return c.operate(ctx, "restore", "--force", "--file", c.backup)
	}
	return nil
}

// operate runs a command until it succeeds, as a coordinator may still be starting.
func (c *campaign) operate(ctx context.Context, args ...string) error {
	return persist(ctx, 20*time.Second, func(ctx context.Context) error {
		return linked("coordinator").run(ctx, append(args, "--server", c.front.servers(0))...)
	})
}

func crash(p *process, lift func()) (bool, error) {
	hit := p.kill()
	lift()
	return hit, p.start()
}

func suspend(p *process, lift func()) bool {
	hit := p.signal(syscall.SIGSTOP)
	lift()
	return p.signal(syscall.SIGCONT) && hit
}

// hindrance is a fault of a link.
type hindrance struct{ begin, end func(*nettest.Proxy) }

var (
	partition = hindrance{(*nettest.Proxy).Stall, (*nettest.Proxy).Resume}
	// A connection that has lost bytes cannot go on.
	dropReplies = hindrance{(*nettest.Proxy).DropReplies, (*nettest.Proxy).Reset}
)

// hinder tells whether any bytes met the fault.
func (h hindrance) hinder(m mesh, links []link, lift func()) bool {
	var bytes int64
	for _, l := range links {
		bytes -= m[l.from][l.to].Hindered()
		h.begin(m[l.from][l.to])
	}
	lift()
	for _, l := range links {
		bytes += m[l.from][l.to].Hindered()
		h.end(m[l.from][l.to])
	}
	return bytes > 0
}
