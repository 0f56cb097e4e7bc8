// Package grpcring sends each gRPC call to the node that owns its key.
//
//	conn, err := grpcring.NewClient(c, "cache", credentials)
//	reply, err := pb.NewCacheClient(conn).Get(grpcring.WithKey(ctx, "user:42"), request)
//
// It guarantees that:
//   - A call goes to the node that [client.View.Lookup] names or, if that one cannot
//     be connected to, to the next of the first three [client.View.Candidates].
//     [WithAnyReader] and [BoundedLoads] let it go elsewhere.
//   - On a ring with handoff it goes only to the key's primary, unless it is marked
//     with [WithNearestReplica]. It waits while the shard moves, and a unary call is
//     sent again if a node refuses it as moving. No other failure is retried.
//   - An address is dialled only when a call needs it, and once for all its nodes.
//     The connection outlives ring versions, until no node at the address serves.
//   - A change to the ring ends no call in flight.
//   - Choosing a connected node allocates nothing, and takes no lock unless loads
//     are bounded.
//   - A call that the ring has no node for fails at once, even with
//     [grpc.WaitForReady]. [client.ReasonOf] tells why.
//
// It builds on APIs that grpc-go calls experimental.
package grpcring

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"google.golang.org/grpc"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/bounded"
	"github.com/ringward/ringward/internal/ring"
)

const (
	// defaultConnectTimeout outlasts one lost SYN, which TCP sends again after a second.
	defaultConnectTimeout = 2 * time.Second
	defaultMoveTimeout    = 30 * time.Second
)

// config is what the parts of one channel share.
type config struct {
	zone           string
	connectTimeout time.Duration
	moveTimeout    time.Duration
	serviceConfig  string
	watchOptions   []client.WatchOption
	routed         routedVersion
	// loads is nil without BoundedLoads, and invalid is why that option was refused.
	loads   *bounded.Loads
	invalid error
}

// option is a dial option that only [DialOptions] acts on.
type option struct {
	grpc.EmptyDialOption
	set func(*config)
}

// NewClient is [grpc.NewClient] for the nodes of a ring, which it follows through c.
// It takes gRPC's options and this package's. Closing the connection leaves c open.
func NewClient(c *client.Client, ring string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	settings := configOf(options)
	if settings.invalid != nil {
		return nil, fmt.Errorf("grpcring: %w", settings.invalid)
	}
	return grpc.NewClient(targetScheme+":///"+url.PathEscape(ring), settings.dialOptions(c, options)...)
}

// DialOptions is for code that calls [grpc.NewClient] itself, with a target such as
// "ringward:///cache". It gives the options and what routing needs, for one connection.
func DialOptions(c *client.Client, options ...grpc.DialOption) []grpc.DialOption {
	return configOf(options).dialOptions(c, options)
}

func configOf(options []grpc.DialOption) *config {
	settings := &config{connectTimeout: defaultConnectTimeout, moveTimeout: defaultMoveTimeout, serviceConfig: "{}"}
	settings.routed.announce(ring.Stamp{})
	for _, given := range options {
		if ours, ok := given.(option); ok {
			ours.set(settings)
		}
	}
	return settings
}

func (c *config) dialOptions(coordinator *client.Client, options []grpc.DialOption) []grpc.DialOption {
	// Ours are the innermost interceptors, so the caller's see one call however often it is sent.
	return append(slices.Clip(options),
		grpc.WithResolvers(&resolverBuilder{client: coordinator, config: c}),
		grpc.WithChainUnaryInterceptor(c.interceptCall),
		grpc.WithChainStreamInterceptor(c.interceptStream))
}

// Zone names the caller's zone, for calls marked with [WithNearestReplica].
func Zone(zone string) grpc.DialOption {
	return option{set: func(c *config) { c.zone = zone }}
}

// ConnectTimeout is how long calls wait for a new connection before they pass over
// its node; 2 seconds by default. The attempt goes on, and if it succeeds they return.
func ConnectTimeout(timeout time.Duration) grpc.DialOption {
	return option{set: func(c *config) { c.connectTimeout = timeout }}
}

// MoveTimeout is how long a call without a deadline waits for a moving shard; 30
// seconds by default.
func MoveTimeout(timeout time.Duration) grpc.DialOption {
	return option{set: func(c *config) { c.moveTimeout = timeout }}
}

// ServiceConfig takes the place of [grpc.WithDefaultServiceConfig], which gRPC ignores
// on these channels. Use it for retry policies and timeouts; its balancer is overruled.
func ServiceConfig(json string) grpc.DialOption {
	return option{set: func(c *config) { c.serviceConfig = json }}
}

// WatchOptions passes options, such as [client.WithCacheFile], to [client.Client.Watch].
func WatchOptions(options ...client.WatchOption) grpc.DialOption {
	return option{set: func(c *config) { c.watchOptions = append(c.watchOptions, options...) }}
}
