package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func ringUpdateCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "update [NAME]", Short: "Change the given settings of a ring",
		Example: `  coordinator ring update cache --replicas 3 --dry-run
  coordinator ring update cache --shards 131072`,
	}
	c := newChange(p, cmd)
	c.takeRingArgument()
	request := &pb.UpdateRingRequest{Settings: settingsFlags(cmd, adjustableSettings...), Options: c.options}
	cmd.Flags().BoolVar(&request.Rebalance, "rebalance", false, "even out a shard table that was given or split")
	cmd.RunE = func(*cobra.Command, []string) error {
		if proto.Size(request.GetSettings()) == 0 && !request.GetRebalance() {
			return usagef("there is nothing to update; give --%s or --rebalance", strings.Join(adjustableSettings, ", --"))
		}
		request.Ring = c.ring
		return submit(c, action{"update", "Updated", ""}, api.UpdateRing, request)
	}
	return cmd
}

func ringConvertCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "convert [NAME] --scheme balanced", Short: "Turn a point ring into a balanced one, moving only the excess",
		Long: `Turn a point ring, such as ketama, into a balanced one, moving only the excess.

No other software can compute the result, so every caller must by then route
through Ringward. "ring rollback" goes back.`,
		Example: "  coordinator ring convert cache --scheme balanced --dry-run",
	}
	c := newChange(p, cmd)
	c.takeRingArgument()
	settings := settingsFlags(cmd, "replicas", "shards", "max-overload")
	cmd.Flags().Lookup("shards").Usage = "equal arcs of the result (default 16 or more for each point, from 65536 up to the limit)"
	addChoice(cmd, &settings.Scheme, "scheme", "", "the scheme to convert to", "balanced")
	cmd.RunE = func(*cobra.Command, []string) error {
		return submit(c, action{"convert", "Converted", ""}, api.ConvertRing, &pb.ConvertRingRequest{Ring: c.ring, Settings: settings, Options: c.options})
	}
	return cmd
}

func ringRollbackCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "rollback [NAME] VERSION", Short: "Commit an earlier version's exact placement as a new version",
		Example: "  coordinator ring rollback cache 7 --dry-run",
	}
	c := newChange(p, cmd)
	request := &pb.RollbackRingRequest{Options: c.options}
	c.takeRingAndVersions("VERSION", &request.Version)
	cmd.RunE = func(*cobra.Command, []string) error {
		request.Ring = c.ring
		return submit(c, action{"roll back", "Rolled back", fmt.Sprintf("to version %d of ", request.GetVersion())}, api.RollbackRing, request)
	}
	return cmd
}

func ringRecoverCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "recover [NAME]", Short: "Resume a ring with handoff that a restore has frozen"}
	c := newChange(p, cmd)
	c.takeRingArgument()
	cmd.Flag("force").Usage = "give up on the latest data of shards with no current copy, even on a ring that is not frozen"
	cmd.RunE = func(*cobra.Command, []string) error {
		c.routingEffect = "Shards with a current copy are served again. Any others wait for one, or for --force.\n"
		if c.options.GetForce() {
			c.routingEffect = "Shards with no current copy continue from a stale one, or empty. Their latest data is lost.\n"
		}
		return submit(c, action{"recover", "Recovered", ""}, api.RecoverRing, &pb.RecoverRingRequest{Ring: c.ring, Options: c.options})
	}
	return cmd
}
