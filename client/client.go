// Package client routes keys to nodes from a local copy of a ring, which it
// keeps current by streaming changes from Ringward's coordinators.
//
//	c, err := client.New("10.0.0.1:7400,10.0.0.2:7400")
//	r, err := c.Watch(ctx, "cache")
//	node, err := r.Lookup("user:42")
//
// It guarantees that:
//   - A lookup takes no lock, allocates nothing and never waits for the network.
//   - At one version, a lookup here and one at a coordinator give the same nodes.
//   - A version is served only after its digest is checked. It gives way to an
//     earlier one only when the store was restored from a backup.
//   - Whatever happens to the coordinators, lookups go on from the last good
//     version, and [Ring.Status] tells what is wrong.
//   - A change takes effect once, however often it has to be sent.
//
// Everything is safe for concurrent use. An empty ring name means "default".
package client

import (
	"errors"
	"log/slog"
	"sync"

	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// Client talks to the coordinators of one store.
type Client struct {
	pool *pool
	log  *slog.Logger

	mu sync.Mutex
	// rings holds those that are open. It is nil after Close.
	rings map[*Ring]struct{}
}

// Option configures a [Client].
type Option func(*config)

type config struct {
	security
	dialOptions []grpc.DialOption
	log         *slog.Logger
}

// WithDialOptions adds gRPC's options to every connection. They overrule this package's.
func WithDialOptions(options ...grpc.DialOption) Option {
	return func(c *config) { c.dialOptions = append(c.dialOptions, options...) }
}

// WithLogger has the client log when a ring stops or resumes being updated, and
// trouble with a file. By default it logs nothing.
func WithLogger(log *slog.Logger) Option {
	return func(c *config) { c.log = log }
}

// New makes a client for a comma-separated list of coordinators, each host:port
// or a gRPC target. It connects on first use, to one picked at random.
func New(servers string, options ...Option) (*Client, error) {
	var settings config
	for _, option := range options {
		option(&settings)
	}
	if settings.log == nil {
		settings.log = slog.New(slog.DiscardHandler)
	}
	secured, err := settings.securityOptions()
	if err != nil {
		return nil, err
	}
	p, err := newPool(servers, !settings.useTLS, append(secured, settings.dialOptions...))
	if err != nil {
		return nil, err
	}
	return &Client{pool: p, log: settings.log, rings: map[*Ring]struct{}{}}, nil
}

// API gives every call of the coordinator's service, with failover.
//
// A changing request without a request id is sent with a new one, so retries are
// safe. A call that finds a coordinator unavailable, silent or overloaded goes to the
// next, until its context ends or, if that has no deadline, for 30 seconds. A client
// that has never had a connection gives up within 2 seconds instead, as its
// addresses are probably wrong.
//
// A stream opens on a coordinator that answers, and ends as unavailable if that
// one fails. Use [Client.Watch] to have it resumed.
func (c *Client) API() pb.CoordinatorServiceClient {
	return pb.NewCoordinatorServiceClient(failover{c.pool})
}

// Close closes the client's rings, as [Ring.Close] does, and its connections.
// Calls under way fail with [ErrClosed].
func (c *Client) Close() error {
	c.mu.Lock()
	rings := c.rings
	c.rings = nil
	c.mu.Unlock()
	var err error
	for r := range rings {
		err = errors.Join(err, r.Close())
	}
	c.pool.close()
	return err
}
