//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

const (
	ballastKey   = "ballast"
	ballastBytes = 1 << 20
)

// compact drops all past revisions. It fails with ErrCompacted if there are none.
func (m *etcdMember) compact(ctx context.Context) error {
	read, err := m.direct.Get(ctx, ballastKey, clientv3.WithCountOnly())
	if err == nil {
		_, err = m.direct.Compact(ctx, read.Header.GetRevision(), clientv3.WithCompactPhysical())
	}
	return err
}

// fill writes until etcd raises its alarm and refuses.
func (c *etcdCluster) fill(ctx context.Context) error {
	ballast := strings.Repeat("x", ballastBytes)
	return persist(ctx, patience, func(ctx context.Context) error {
		for {
			if _, err := c.members[0].direct.Put(ctx, ballastKey, ballast); errors.Is(err, rpctypes.ErrNoSpace) {
				return nil
			} else if err != nil {
				return fmt.Errorf("fill etcd: %w", err)
			}
		}
	})
}

// reclaim is etcd's remedy for a full quota: compact, defragment, disarm.
func (c *etcdCluster) reclaim(ctx context.Context) error {
	first := c.members[0]
	return persist(ctx, 5*time.Second, func(ctx context.Context) error {
		if _, err := first.direct.Delete(ctx, ballastKey); err != nil {
			return fmt.Errorf("delete the ballast: %w", err)
		}
		if err := first.compact(ctx); err != nil && !errors.Is(err, rpctypes.ErrCompacted) {
			return fmt.Errorf("compact: %w", err)
		}
		if err := c.each(func(m *etcdMember) error { return m.defragment(ctx) }); err != nil {
			return err
		}
		if _, err := first.direct.AlarmDisarm(ctx, &clientv3.AlarmMember{}); err != nil {
			return fmt.Errorf("disarm: %w", err)
		}
		_, err := first.direct.Put(ctx, ballastKey, "")
		return err
	})
}

// defragment fails if the member has not finished compacting.
func (m *etcdMember) defragment(ctx context.Context) error {
	endpoint := m.direct.Endpoints()[0]
	if _, err := m.direct.Defragment(ctx, endpoint); err != nil {
		return fmt.Errorf("defragment %s: %w", m.name, err)
	}
	status, err := m.direct.Status(ctx, endpoint)
	if err == nil && status.DbSize > quotaBytes/2 {
		err = fmt.Errorf("%s still has %d bytes", m.name, status.DbSize)
	}
	return err
}
