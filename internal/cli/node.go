package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
)

func nodeCommand(p Process) *cobra.Command {
	return group("node", "Add, update, drain, replace, remove and list a ring's nodes",
		nodeAddCommand(p), nodeUpdateCommand(p), nodeReplaceCommand(p), nodeRemoveCommand(p), nodeListCommand(p),
		nodeDrainCommand(p), nodeUndrainCommand(p))
}

func nodeAddCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "add ID", Short: "Add a node", Args: cobra.MatchAll(arguments("ID"), textArguments),
		Example: "  coordinator node add cache-7 --address 10.0.0.7:11211 --weight 2 --zone eu-1a",
	}
	c := newChange(p, cmd)
	given := nodeFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		node := &pb.Node{
			Id: args[0], Address: given.GetAddress(), Weight: given.Weight, Zone: given.GetZone(), Rack: given.GetRack(),
			Tokens: given.GetTokens().GetTokens(), HashName: given.GetHashName(), Adoptable: given.GetAdoptable(),
		}
		return submit(c, action{"add", "Added", fmt.Sprintf("node %q to ", args[0])}, api.AddNode,
			&pb.AddNodeRequest{Ring: c.ring, Node: node, Options: c.options})
	}
	return cmd
}

func nodeUpdateCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "update ID", Short: "Change the given fields of a node", Args: cobra.MatchAll(arguments("ID"), textArguments),
		Example: `  coordinator node update cache-7 --weight 0.5
  coordinator node update cache-7 --rack ''`,
	}
	c := newChange(p, cmd)
	cmd.ValidArgsFunction = firstArgument(c.completeNodes)
	request := nodeFlags(cmd)
	cmd.Flags().Var(optional(&request.Owner, "identity", anyText), "owner", "give a member to this principal; if empty, to the next that registers or renews it")
	var mark markFlags
	mark.register(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if c.routingEffect, err = mark.addTo(request); err != nil {
			return err
		}
		if proto.Size(request) == 0 {
			return usagef("there is nothing to update; give --address, --weight, --zone, --rack, --tokens, --hash-name, --adoptable, --owner, --down or --up")
		}
		request.Ring, request.Id, request.Options = c.ring, args[0], c.options
		return submit(c, action{"update", "Updated", fmt.Sprintf("node %q in ", args[0])}, api.UpdateNode, request)
	}
	return cmd
}

// nodeFlags gathers a node's fields in the one message that tells which were given.
func nodeFlags(cmd *cobra.Command) *pb.UpdateNodeRequest {
	n, flags := &pb.UpdateNodeRequest{}, cmd.Flags()
	flags.Var(optional(&n.Address, "string", anyText), "address", "where callers reach the node; it never affects placement")
	flags.Var(optional(&n.Weight, "number", parseWeight), "weight", "the node's relative capacity, 0.001 to 1000000; a new node has 1")
	flags.Var(optional(&n.Zone, "string", anyText), "zone", "the node's zone; replicas spread over zones first")
	flags.Var(optional(&n.Rack, "string", anyText), "rack", "the node's rack; replicas spread over the racks of a zone")
	flags.Var(optional(&n.HashName, "string", anyText), "hash-name", "on a scheme that hashes names, the name to hash instead of the id")
	flags.Var(&parsedValue{kind: "position,...", set: func(text string) error {
		n.Tokens = cmp.Or(n.Tokens, &pb.Tokens{})
		tokens, err := ringfile.ParseTokens(text)
		n.Tokens.Tokens = append(n.Tokens.Tokens, tokens...)
		return err
	}}, "tokens", "on a vnodes or cassandra ring, explicit points; they may be negative")
	flags.VarPF(optional(&n.Adoptable, "bool", ringfile.ParseBool), "adoptable", "", "let a member with this id take the static node over").NoOptDefVal = "true"
	return n
}

// parseWeight does not take an empty value for 1, or an unset shell variable would move keys.
func parseWeight(text string) (float64, error) {
	if text == "" {
		return 0, errors.New("a weight cannot be cleared; use a number, such as the default of 1")
	}
	return ringfile.ParseDecimal(text)
}

func nodeReplaceCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "replace OLD NEW", Short: "Hand one node's keys to a new node, moving no others",
		Args:    cobra.MatchAll(arguments("OLD", "NEW"), textArguments),
		Example: "  coordinator node replace cache-7 cache-8 --address 10.0.0.8:11211",
	}
	c := newChange(p, cmd)
	cmd.ValidArgsFunction = firstArgument(c.completeNodes)
	var address *string
	cmd.Flags().Var(optional(&address, "string", anyText), "address", "the new node's address (default the old node's)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return submit(c, action{"replace", "Replaced", fmt.Sprintf("node %q with %q in ", args[0], args[1])}, api.ReplaceNode,
			&pb.ReplaceNodeRequest{Ring: c.ring, OldId: args[0], NewId: args[1], Address: address, Options: c.options})
	}
	return cmd
}

func nodeRemoveCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "remove ID...", Short: "Remove nodes, all in one version", Args: textArguments}
	c := newChange(p, cmd)
	c.addWaitFlag()
	cmd.ValidArgsFunction = c.completeNodes
	cmd.RunE = func(_ *cobra.Command, ids []string) error {
		if len(ids) == 0 {
			return arguments("ID")(cmd, ids)
		}
		object := fmt.Sprintf("node %q from ", ids[0])
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(ids)))); distinct > 1 {
			object = fmt.Sprintf("%d nodes from ", distinct)
		}
		c.handoffEffect = c.removalEffect()
		if err := submit(c, action{"remove", "Removed", object}, api.RemoveNode, &pb.RemoveNodeRequest{Ring: c.ring, Ids: ids, Options: c.options}); err != nil {
			return err
		}
		return c.awaitEmpty(ids)
	}
	return cmd
}

func nodeListCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List a ring's nodes", Args: arguments()}
	q := newQuery(p, cmd)
	var tenant tenantFlags
	tenant.register(cmd, "list only this tenant's shuffle shard")
	cmd.RunE = func(*cobra.Command, []string) error {
		named, err := tenant.shuffleShard()
		if err != nil {
			return err
		}
		if named != nil {
			return q.showShuffleShard(named)
		}
		return q.showRing(func(r *pb.Ring) string { return table(nodeRows(r)) })
	}
	return cmd
}

// textArguments names the argument that gRPC would refuse to encode.
func textArguments(_ *cobra.Command, args []string) error {
	for _, arg := range args {
		if _, err := anyText(arg); err != nil {
			return usagef("invalid argument %q: %w", arg, err)
		}
	}
	return nil
}
