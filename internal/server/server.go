// Package server is the coordinator: the gRPC service over a store, with its
// health and metrics endpoints.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/control"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
	"github.com/ringward/ringward/internal/watch"
)

// drainTimeout is how long calls under way may hold up a shutdown.
const drainTimeout = time.Second

// Server is one coordinator.
type Server struct {
	pb.UnimplementedCoordinatorServiceServer

	// Advertise, if set before Serve, is where other coordinators reach this one in
	// place of the address that it listens on.
	Advertise string
	// Site is the one that Open was given.
	Site Site
	// Traces, if set before Serve, takes a span for each call.
	Traces trace.TracerProvider
	// MaxStreams, if set before Serve, replaces DefaultMaxStreams.
	MaxStreams int
	// ShutdownDelay, if set before Serve, is how long it goes on, not ready, after its context ends.
	ShutdownDelay time.Duration

	store   *store.Store
	hub     watch.Hub
	control *control.Controller
	peers   peers
	log     *slog.Logger
	metrics *metrics

	streams streamCount
	heavy   *heavyWork
	// leaving is set once the server has been told to stop.
	leaving atomic.Bool
	// restoring is held by the one Restore call that may run.
	restoring sync.Mutex

	authority *access.Authority
	// guarded has each open *guardedStream as a key.
	guarded         sync.Map
	raises          raises
	unauthenticated prometheus.Counter

	// running ends when the server begins to stop.
	running context.Context
	stop    context.CancelFunc
}

// Open opens the store that config names. The caller must Close the server.
func Open(ctx context.Context, config store.Config, site Site) (*Server, error) {
	s := &Server{Site: site, heavy: newHeavyWork(), log: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))}
	s.metrics = newMetrics()
	s.authority, s.unauthenticated = &access.Authority{}, newUnauthenticatedCounter()
	config.OnChange = s.hub.Publish
	config.OnAttempt = func(a store.Attempt) {
		s.metrics.noteAttempt(a)
		traceAttempt(a)
	}
	var err error
	if s.store, err = store.Open(ctx, config); err != nil {
		return nil, err
	}
	s.running, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.control = control.New(s.store, s.log)
	s.exportState()
	return s, nil
}

// Close closes the store. Serve must have returned.
func (s *Server) Close() error {
	s.stop()
	s.peers.close()
	return s.store.Close()
}

// Serve answers on both listeners until ctx ends, then shuts down and closes
// them. It may be called once.
func (s *Server) Serve(ctx context.Context, rpcListener, httpListener net.Listener) error {
	s.peers.traced = s.tracedDialing()
	bridge, err := newBridge()
	if err != nil {
		return err
	}
	defer func() { _ = bridge.conn.Close() }() // only a second Close fails
	handler, err := s.httpHandler(bridge)
	if err != nil {
		return err
	}
	rpc, bridged := s.newGRPC(append(s.bufferOptions(), s.transportOption())...), s.newGRPC(bridge.serverOptions()...)
	checks := health.NewServer()
	checks.SetServingStatus(pb.CoordinatorService_ServiceDesc.ServiceName, healthpb.HealthCheckResponse_SERVING)
	healthpb.RegisterHealthServer(rpc, checks)
	reflection.Register(rpc)
	s.metrics.rpc.InitializeMetrics(rpc)
	web := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	limitHTTP(web)
	web.Handler = s.authenticateHTTP(web.Handler)

	ctx, stopLingering := s.linger(ctx, checks.Shutdown)
	defer stopLingering()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return unless(rpc.Serve(rpcListener), grpc.ErrServerStopped) })
	group.Go(func() error { return unless(bridged.Serve(bridge.listener), grpc.ErrServerStopped) })
	group.Go(func() error { return unless(s.serveHTTP(web, httpListener), http.ErrServerClosed) })
	group.Go(func() error {
		s.authority.Follow(ctx, s.log, s.reviewStreams)
		return nil
	})
	group.Go(func() error {
		s.control.Run(ctx, cmp.Or(s.Advertise, rpcListener.Addr().String()))
		return nil
	})
	group.Go(func() error {
		s.hub.BeatUntil(ctx)
		checks.Shutdown()
		s.stop()
		// A stream whose reader has stopped would block a graceful stop for ever.
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		defer context.AfterFunc(draining, rpc.Stop)()
		defer bridged.Stop()
		rpc.GracefulStop()
		_ = web.Shutdown(draining) // Close ends what is left
		return web.Close()
	})
	return group.Wait()
}

func (s *Server) newGRPC(first ...grpc.ServerOption) *grpc.Server {
	rpc := grpc.NewServer(slices.Concat(first, s.tracedServing(), s.interceptors(), s.admissionOptions(), []grpc.ServerOption{
		grpc.InTapHandle(s.authenticate),
		grpc.ForceServerCodecV2(newFrameCodec()),
		grpc.MaxHeaderListSize(maxHeaderBytes), grpc.ConnectionTimeout(30 * time.Second),
		// Workers keep their grown stacks, which a short call otherwise pays for.
		grpc.NumStreamWorkers(uint32(8 * runtime.GOMAXPROCS(0))),
		// Pings find readers that vanished, and are allowed from clients that want the same.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, Timeout: 20 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	})...)
	rpc.RegisterService(s.sizedService(), s)
	return rpc
}

func unless(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

func ringName(given string) string { return cmp.Or(given, ring.DefaultName) }
