package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/pause"
	"github.com/ringward/ringward/internal/ring"
)

const firstPause = 50 * time.Millisecond

// rotation tries the coordinators in turn, with a pause after each round.
type rotation struct {
	pool *pool
	// index is the coordinator whose turn it is.
	index    int
	failed   int
	pauses   backoff.ExponentialBackOff
	failures failures
}

func (p *pool) rotate(maxPause time.Duration) *rotation {
	return &rotation{pool: p, index: int(p.preferred.Load()), pauses: pause.Growing(firstPause, 2, maxPause)}
}

func (r *rotation) address() string { return r.pool.addresses[r.index] }

// note records why the present coordinator failed.
func (r *rotation) note(err error) {
	if r.failures == nil {
		r.failures = failures{}
	}
	// Having no answer yet says less than whatever was learned before.
	if r.failures[r.address()] == nil || !errors.Is(err, errConnecting) {
		r.failures[r.address()] = publicError(err, err)
	}
}

// advance passes the turn on, and gives the pause that is due first.
func (r *rotation) advance() time.Duration {
	r.index = r.pool.after(r.index)
	if r.failed++; r.failed%len(r.pool.addresses) != 0 {
		return 0
	}
	return r.pauses.NextBackOff()
}

// storeLost tells that there is nothing to wait for: every coordinator has failed,
// and those that answer have been without etcd for seconds.
func (r *rotation) storeLost() bool {
	lost := false
	for _, err := range r.failures {
		if errors.Is(err, errConnecting) || overloaded(err) {
			return false
		}
		lost = lost || ReasonOf(err) == pb.Reason_REASON_STORE_LOST
	}
	return lost && len(r.failures) == len(r.pool.addresses)
}

// allFailTLS tells that the fault is in the settings, and not in one coordinator.
func (r *rotation) allFailTLS() bool {
	return !slices.ContainsFunc(r.pool.addresses, func(address string) bool { return !errors.Is(r.failures[address], ErrTLS) })
}

// restart begins again with the first round and the shortest pause.
func (r *rotation) restart() {
	r.failed = 0
	r.pauses.Reset()
}

// failures holds the last error from each address.
type failures map[string]error

// err names every address with its error, and matches each of those. Its reason
// is the most telling one. There must be at least one failure.
func (f failures) err() error {
	var lines []string
	var causes []error
	summary := status.Convert(unavailable(""))
	for _, address := range slices.Sorted(maps.Keys(f)) {
		lines, causes = append(lines, address+": "+f[address].Error()), append(causes, f[address])
		if !transient(f[address]) {
			summary = status.Convert(f[address])
		}
	}
	wire := summary.Proto()
	wire.Message = strings.Join(lines, "; ")
	return publicError(status.ErrorProto(wire), causes...)
}

// gaveUp is the error of a wait that ctx ended; last is why it had lasted so long.
func gaveUp(ctx context.Context, last error) error {
	if errors.Is(context.Cause(ctx), ErrUnavailable) {
		return publicError(unavailable(fmt.Sprintf("no coordinator is available: %v", last)), last)
	}
	err := unavailable(fmt.Sprintf("%v before a coordinator could answer: %v", ctx.Err(), last))
	return publicError(ring.WithCode(err, status.FromContextError(ctx.Err()).Code()), last)
}
