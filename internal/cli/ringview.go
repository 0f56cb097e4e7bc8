package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
)

func ringTable(rings []*pb.Ring) string {
	rows := [][]string{{"RING", "VERSION", "SCHEME", "REPLICAS", "NODES", "WARNINGS"}}
	for _, r := range rings {
		rows = append(rows, []string{
			r.GetName(), fmt.Sprint(r.GetVersion()), r.GetSettings().GetScheme(), fmt.Sprint(replicaCount(r.GetSettings())),
			fmt.Sprint(r.GetNodeCount()), fmt.Sprint(len(r.GetWarnings())),
		})
	}
	return table(rows)
}

func describeRing(r *pb.Ring) string {
	facts := [][]string{
		{"Ring", r.GetName()},
		{"Version", fmt.Sprintf("%d (digest %s)", r.GetVersion(), r.GetDigest())},
		{"Scheme", describeSettings(r.GetSettings())},
		{"On down", r.GetSettings().GetOnDown() + ", grace " + ringfile.FormatGrace(r.GetSettings().GetGrace())},
	}
	facts = slices.Concat(facts, handoffFacts(r), loadFacts(r))
	if len(r.GetNodes()) == 0 {
		return table(append(facts, []string{"Nodes", `none; "node add" adds one`})) + warningLines(r.GetWarnings())
	}
	facts = append(facts, []string{"Nodes", fmt.Sprintf("%d; the busiest holds %.4f times its ideal share", len(r.GetNodes()), r.GetImbalance())})

	largest := 0.0
	for _, n := range r.GetNodes() {
		largest = max(largest, n.GetShare())
	}
	rows := nodeRows(r)
	for i, n := range r.GetNodes() {
		rows[i+1] = append(rows[i+1], bar(n.GetShare()/largest))
	}
	return table(facts) + "\n" + table(rows) + firstPins(r) + warningLines(r.GetWarnings())
}

func describeSettings(s *pb.Settings) string {
	parts := []string{s.GetScheme(), describeReplicas(s)}
	if s.Shards != nil {
		parts = append(parts, plural(int(s.GetShards()), "shard"))
	}
	if s.Vnodes != nil {
		parts = append(parts, plural(int(s.GetVnodes()), "vnode"))
	}
	if s.MinRingSize != nil {
		parts = append(parts, fmt.Sprintf("ring size %d to %d", s.GetMinRingSize(), s.GetMaxRingSize()))
	}
	if s.TableSize != nil {
		parts = append(parts, fmt.Sprint("table size ", s.GetTableSize()))
	}
	parts = append(parts, "hash "+s.GetHash())
	if s.HashTag != nil {
		parts = append(parts, "hash tag "+s.GetHashTag())
	}
	if s.MaxOverload != nil {
		parts = append(parts, "max overload "+decimal(s.GetMaxOverload()))
	}
	return strings.Join(parts, ", ")
}

func describeReplicas(s *pb.Settings) string {
	text := plural(replicaCount(s), "replica")
	var datacenters []string
	for _, d := range s.GetDatacenters() {
		datacenters = append(datacenters, fmt.Sprintf("%s=%d", d.GetName(), d.GetReplicas()))
	}
	if len(datacenters) > 0 {
		text += " (" + strings.Join(datacenters, ", ") + ")"
	}
	return text
}

// replicaCount is 1 on a scheme that has no such setting.
func replicaCount(s *pb.Settings) int {
	var inDatacenters uint32
	for _, d := range s.GetDatacenters() {
		inDatacenters += d.GetReplicas()
	}
	return int(cmp.Or(inDatacenters, s.GetReplicas(), 1))
}

// nodeRows is a heading and a row for each node.
func nodeRows(r *pb.Ring) [][]string {
	rows := [][]string{{"NODE", "ADDRESS", "WEIGHT", "ZONE", "RACK", "KIND", "STATE", "SHARE"}}
	for _, n := range r.GetNodes() {
		rows = append(rows, []string{n.GetId(), n.GetAddress(), decimal(n.GetWeight()), n.GetZone(), n.GetRack(), describeKind(n), describeState(n), percent(n.GetShare())})
	}
	return rows
}

// bar draws a fraction to an eighth of a character. Any share at all shows.
func bar(fraction float64) string {
	const width = 20
	if fraction == 0 {
		return ""
	}
	eighths := max(1, int(math.Round(fraction*width*8)))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
