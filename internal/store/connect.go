package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

func dialCluster(ctx context.Context, config Config) (*clientv3.Client, func() error, error) {
	// New blocks while it logs in. ctx may cut that short, but not end the client later.
	lifetime, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, abort)()
	// gRPC would otherwise wait up to two minutes to notice that etcd is back.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, time.Second
	options := []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 3 * time.Second})}
	if config.TLS != nil {
		// etcd's client applies these after its own, whose TLS settings could never change.
		options = append(options, grpc.WithTransportCredentials(config.TLS))
	}
	client, err := clientv3.New(clientv3.Config{
		Endpoints: config.Endpoints, Username: config.Username, Password: config.Password,
		DialTimeout: startTimeout, DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 3 * time.Second,
		DialOptions: options, Logger: zap.NewNop(), Context: lifetime,
	})
	if err != nil {
		return nil, nil, fmt.Errorf("etcd at %v: %w; check the endpoints, TLS and password", config.Endpoints, err)
	}
	return client, client.Close, nil
}

func startEmbedded(ctx context.Context, config Config) (*clientv3.Client, func() error, error) {
	lock, err := lockDataDir(config.DataDir)
	if err != nil {
		return nil, nil, err
	}
	settings := embed.NewConfig()
	settings.Dir = filepath.Join(config.DataDir, "etcd")
	settings.ListenPeerUrls, settings.ListenClientUrls, settings.AdvertiseClientUrls = nil, nil, nil
	// A lone member need not wait to elect itself.
	settings.TickMs, settings.ElectionMs = 10, 100
	// Ringward keeps its own history; etcd's only has to outlast one read.
	settings.AutoCompactionMode, settings.AutoCompactionRetention = embed.CompactorModePeriodic, callTimeout.String()
	// Past a quota, etcd refuses writes until an operator disarms its alarm, and none can reach this one.
	// The store bounds its own bytes, but a burst of snapshots could pass 2 GiB between two compactions.
	settings.QuotaBackendBytes = -1
	// No follower will ever need the raft log, and a short one replays quickly.
	settings.SnapshotCount, settings.SnapshotCatchUpEntries = 200, 10
	// Nor will anybody need the files behind the last snapshot. purgeLog sees to the log's.
	settings.MaxWalFiles, settings.MaxSnapFiles = 0, 2
	settings.LogLevel, settings.LogFormat = "panic", "console"

	server, err := startEtcd(settings)
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("open the store in %q: %w", config.DataDir, err), lock.Close())
	}
	purgeLog(server, config.Logger)
	client := v3client.New(server.Server)
	closeAll := func() error {
		_ = client.Close() // with no connection, it only ever reports its own cancellation
		server.Close()
		return lock.Close()
	}
	select {
	case <-server.Server.ReadyNotify():
		// A process that keeps dying young would otherwise never compact.
		_, _ = client.Compact(ctx, server.Server.KV().Rev()) // it may be compacted already, and the periodic one follows
		return client, closeAll, nil
	case <-server.Server.StopNotify():
		return nil, nil, errors.Join(fmt.Errorf("the store in %q stopped while it was opening", config.DataDir), closeAll())
	case <-ctx.Done():
		return nil, nil, errors.Join(ctx.Err(), closeAll())
	}
}

// lockDataDir fails at once where etcd would wait for ever.
func lockDataDir(dir string) (*fileutil.LockedFile, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	lock, err := fileutil.TryLockFile(filepath.Join(dir, "lock"), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fileutil.ErrLocked) {
		return nil, fmt.Errorf("data directory %q is in use by another coordinator; stop that one, or choose another with --data-dir", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	return lock, nil
}
