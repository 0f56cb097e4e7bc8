// Package coordinatortest runs real coordinators inside a test's process.
package coordinatortest

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/server"
	"github.com/ringward/ringward/internal/store"
	"github.com/ringward/ringward/internal/web"
)

// Coordinator listens on loopback until Stop or the end of its test.
type Coordinator struct {
	Addr, HTTPAddr string
	// API is a plain gRPC client, with the default limits.
	API pb.CoordinatorServiceClient
	// Stop shuts the coordinator down and closes its store.
	Stop func()
}

// Embedded starts a coordinator on a new embedded store.
func Embedded(t testing.TB) *Coordinator {
	t.Helper()
	return Start(t, store.Config{DataDir: t.TempDir()})
}

// OnEtcd starts a coordinator on the etcd at endpoint.
func OnEtcd(t testing.TB, endpoint string) *Coordinator {
	t.Helper()
	return Start(t, store.Config{Endpoints: []string{endpoint}})
}

// Start starts a coordinator on any store. Each of prepare may change it before it serves.
func Start(t testing.TB, config store.Config, prepare ...func(*server.Server)) *Coordinator {
	t.Helper()
	s, err := server.Open(t.Context(), config, web.Site{})
	require.NoError(t, err)
	for _, change := range prepare {
		change(s)
	}
	rpc, pages := nettest.Listen(t), nettest.Listen(t)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, rpc, pages) }()

	c := &Coordinator{Addr: rpc.Addr().String(), HTTPAddr: pages.Addr().String()}
	c.Stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-served)
		assert.NoError(t, s.Close())
	})
	t.Cleanup(c.Stop)
	c.API = pb.NewCoordinatorServiceClient(Dial(t, c.Addr))
	return c
}

// Client makes a client that closes when the test ends.
func Client(t testing.TB, servers string, options ...client.Option) *client.Client {
	t.Helper()
	c, err := client.New(servers, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

// Dial opens a connection that closes when the test ends.
func Dial(t testing.TB, addr string, options ...grpc.DialOption) *grpc.ClientConn {
	t.Helper()
	connection, err := grpc.NewClient(addr, append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, connection.Close()) })
	return connection
}
