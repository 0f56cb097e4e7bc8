package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
	"github.com/ringward/ringward/internal/server"
)

func loadCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "load [NAME]", Short: "Show the load that a ring's members report: by node, and its hottest shards and keys",
		Example: "  coordinator load cache --limit 50",
	}
	r := newRemote(p, cmd, readTimeout)
	r.takeRingArgument()
	request := &pb.GetLoadRequest{Limit: server.DefaultLoadLimit}
	cmd.Flags().Var(parsed(&request.Limit, "n", ringfile.CountUpTo(server.MaxLoadLimit)), "limit", "how many shards and keys to list")
	cmd.RunE = func(*cobra.Command, []string) error {
		request.Ring = r.ring
		response, err := call(r, api.GetLoad, request)
		if err != nil {
			return err
		}
		return r.print(response, func() string {
			load := response.GetLoad()
			if load.GetReportingCount() == 0 {
				return fmt.Sprintf("No member of ring %q has reported load lately; a member does once it has a meter.\n", r.ring) + warningLines(loadWarnings(load))
			}
			return describeLoad(r.ring, load) + warningLines(loadWarnings(load))
		})
	}
	return cmd
}
