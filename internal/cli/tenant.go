package cli

import (
	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
)

// tenantFlags name a shuffle shard.
type tenantFlags struct {
	tenant string
	size   *uint32
}

func (f *tenantFlags) register(cmd *cobra.Command, usage string) {
	cmd.Flags().Var(parsed(&f.tenant, "name", someValidText), "tenant", usage)
	cmd.Flags().Var(optional(&f.size, "n", ringfile.ParseCount), "size", "how many nodes that shuffle shard has")
}

// shuffleShard gives nil if neither flag is set.
func (f *tenantFlags) shuffleShard() (*pb.ShuffleShard, error) {
	switch {
	case f.tenant != "" && f.size != nil:
		return &pb.ShuffleShard{Tenant: f.tenant, Size: *f.size}, nil
	case f.tenant != "":
		return nil, usagef("--tenant needs --size, the number of nodes that the tenant has")
	case f.size != nil:
		return nil, usagef("--size needs --tenant")
	}
	return nil, nil
}

func (q *query) showShuffleShard(named *pb.ShuffleShard) error {
	response, err := call(q.remote, api.GetShuffleShard, &pb.GetShuffleShardRequest{Ring: q.ring, ShuffleShard: named, Read: q.readOptions()})
	if err != nil {
		return err
	}
	q.warnIfStale(response.GetStale())
	return q.print(response, func() string {
		rows := [][]string{{"NODE", "ADDRESS", "WEIGHT", "ZONE", "RACK", "STATE"}}
		for _, n := range response.GetNodes() {
			rows = append(rows, []string{n.GetId(), n.GetAddress(), decimal(n.GetWeight()), n.GetZone(), n.GetRack(), describeState(n)})
		}
		return table(rows)
	})
}
