package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// adjustableSettings are the flags of the settings that a ring with nodes can change.
var adjustableSettings = []string{
	"replicas", "datacenter", "shards", "vnodes", "max-overload", "min-ring-size", "max-ring-size", "table-size", "on-down", "grace", "handoff", "max-moves", "on-loss",
	"balance-load", "max-churn", "hot-keys", "load-interval",
}

// settingsFlags adds the named flags. It leaves defaults and checks to the
// coordinator, which may know more schemes.
func settingsFlags(cmd *cobra.Command, names ...string) *pb.Settings {
	s, all := &pb.Settings{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	count := func(target **uint32, parse func(string) (uint32, error), name, usage string) {
		all.Var(optional(target, "n", parse), name, usage)
	}
	all.StringVar(&s.Scheme, "scheme", "", "how keys are placed: "+strings.Join(scheme.Names(), ", ")+" (default balanced)")
	all.StringVar(&s.Hash, "hash", "", "the hash of keys: "+strings.Join(scheme.HashNames(), ", ")+"; some schemes have hashes of their own, see docs/schemes.md (default the scheme's)")
	all.Var(optional(&s.HashTag, "string", anyText), "hash-tag", "hash only the part of a key between these two characters, such as {}")
	count(&s.Replicas, ringfile.CountUpTo(scheme.MaxReplicas), "replicas", "distinct nodes for each key; a new ring has 1")
	count(&s.Shards, ringfile.CountUpTo(scheme.MaxShards), "shards", "equal arcs of a balanced ring: 65536 at first, later any multiple")
	count(&s.Vnodes, ringfile.CountUpTo(scheme.MaxPoints), "vnodes", "points for each unit of weight; a new vnodes ring has 160")
	count(&s.MinRingSize, ringfile.ParseCount, "min-ring-size", "the fewest points of an envoy-ring-hash or grpc-ring-hash ring")
	count(&s.MaxRingSize, ringfile.ParseCount, "max-ring-size", "the most points of an envoy-ring-hash or grpc-ring-hash ring")
	count(&s.TableSize, ringfile.CountUpTo(scheme.MaxTableSize), "table-size", "entries of a maglev table, a prime; a new ring has 65537")
	all.Var(optional(&s.MaxOverload, "ratio", ringfile.ParseDecimal), "max-overload", "fair shares that a node may hold so that replicas spread; a new ring has 2")
	all.Var(&parsedValue{kind: "name=n,...", set: func(text string) error {
		datacenters, err := parseDatacenters(text)
		s.Datacenters = append(s.Datacenters, datacenters...)
		return err
	}}, "datacenter", "on a cassandra ring, the replicas in each datacentre, as under NetworkTopologyStrategy")
	all.Var(parsed(&s.OnDown, "reroute|fail", someText), "on-down", "what a lookup does when none of a key's replicas is up; a new ring has reroute")
	all.Var(&parsedValue{kind: "duration|never", set: func(text string) (err error) {
		s.Grace, err = ringfile.ParseGrace(text)
		return err
	}}, "grace", "how long a member may stay lapsed or stopped before it is removed; a new ring has 5m")
	all.VarPF(optional(&s.Handoff, "bool", ringfile.ParseBool), "handoff", "", "the nodes hold data, so shards move in confirmed steps").NoOptDefVal = "true"
	count(&s.MaxMoves, ringfile.ParseCount, "max-moves", "with handoff, the moves that a node takes part in at once; a new ring has 64")
	all.Var(parsed(&s.OnLoss, "wait|reassign", someValidText), "on-loss", "with handoff, what becomes of a shard whose last current copy is gone; a new ring has wait")
	all.VarPF(optional(&s.BalanceLoad, "bool", ringfile.ParseBool), "balance-load", "", "move shards away from the nodes that report too much load").NoOptDefVal = "true"
	all.Var(optional(&s.MaxChurn, "fraction", ringfile.ParseDecimal), "max-churn", "with --balance-load, the most of the data that one round moves; a new ring has 0.01")
	all.VarPF(optional(&s.HotKeys, "bool", ringfile.ParseBool), "hot-keys", "", "give extra readers to a key that is too heavy for one node").NoOptDefVal = "true"
	all.Var(&parsedValue{kind: "duration", set: func(text string) (err error) {
		s.LoadInterval, err = ringfile.ParseInterval(text)
		return err
	}}, "load-interval", "the time between load reports, and between rounds of balancing; a new ring has 10s")

	choices := map[string][]string{"scheme": scheme.Names(), "hash": scheme.HashNames(), "on-down": {"reroute", "fail"}, "grace": {"never"}, "on-loss": {"wait", "reassign"}}
	for _, name := range names {
		cmd.Flags().AddFlag(all.Lookup(name))
		completeFlag(cmd, name, oneOf(choices[name]))
	}
	return s
}

func parseDatacenters(text string) ([]*pb.Datacenter, error) {
	if _, err := anyText(text); err != nil {
		return nil, err
	}
	var datacenters []*pb.Datacenter
	for item := range strings.SplitSeq(text, ",") {
		name, digits, _ := strings.Cut(item, "=")
		replicas, err := ringfile.ParseCount(strings.TrimSpace(digits))
		if name = strings.TrimSpace(name); name == "" || err != nil {
			return nil, errors.New("use a name and its replicas, such as dc1=3")
		}
		datacenters = append(datacenters, &pb.Datacenter{Name: name, Replicas: replicas})
	}
	return datacenters, nil
}
