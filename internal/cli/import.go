package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/foreign"
)

const (
	formTwemproxy = "twemproxy"
	formKetama    = "ketama"
	formNodetool  = "nodetool"
)

type importChange struct {
	*change
	form, path, pool string
	prune            bool
	replication      *pb.Settings
}

func ringImportCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [NAME] --from twemproxy|ketama|nodetool --file PATH",
		Short: "Adopt a cluster, with every key where it is now",
		Long: `Adopt a cluster, with every key where it is now.

The file is a nutcracker.yml, libketama's list of servers, or the output of
Cassandra's "nodetool ring". That output does not tell a keyspace's replication:
give --replicas for SimpleStrategy, or --datacenter for NetworkTopologyStrategy.`,
		Example: `  coordinator ring import cache --from twemproxy --file nutcracker.yml --pool alpha
  nodetool ring | coordinator ring import users --from nodetool --file - --datacenter dc1=3,dc2=2`,
	}
	i := &importChange{change: newChange(p, cmd), replication: settingsFlags(cmd, "replicas", "datacenter")}
	i.takeRingArgument()
	addOptionalChoice(cmd, &i.form, "from", "", "the software whose file it is", formTwemproxy, formKetama, formNodetool)
	addPath(cmd, &i.path, "file", "f", "the file; - reads standard input")
	cmd.Flags().Var(parsed(&i.pool, "name", someText), "pool", "the twemproxy pool, or the one Cassandra datacentre, to import")
	cmd.Flags().BoolVar(&i.prune, "prune", false, "remove the ring's nodes that the file omits")
	cmd.RunE = func(*cobra.Command, []string) error { return i.run() }
	return cmd
}

func (i *importChange) checkFlags() error {
	switch {
	case i.form == "":
		return usagef("--from is missing")
	case i.path == "":
		return usagef("--file is missing")
	case i.form == formKetama && i.pool != "":
		return usagef("a ketama file has no pools; leave --pool out")
	case i.form != formNodetool && proto.Size(i.replication) > 0:
		return usagef("%s keeps each key on one server; leave --replicas and --datacenter out", i.form)
	case i.replication.Replicas != nil && len(i.replication.GetDatacenters()) > 0:
		return usagef("--replicas and --datacenter cannot be used together; keep one")
	}
	return nil
}

func (i *importChange) run() error {
	if err := i.checkFlags(); err != nil {
		return err
	}
	file, err := i.open(i.path)
	if err != nil {
		return err
	}
	defer file.close()
	cluster, err := i.read(file)
	if err != nil {
		return file.blame(err)
	}
	current, err := i.currentRing()
	if err != nil {
		return err
	}
	cluster.Inherit(current.GetNodes())
	if err := i.checkLeftovers(current, cluster); err != nil {
		return err
	}
	// A node that joined after that check would stay, and a label set since would be lost.
	if i.options.ExpectedVersion == nil {
		i.options.ExpectedVersion = new(current.GetVersion())
	}
	proto.Merge(cluster.Settings, i.replication)
	request := &pb.ApplyRingRequest{Ring: i.ring, Settings: cluster.Settings, Nodes: cluster.Nodes, Prune: i.prune, Options: i.options}
	if current.GetPinCount() > 0 {
		request.Pins = &pb.Pins{}
	}
	if err := submit(i.change, action{"import", "Imported", printable(file.name) + " into "}, api.ApplyRing, request); err != nil {
		return err
	}
	i.warnOfMembers(current)
	i.warnAbout(file.name, cluster.Warnings)
	if assumption := i.assumedReplication(current.GetSettings()); assumption != "" {
		i.warn(assumption)
	}
	return nil
}

// checkLeftovers refuses a ring of which something would stay and alter the placement.
func (i *importChange) checkLeftovers(current *pb.Ring, cluster *foreign.Cluster) error {
	static, members := splitMembers(current)
	if others := omittedNodes(members, cluster.Nodes); len(others) > 0 {
		return fmt.Errorf(`ring %q has %s that the file omits (%s), so it would place keys otherwise; use "node remove", or name another ring`,
			i.ring, plural(len(others), "member"), shortList(others))
	}
	if others := omittedNodes(static, cluster.Nodes); len(others) > 0 && !i.prune {
		return fmt.Errorf("ring %q has %s that the file omits (%s), so it would place keys otherwise; add --prune, or name another ring",
			i.ring, plural(len(others), "node"), shortList(others))
	}
	if pins := int(current.GetPinCount()); pins > 0 && !i.prune {
		return fmt.Errorf("ring %q has %s, so it would place keys otherwise; add --prune to remove them, or name another ring", i.ring, plural(pins, "pin"))
	}
	if i.replication.Replicas != nil && len(current.GetSettings().GetDatacenters()) > 0 {
		return fmt.Errorf("ring %q has replicas by datacentre and cannot go back to SimpleStrategy; give --datacenter, or name another ring", i.ring)
	}
	return nil
}

func (i *importChange) read(file io.Reader) (*foreign.Cluster, error) {
	switch i.form {
	case formTwemproxy:
		return foreign.ReadTwemproxy(file, i.pool)
	case formKetama:
		return foreign.ReadKetama(file)
	}
	cluster, err := foreign.ReadNodetool(file, i.pool)
	if err != nil {
		return nil, err
	}
	for _, datacenter := range i.replication.GetDatacenters() {
		if !slices.ContainsFunc(cluster.Nodes, func(n *pb.Node) bool { return n.GetZone() == datacenter.GetName() }) {
			return nil, fmt.Errorf("no imported node is in datacentre %q; correct --datacenter", datacenter.GetName())
		}
	}
	return cluster, nil
}

// assumedReplication says what the flags left to be assumed about a Cassandra keyspace.
func (i *importChange) assumedReplication(current *pb.Settings) string {
	const advice = "give --replicas N for SimpleStrategy, or --datacenter NAME=N for NetworkTopologyStrategy"
	switch {
	case i.form != formNodetool, len(i.replication.GetDatacenters()) > 0:
		return ""
	case i.replication.Replicas != nil && i.pool != "":
		return fmt.Sprintf("assumed SimpleStrategy over datacentre %q alone; for NetworkTopologyStrategy, give --datacenter %s=%d",
			i.pool, i.pool, i.replication.GetReplicas())
	case i.replication.Replicas != nil:
		return ""
	case current.GetScheme() == foreign.CassandraScheme:
		return fmt.Sprintf("the file does not tell the replication, so the ring keeps its %s; otherwise %s", describeReplicas(current), advice)
	}
	return "the file does not tell the replication, so SimpleStrategy with 1 replica is assumed; otherwise " + advice
}
