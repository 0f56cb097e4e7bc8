package grpcring

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

// gRPC reads a picker's error in two ways. A status ends the call at once. Any other
// error fails it as Unavailable, or holds it for the next picker if it has WaitForReady.

var (
	errNoKey     = status.Error(codes.Internal, "grpcring: the call has no key; make it with the context from grpcring.WithKey(ctx, key)")
	errNoAddress = errors.New(`it has no address; give it one with "node update"`)
)

// refusal makes an error of package client end a call, and keeps its reason. The code
// changes because gRPC reserves NotFound, InvalidArgument and the like for servers.
func refusal(err error) error {
	code := codes.Unavailable
	if errors.Is(err, client.ErrKeyTooLong) {
		code = codes.Internal
	}
	return ring.WithCode(fmt.Errorf("grpcring: %w", err), code)
}

// outage drops an error's status, so that calls with WaitForReady outlast it.
func outage(err error) error { return errors.New("grpcring: " + err.Error()) }

// failure is why a node could not be connected to.
type failure struct {
	node  *client.Node
	cause error
}

// unreachableError lists the candidates that a call tried, in order.
type unreachableError []failure

func (e unreachableError) Error() string {
	parts := make([]string, len(e))
	for i, f := range e {
		parts[i] = fmt.Sprintf("node %q: %v", f.node.ID, f.cause)
	}
	return "grpcring: cannot connect to any node for the key: " + strings.Join(parts, "; ")
}
