package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// completionTimeout is as long as a press of Tab may hold up the shell.
const completionTimeout = time.Second

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	// This fails only for a flag that does not exist.
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err)
	}
}

func oneOf(choices []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func (r *remote) completeRings(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []string
	for _, ring := range callToComplete(r, api.ListRings, func() *pb.ListRingsRequest { return &pb.ListRingsRequest{} }).GetRings() {
		if strings.HasPrefix(ring.GetName(), typed) {
			names = append(names, ring.GetName())
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (r *remote) completeNodes(_ *cobra.Command, given []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []string
	for _, node := range r.ringToComplete().GetNodes() {
		if id := node.GetId(); strings.HasPrefix(id, typed) && !slices.Contains(given, id) {
			ids = append(ids, id)
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (r *remote) ringToComplete() *pb.Ring {
	return callToComplete(r, api.GetRing, func() *pb.GetRingRequest { return &pb.GetRingRequest{Ring: r.ring} }).GetRing()
}

// callToComplete gives nil on any failure: the command itself will report it.
// Cobra runs no hooks before a completion, so the variables are read here.
func callToComplete[Request, Response any](r *remote, m method[Request, *Response], request func() Request) *Response {
	if readVariables(r.cmd.Flags(), r.Getenv) != nil {
		return nil
	}
	r.timeout = completionTimeout
	response, _ := call(r, m, request())
	return response
}
