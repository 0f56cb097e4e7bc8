package cli

import (
	"context"
	"encoding/hex"
	"errors"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// change is what every command that changes a ring has.
type change struct {
	*remote
	options *pb.ChangeOptions
	// routingEffect, for a change of a node's state, tells what becomes of lookups.
	routingEffect string
	// handoffEffect, if set, takes its place on a ring with handoff.
	handoffEffect string
	// wait is set by --wait, on the commands that have it.
	wait bool
}

func newChange(p Process, cmd *cobra.Command) *change {
	c := &change{remote: newRemote(p, cmd, changeTimeout), options: &pb.ChangeOptions{Author: author()}}
	c.advice.storeLost = "nothing was changed, so " + waitAdvice
	flags := cmd.Flags()
	flags.BoolVar(&c.options.DryRun, "dry-run", false, "print the plan and change nothing")
	flags.Var(optional(&c.options.ExpectedVersion, "n", parseVersion), "if-version", "refuse unless the ring is at this version; 0 if it must not exist")
	flags.Var(parsed(&c.options.ExpectedDigest, "digest", someDigest), "if-digest", "refuse unless the ring has this digest, as a restore can reuse a version")
	flags.BoolVar(&c.options.Force, "force", false, "allow a drastic change, such as removing most of the ring's weight")
	flags.Var(optional(&c.options.MaxRanges, "n|all", parseRangeCount), "ranges", rangesUsage)
	return c
}

func someDigest(text string) (string, error) {
	if _, err := hex.DecodeString(text); err != nil || text == "" {
		return "", errors.New(`use the digest that a dry run or "ring show" prints`)
	}
	return text, nil
}

type changeResponse interface {
	proto.Message
	GetResult() *pb.ChangeResult
}

// noteTry hears how each sending of a change ends. The client's error has only the
// last, but any that a coordinator did not turn away may have been committed.
func (c *change) noteTry(err error) {
	if !c.options.GetDryRun() && !storeLost(err) {
		c.advice = outageAdvice{unreachable: doubtAdvice, timeout: doubtAdvice, storeLost: doubtAdvice}
	}
}

func send[Request, Response any](c *change, m method[Request, Response], request Request) (Response, error) {
	return call(c.remote, func(coordinator api, ctx context.Context, request Request, _ ...grpc.CallOption) (Response, error) {
		return m(coordinator, ctx, request, grpc.OnFinish(c.noteTry))
	}, request)
}

// submit sends a change and prints what came of it.
func submit[Request any, Response changeResponse](c *change, a action, m method[Request, Response], request Request) error {
	wanted := c.limitRanges()
	response, err := send(c, m, request)
	if err != nil {
		return err
	}
	c.completeRanges(response.GetResult(), wanted)
	return c.print(response, func() string {
		return describeResult(a, response.GetResult(), c.effect(response.GetResult()), c.options.MaxRanges != nil)
	})
}
