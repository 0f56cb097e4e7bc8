package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

const (
	formatTable = "table"
	formatJSON  = "json"
	formatTSV   = "tsv"
)

// A read that takes long has met an outage, while a change may be placing a large ring.
const (
	readTimeout   = 10 * time.Second
	changeTimeout = time.Minute
)

// remote is what every command that calls a coordinator has.
type remote struct {
	Process
	cmd *cobra.Command

	dialFlags
	ring, format string
	timeout      time.Duration
	advice       outageAdvice
}

// newRemote adds the shared flags to cmd.
func newRemote(p Process, cmd *cobra.Command, timeout time.Duration, moreFormats ...string) *remote {
	r := &remote{Process: p, cmd: cmd, ring: ring.DefaultName, timeout: timeout}
	r.advice = outageAdvice{unreachable: reachAdvice, timeout: reachAdvice, storeLost: waitAdvice}
	flags := cmd.Flags()
	r.addDialFlags(cmd)
	flags.Var(parsed(&r.ring, "name", ringName), "ring", "the ring's name")
	flags.Var(parsed(&r.timeout, "duration", positiveDuration), "timeout", "how long to wait for an answer")
	addChoice(cmd, &r.format, "output", "o", "the form of the output", append([]string{formatTable, formatJSON}, moreFormats...)...)
	allowVariables(flags, "ring", "timeout", "output")
	completeFlag(cmd, "ring", r.completeRings)
	return r
}

func ringName(text string) (string, error) { return text, ring.CheckName(text) }

// nameRing takes the ring's name from an argument or a file. That overrides the
// variable, which is only a default, but must agree with the flag.
func (r *remote) nameRing(name, source string) error {
	if r.cmd.Flags().Changed("ring") && r.ring != name {
		return usagef("%s names ring %q, but --ring names %q; keep one", source, name, r.ring)
	}
	r.ring = name
	return nil
}

// api is short so that its methods can be named in call.
type api = pb.CoordinatorServiceClient

// method is one of api's unary methods.
type method[Request, Response any] func(api, context.Context, Request, ...grpc.CallOption) (Response, error)

// call makes one call, on a connection of its own.
func call[Request, Response any](r *remote, m method[Request, Response], request Request) (response Response, err error) {
	err = r.connected(func(ctx context.Context, c *client.Client) error {
		response, err = m(c.API(), ctx, request)
		return err
	})
	return response, err
}

// connected runs use with a client, and with a context that ends at the timeout.
func (r *remote) connected(use func(context.Context, *client.Client) error) error {
	c, err := r.dial(r.cmd, r.Getenv)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.cmd.Context(), r.timeout)
	defer cancel()
	return errors.Join(r.advice.add(use(ctx, c)), c.Close())
}
