package main

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/server"
	"github.com/ringward/ringward/internal/store"
	"github.com/ringward/ringward/internal/web"
)

// anyLoopbackPort is the only address that anything here listens on.
const anyLoopbackPort = "127.0.0.1:0"

// lab is a coordinator with its default settings, and owns all else that a section starts.
type lab struct {
	scale
	dir         string
	coordinator string
	webURL      string
	api         pb.CoordinatorServiceClient
	rings       int
	closers     []func() error
	// secured, once set, goes for all processes, connections and clients that follow.
	secured *secrets
}

func openLab(ctx context.Context, size scale) (*lab, error) {
	dir, err := os.MkdirTemp("", "ringward-bench-")
	if err != nil {
		return nil, err
	}
	l := &lab{scale: size, dir: dir}
	l.onClose(func() error { return os.RemoveAll(dir) })
	if err := l.startCoordinator(ctx); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

func (l *lab) onClose(closer func() error) { l.closers = append(l.closers, closer) }

func (l *lab) close() error {
	var err error
	for _, closer := range slices.Backward(l.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (l *lab) startCoordinator(ctx context.Context) error {
	s, err := server.Open(ctx, store.Config{DataDir: filepath.Join(l.dir, "coordinator")}, web.Site{})
	if err != nil {
		return err
	}
	l.onClose(s.Close)
	rpc, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return err
	}
	pages, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return errors.Join(err, rpc.Close())
	}
	serving, stop := context.WithCancel(ctx)
	l.serve(func() error { return s.Serve(serving, rpc, pages) }, stop)
	l.coordinator, l.webURL = rpc.Addr().String(), "http://"+pages.Addr().String()
	connection, err := l.dial(l.coordinator)
	l.api = pb.NewCoordinatorServiceClient(connection)
	return err
}

// serve runs a server until the lab closes.
func (l *lab) serve(run func() error, stop func()) {
	served := make(chan error, 1)
	go func() { served <- run() }()
	l.onClose(func() error {
		stop()
		return <-served
	})
}

// dial gives every contender the same default gRPC client.
func (l *lab) dial(address string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	security := []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}
	if l.secured != nil {
		security = l.secured.dialOptions()
	}
	connection, err := grpc.NewClient(address, append(security, options...)...)
	if err == nil {
		l.onClose(connection.Close)
	}
	return connection, err
}

func (l *lab) dialMany(address string, count int) (connections []*grpc.ClientConn, err error) {
	connections = make([]*grpc.ClientConn, count)
	for i := 0; err == nil && i < count; i++ {
		connections[i], err = l.dial(address)
	}
	return connections, err
}

// createRing gives the name of a new ring.
func (l *lab) createRing(ctx context.Context, settings *pb.Settings, nodes []*pb.Node) (string, error) {
	l.rings++
	name := "ring-" + strconv.Itoa(l.rings)
	_, err := l.api.ApplyRing(ctx, &pb.ApplyRingRequest{Ring: name, Settings: settings, Nodes: nodes})
	return name, err
}

// changeRing gives the version that the step made.
func (l *lab) changeRing(ctx context.Context, name string, s step) (uint64, error) {
	options := freshRequest()
	if s.joins {
		added, err := l.api.AddNode(ctx, &pb.AddNodeRequest{Ring: name, Node: newNode(s.ordinal), Options: options})
		return added.GetResult().GetStamp().GetVersion(), err
	}
	removed, err := l.api.RemoveNode(ctx, &pb.RemoveNodeRequest{Ring: name, Ids: []string{nodeID(s.ordinal)}, Options: options})
	return removed.GetResult().GetStamp().GetVersion(), err
}

// connect makes a client that closes with the lab.
func (l *lab) connect(servers string, options ...client.Option) (*client.Client, error) {
	if l.secured != nil {
		options = append(l.secured.clientOptions(), options...)
	}
	c, err := client.New(servers, options...)
	if err == nil {
		l.onClose(c.Close)
	}
	return c, err
}

// watch caches a ring in a new client.
func (l *lab) watch(ctx context.Context, name string) (*client.Ring, error) {
	c, err := l.connect(l.coordinator)
	if err != nil {
		return nil, err
	}
	return c.Watch(ctx, name)
}

// cachedRing is createRing, then watch.
func (l *lab) cachedRing(ctx context.Context, settings *pb.Settings, nodes []*pb.Node) (*client.Ring, error) {
	name, err := l.createRing(ctx, settings, nodes)
	if err != nil {
		return nil, err
	}
	return l.watch(ctx, name)
}
