package client_test

import (
	"context"
	"errors"
	"net"
	"os"

	"golang.org/x/sync/errgroup"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/server"
	"github.com/ringward/ringward/internal/store"
	"github.com/ringward/ringward/internal/web"
)

// startCoordinator stands in for "coordinator serve". Examples have no testing.T,
// which coordinatortest needs.
func startCoordinator() (address string, stop func()) {
	dir := must(os.MkdirTemp("", "example"))
	ctx, cancel := context.WithCancel(context.Background())
	s := must(server.Open(ctx, store.Config{DataDir: dir}, web.Site{}))
	rpc, pages := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	var serving errgroup.Group
	serving.Go(func() error { return s.Serve(ctx, rpc, pages) })
	return rpc.Addr().String(), func() {
		cancel()
		if err := errors.Join(serving.Wait(), s.Close(), os.RemoveAll(dir)); err != nil {
			panic(err)
		}
	}
}

// startRing gives a client of a new coordinator that has a ring named "cache".
func startRing(replicas uint32, ids ...string) (c *client.Client, stop func()) {
	address, stopCoordinator := startCoordinator()
	c = must(client.New(address))
	request := &pb.ApplyRingRequest{Ring: "cache", Settings: &pb.Settings{Replicas: &replicas}}
	for _, id := range ids {
		request.Nodes = append(request.Nodes, &pb.Node{Id: id})
	}
	must(c.API().ApplyRing(context.Background(), request))
	return c, func() {
		_ = c.Close() // only a cache file can fail it
		stopCoordinator()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
