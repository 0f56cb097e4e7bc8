// Package store keeps rings in etcd and their current versions in memory.
//
// Reads come from memory. Update is the only way to change a ring: it commits by
// compare-and-swap on the ring's head, so any number of coordinators can share
// a store. Memory never steps back within a store: a ring that etcd's restore
// has rewound is served again only under a higher epoch.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/credentials"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// DefaultPrefix starts every key of a store unless Config says otherwise.
const DefaultPrefix = "/ringward/"

// Config says where a store is. Exactly one of DataDir and Endpoints is set.
type Config struct {
	// DataDir holds an embedded etcd.
	DataDir string

	// Endpoints are the members of an etcd cluster.
	Endpoints []string
	// TLS is nil for a cluster without it.
	TLS                credentials.TransportCredentials
	Username, Password string

	Prefix string
	Logger *slog.Logger

	// OnChange hears of each version before Read serves it, in order per ring,
	// and must not block. deltas lead to r from the last call's ring, or are nil.
	// r is nil if the ring is gone.
	OnChange func(name string, r *ring.Ring, deltas []*pb.Delta)
	// OnAttempt hears of each try at a commit before its callers do, and must not block.
	OnAttempt func(Attempt)

	// limits is lowered by tests.
	limits limits
}

// limits bound what is stored.
type limits struct {
	rings int
	// totalBytes is half of etcd's default quota; the rest awaits compaction.
	totalBytes uint64
	// These bound one ring's history.
	historyVersions, historyBytes uint64
	segmentVersions               uint64
	spentBytes                    int
	// deletedKept is how long a deleted ring remembers its request ids.
	deletedKept time.Duration
}

var defaultLimits = limits{
	rings: 1000, totalBytes: 1 << 30,
	historyVersions: 1000, historyBytes: 32 << 20, segmentVersions: 250,
	spentBytes: 512 << 10, deletedKept: 24 * time.Hour,
}

// Store is a coordinator's handle on the rings.
type Store struct {
	etcd      *clientv3.Client
	closeEtcd func() error
	endpoints []string
	keys      keys
	limits    limits
	log       *slog.Logger
	onChange  func(string, *ring.Ring, []*pb.Delta)
	onAttempt func(Attempt)

	// ctx ends at Close; work holds everything that runs under it.
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	// meta is the latest that any read has seen. Commits compare it, so an old one
	// only costs a retry.
	meta      atomic.Pointer[meta]
	metaMu    sync.Mutex
	confirmed confirmation
	// counting is held, before any ring's lock, by a commit that creates or deletes a ring.
	// Side by side, all but one would lose on the count, each with its snapshot in etcd's log.
	counting sync.Mutex

	mu    sync.RWMutex
	rings map[string]*tracked

	queues  queues
	dryRuns atomic.Int64
	reads   sharedReads
	hurry   chan struct{}
}

// Open connects, loads every ring and starts following changes. A new embedded
// store gets an empty default ring; a cluster is left untouched.
func Open(ctx context.Context, config Config) (*Store, error) {
	s := &Store{
		keys:      newKeys(cmp.Or(config.Prefix, DefaultPrefix)),
		limits:    cmp.Or(config.limits, defaultLimits),
		log:       cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		onChange:  config.OnChange,
		onAttempt: config.OnAttempt,
		endpoints: config.Endpoints,
		rings:     map[string]*tracked{},
		hurry:     make(chan struct{}, 1),
	}
	s.meta.Store(&meta{})
	if s.onChange == nil {
		s.onChange = func(string, *ring.Ring, []*pb.Delta) {}
	}
	connect := dialCluster
	if config.DataDir != "" {
		connect = startEmbedded
	}
	var err error
	if s.etcd, s.closeEtcd, err = connect(ctx, config); err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.load(ctx, config); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.work.Go(s.follow)
	return s, nil
}

// startTimeout lets an etcd that starts beside the coordinator come up.
const startTimeout = 10 * time.Second

func (s *Store) load(ctx context.Context, config Config) error {
	heads, err := s.awaitHeads(ctx)
	if err != nil {
		if ring.ReasonOf(err) == pb.Reason_REASON_UNAVAILABLE && config.DataDir == "" {
			return fmt.Errorf("etcd at %v: %w; check the endpoints, TLS and password", config.Endpoints, err)
		}
		return err
	}
	// One ring that will not load is no reason to withhold the others.
	if err := s.reconcile(ctx, heads); err != nil {
		s.log.Error("some rings did not load", "error", err)
	}
	if config.DataDir == "" {
		if s.ID() == "" {
			// Only the others can tell a wiped etcd from a new one.
			_, _, err = s.readCandidates(ctx, startTimeout)
		}
		return err
	}
	// Any candidate here is this coordinator's former self, and need not be waited out.
	if _, err = s.txn(ctx, startTimeout, nil, clientv3.OpDelete(s.keys.candidates(), clientv3.WithPrefix())); err == nil && s.ID() == "" {
		_, err = s.Update(ctx, Change{Ring: ring.DefaultName, Edit: func(d *ring.Draft) error { return d.Create(nil) }})
	}
	return err
}

// ID is the store's id; empty until the store is initialised.
func (s *Store) ID() string { return s.meta.Load().GetStoreId() }

// Close stops all work. Changes under way fail as unavailable.
func (s *Store) Close() error {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.work.Wait()
	return s.closeEtcd()
}
