package grpcring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/attributes"
	"google.golang.org/grpc/balancer"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/serviceconfig"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/pause"
)

const (
	targetScheme = "ringward"
	// unsetAuthority is the channel's authority unless its user chose one. It is never sent.
	unsetAuthority = "ringward.invalid"

	// Calls wait for the first try at a ring. Later tries get longer, for a slow link.
	firstWatchTimeout = 2 * time.Second
	maxWatchTimeout   = 30 * time.Second
	watchPause        = 500 * time.Millisecond
)

// resolution is what the resolver tells the balancer: a view, or why there is none.
type resolution struct {
	*config
	view *client.View
	err  error
}

type resolutionKey struct{}

type resolverBuilder struct {
	client *client.Client
	config *config
	// name is the ring of the first target.
	name   string
	naming sync.Once
	// lastView outlives the resolver, which gRPC closes on an idle channel. That may
	// then wake while no coordinator answers.
	lastView atomic.Pointer[client.View]
}

func (*resolverBuilder) Scheme() string { return targetScheme }

func (*resolverBuilder) OverrideAuthority(resolver.Target) string { return unsetAuthority }

func (b *resolverBuilder) Build(target resolver.Target, channel resolver.ClientConn, options resolver.BuildOptions) (resolver.Resolver, error) {
	if b.naming.Do(func() { b.name = target.Endpoint() }); b.name != target.Endpoint() {
		return nil, fmt.Errorf("grpcring: these dial options already serve ring %q; call DialOptions for each connection", b.name)
	}
	if b.config.invalid != nil {
		return nil, fmt.Errorf("grpcring: %w", b.config.invalid)
	}
	if options.DisableServiceConfig {
		return nil, errors.New("grpcring: the service config selects the balancer; remove grpc.WithDisableServiceConfig")
	}
	serviceConfig, err := withOurBalancer(channel, b.config.serviceConfig)
	if err != nil {
		return nil, fmt.Errorf("grpcring: the service config is not valid: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	r := &ringResolver{resolverBuilder: b, channel: channel, serviceConfig: serviceConfig, cancel: cancel}
	// gRPC holds every call until the first update, even those that have no key.
	r.report(nil, balancer.ErrNoSubConnAvailable)
	r.running.Go(func() { r.run(ctx) })
	return r, nil
}

func withOurBalancer(channel resolver.ClientConn, serviceConfig string) (*serviceconfig.ParseResult, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(serviceConfig), &fields); err != nil {
		return nil, err
	}
	if fields == nil {
		return nil, errors.New("it is null, not an object")
	}
	fields["loadBalancingConfig"] = json.RawMessage(`[{"` + balancerName + `": {}}]`)
	merged, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	parsed := channel.ParseServiceConfig(string(merged))
	return parsed, parsed.Err
}

// ringResolver follows one ring for one channel.
type ringResolver struct {
	*resolverBuilder
	channel       resolver.ClientConn
	serviceConfig *serviceconfig.ParseResult
	cancel        context.CancelFunc
	running       sync.WaitGroup
}

// ResolveNow has nothing to do, as versions are pushed.
func (*ringResolver) ResolveNow(resolver.ResolveNowOptions) {}

func (r *ringResolver) Close() {
	r.cancel()
	r.running.Wait()
}

func (r *ringResolver) run(ctx context.Context) {
	for timeout := firstWatchTimeout; ; timeout = min(2*timeout, maxWatchTimeout) {
		bounded, cancel := context.WithTimeout(ctx, timeout)
		ring, err := r.client.Watch(bounded, r.name, r.config.watchOptions...)
		cancel()
		if err == nil {
			r.follow(ctx, ring)
			return
		}
		r.reportFailure(err)
		if !pause.For(ctx, watchPause) {
			return
		}
	}
}

func (r *ringResolver) follow(ctx context.Context, ring *client.Ring) {
	first := ring.Snapshot()
	r.report(first, nil)
	for change := range ring.ChangesSince(ctx, first) {
		r.report(change.After, nil)
	}
	r.lastView.Store(ring.Snapshot())
	_ = ring.Close() // only the cache file can fail, which the client logs
}

func (r *ringResolver) reportFailure(err error) {
	switch last := r.lastView.Load(); {
	case last != nil:
		r.report(last, nil)
	case errors.Is(err, client.ErrUnavailable), errors.Is(err, context.DeadlineExceeded):
		r.report(nil, outage(err))
	default:
		r.report(nil, refusal(err))
	}
}

// report lists no endpoints: the balancer takes the few that it needs from the view.
func (r *ringResolver) report(view *client.View, err error) {
	_ = r.channel.UpdateState(resolver.State{ // the balancer refuses no resolution
		ServiceConfig: r.serviceConfig,
		Attributes:    attributes.New(resolutionKey{}, &resolution{r.config, view, err}),
	})
}
