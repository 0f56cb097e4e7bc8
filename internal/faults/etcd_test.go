//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/ringward/ringward/internal/tooltest"
)

const quotaBytes = 16 << 20

// release is a build of etcd, with the tool that restores its snapshots.
type release struct{ server, restorer program }

func moduleEtcd(t *testing.T) release {
	build := exec.CommandContext(t.Context(), "go", "tool", "-n", "-modfile=tools/etcd/go.mod", "etcdutl")
	build.Dir, build.Stderr = "../..", t.Output()
	path, err := build.Output()
	require.NoError(t, err)
	return release{linked("etcd"), program{path: strings.TrimSpace(string(path))}}
}

func debianEtcd(t *testing.T) release {
	r := release{program{path: "/usr/bin/etcd"}, program{path: "/usr/bin/etcdctl"}}
	err := errors.Join(r.server.run(t.Context(), "--version"), r.restorer.run(t.Context(), "version"))
	tooltest.Need(t, "the Debian packages etcd-server and etcd-client", err)
	return r
}

// etcdCluster has etcd's default timing, and syncs to disk.
type etcdCluster struct {
	release
	members   [size]*etcdMember
	endpoints [size]string
	peers     mesh
}

type etcdMember struct {
	*process
	dir string
	// identity is the flags that the server and the restorer share.
	identity []string
	// direct goes through no proxy.
	direct *clientv3.Client
}

func startEtcd(t *testing.T, r release) *etcdCluster {
	c := &etcdCluster{release: r}
	var peerAddresses [size]string
	for i := range size {
		c.endpoints[i], peerAddresses[i] = freeAddress(t), freeAddress(t)
	}
	c.peers = newMesh(t, peerAddresses)
	peerURLs := routePeers(t, c.peers)
	var roster []string
	for i, url := range peerURLs {
		roster = append(roster, fmt.Sprintf("etcd-%d=%s", i, url))
	}
	for i, endpoint := range c.endpoints {
		name, m := fmt.Sprintf("etcd-%d", i), &etcdMember{dir: filepath.Join(t.TempDir(), "data")}
		m.identity = []string{
			"--name", name, "--data-dir", m.dir, "--initial-cluster", strings.Join(roster, ","), "--initial-advertise-peer-urls", peerURLs[i],
		}
		m.process = newProcess(t, name, r.server, append([]string{
			"--listen-client-urls", "http://" + endpoint, "--advertise-client-urls", "http://" + endpoint,
			"--listen-peer-urls", "http://" + peerAddresses[i], "--quota-backend-bytes", strconv.Itoa(quotaBytes),
		}, m.identity...)...)
		var err error
		m.direct, err = clientv3.New(clientv3.Config{Endpoints: []string{endpoint}, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: poll, MaxDelay: poll}, MinConnectTimeout: time.Second}),
		}})
		require.NoError(t, err)
		t.Cleanup(func() { _ = m.direct.Close() })
		c.members[i] = m
	}
	require.NoError(t, c.each((*etcdMember).start))
	require.NoError(t, c.awaitServing(t.Context()))
	return c
}

func (c *etcdCluster) each(do func(*etcdMember) error) error {
	var group errgroup.Group
	for _, m := range c.members {
		group.Go(func() error { return do(m) })
	}
	return group.Wait()
}

// awaitServing returns once each member has answered a linearizable read.
func (c *etcdCluster) awaitServing(ctx context.Context) error {
	return c.each(func(m *etcdMember) error {
		return persist(ctx, 250*time.Millisecond, func(ctx context.Context) error {
			if _, err := m.direct.Get(ctx, ballastKey, clientv3.WithCountOnly()); err != nil {
				return fmt.Errorf("%s does not serve: %w", m.name, err)
			}
			return nil
		})
	})
}

// saveSnapshot includes all that was committed before it is called.
func (c *etcdCluster) saveSnapshot(ctx context.Context, path string) error {
	if err := c.awaitServing(ctx); err != nil {
		return err
	}
	stream, err := c.members[0].direct.SnapshotWithVersion(ctx)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(stream.Snapshot)
	return errors.Join(err, stream.Snapshot.Close(), os.WriteFile(path, data, 0o600))
}

// destroy kills all members and deletes their data.
func (c *etcdCluster) destroy() error {
	return c.each(func(m *etcdMember) error {
		m.kill()
		return os.RemoveAll(m.dir)
	})
}

// restoreSnapshot leaves the revision as it was saved, which is the harder case for watches.
func (c *etcdCluster) restoreSnapshot(ctx context.Context, path string) error {
	return c.each(func(m *etcdMember) error {
		return c.restorer.run(ctx, append([]string{"snapshot", "restore", path}, m.identity...)...)
	})
}
