package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

func statusCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the coordinators, etcd's health and the state of every ring",
		Long: `Show the coordinators, etcd's health and the state of every ring, with its load, or of
the one that --ring names. It answers while etcd is down. Whatever needs attention comes last.`,
		Args: arguments(),
	}
	r := newRemote(p, cmd, readTimeout)
	// RINGWARD_RING is a default for commands that need one ring. Here it would hide trouble.
	only := cmd.Flag("ring")
	only.Usage, only.DefValue = "show only this ring", ""
	sample := time.Second
	cmd.Flags().Var(parsed(&sample, "duration", positiveDuration), "sample", "how long to measure the rate for, while shards move")
	wait := cmd.Flags().Bool("wait", false, "first show the progress of one ring's moves until none is left")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *wait {
			if err := r.await(atTarget); err != nil {
				return err
			}
		}
		status, err := call(r, api.GetStatus, &pb.GetStatusRequest{})
		if err != nil {
			return err
		}
		if only.Changed {
			status.Rings = slices.DeleteFunc(status.GetRings(), func(s *pb.RingStatus) bool { return s.GetRing().GetName() != r.ring })
			if len(status.GetRings()) == 0 && len(status.GetLostStoreIds()) == 0 {
				return ring.NotFound(r.ring)
			}
		}
		return r.print(status, func() string { return describeStatus(status, r.movesStatus(status, sample)) })
	}
	return cmd
}
