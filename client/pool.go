package client

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
)

const (
	// maxReplyBytes fits the description of the largest ring.
	maxReplyBytes = 256 << 20
	// windowBytes of a snapshot or a backup arrive in one round trip. gRPC's own windows grow no larger.
	windowBytes = 16 << 20
	// redialAfter keeps any number of callers from flooding an address with dials.
	redialAfter = 100 * time.Millisecond
	// A connection attempt gets a head start before the next address is dialed too.
	// All of them together take no longer than maxHeadStarts.
	maxHeadStart  = 250 * time.Millisecond
	maxHeadStarts = time.Second
)

// pool holds at most one link to each coordinator.
type pool struct {
	// addresses are shuffled, so that clients spread out, also when they fail over.
	addresses   []string
	dialOptions []grpc.DialOption
	// plain is set unless an option of this package turned TLS on.
	plain bool
	// preferred indexes the address to try first.
	preferred atomic.Int64
	// connected is set once any coordinator has answered.
	connected atomic.Bool

	// open ends, with ErrClosed, at close.
	open    context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup

	mu sync.Mutex
	// links has the last link to each address, or nil.
	links []*link
}

func newPool(servers string, plain bool, options []grpc.DialOption) (*pool, error) {
	addresses, err := parseServers(servers)
	if err != nil {
		return nil, err
	}
	rand.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
	p := &pool{addresses: addresses, plain: plain, links: make([]*link, len(addresses)), dialOptions: append([]grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplyBytes)),
		// Spread over the addresses behind one name too, and wait for no TXT record.
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"pick_first": {"shuffleAddressList": true}}]}`),
		grpc.WithDisableServiceConfig(),
		// Windows that adapt would have the coordinator answer a ping after each heartbeat.
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes),
	}, options...)}
	// gRPC checks targets and options without connecting.
	for _, address := range addresses {
		conn, err := grpc.NewClient(address, p.dialOptions...)
		if err != nil {
			return nil, fmt.Errorf("coordinator %q: %w", address, err)
		}
		_ = conn.Close() // only a second Close fails
	}
	p.open, p.cancel = context.WithCancelCause(context.Background())
	return p, nil
}

// connect gives a ready link to an address. After errConnecting, the attempt goes
// on, and a later call finds its result.
func (p *pool) connect(ctx context.Context, index int) (*link, error) {
	l, err := p.linkTo(index)
	if err != nil {
		return nil, err
	}
	if err := l.await(ctx, min(maxHeadStart, maxHeadStarts/time.Duration(len(p.addresses)))); err != nil {
		return nil, err
	}
	return l, nil
}

func (p *pool) linkTo(index int) (*link, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open.Err() != nil {
		return nil, ErrClosed
	}
	if l := p.links[index]; l != nil && (!l.failed() || time.Since(l.dialed) < redialAfter) {
		return l, nil
	}
	conn, err := grpc.NewClient(p.addresses[index], p.dialOptions...)
	if err != nil {
		return nil, err
	}
	l := newLink(p.open, conn, func(ctx context.Context, report string) error { return p.diagnose(ctx, p.addresses[index], report) })
	p.links[index] = l
	p.running.Go(func() { l.run(func() { p.connected.Store(true) }) })
	return l, nil
}

// after gives the index of the address that follows one.
func (p *pool) after(index int) int { return (index + 1) % len(p.addresses) }

// passOver has later calls start at the next address, if they would start at this one.
func (p *pool) passOver(index int) { p.preferred.CompareAndSwap(int64(index), int64(p.after(index))) }

// unanswered is the error for a wait that ended before any attempt did.
func (p *pool) unanswered() error {
	return fmt.Errorf("%s: %w", strings.Join(slices.Sorted(slices.Values(p.addresses)), ", "), errNoReply)
}

func (p *pool) close() {
	p.mu.Lock()
	p.cancel(ErrClosed)
	p.mu.Unlock()
	p.running.Wait()
}
