package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// describeLoadSettings is empty for a ring that has none of them.
func describeLoadSettings(s *pb.Settings) string {
	var parts []string
	if s.GetBalanceLoad() {
		parts = append(parts, "balanced, moving at most "+percent(s.GetMaxChurn())+" a round")
	}
	if s.GetHotKeys() {
		parts = append(parts, "hot keys on")
	}
	if s.GetLoadInterval() != nil {
		parts = append(parts, fmt.Sprint("reports every ", s.GetLoadInterval().AsDuration()))
	}
	return strings.Join(parts, ", ")
}

// loadFacts are rows for "ring show".
func loadFacts(r *pb.Ring) (facts [][]string) {
	if settings := describeLoadSettings(r.GetSettings()); settings != "" {
		facts = append(facts, []string{"Load", settings})
	}
	if r.GetSettings().GetHotKeys() {
		facts = append(facts, []string{"Hot keys", fmt.Sprint(r.GetHotKeyCount())})
	}
	if r.GetPinCount() > 0 {
		facts = append(facts, []string{"Pins", fmt.Sprint(r.GetPinCount())})
	}
	return facts
}

// loadStatus has a part for each ring whose members report.
func loadStatus(rings []*pb.RingStatus) string {
	var out strings.Builder
	for _, s := range rings {
		if s.GetLoad().GetReportingCount() > 0 {
			out.WriteString(describeLoad(s.GetRing().GetName(), s.GetLoad()) + "\n")
		}
	}
	return out.String()
}

func describeLoad(ring string, load *pb.Load) string {
	head := fmt.Sprintf("Load of ring %q: %s/s from %s", ring, rate(load.GetTotal()), plural(int(load.GetReportingCount()), "node"))
	if silent := load.GetSilentCount(); silent > 0 {
		head += fmt.Sprintf(", and no report from %d", silent)
	}
	if load.GetTotal() == 0 {
		return head + ".\n"
	}
	part := func(of float64) string { return percent(of / load.GetTotal()) }
	nodes := [][]string{{"NODE", "LOAD/S", "OF ALL", "RATIO"}}
	for _, n := range load.GetNodes() {
		nodes = append(nodes, []string{n.GetId(), rate(n.GetLoad()), part(n.GetLoad()), fmt.Sprintf("%.3f", n.GetRatio())})
	}
	shards := [][]string{{"SHARD", "LOAD/S", "OF ALL", "NODE", "ISOLATED"}}
	for _, s := range load.GetShards() {
		shards = append(shards, []string{fmt.Sprint(s.GetShard()), rate(s.GetLoad()), part(s.GetLoad()), s.GetNodeId(), yesIf(s.GetIsolated())})
	}
	keys := [][]string{{"KEY", "POSITION", "LOAD/S", "OF ALL", "NODE", "READERS"}}
	for _, k := range load.GetKeys() {
		keys = append(keys, []string{clipKey(k.GetKey()), fmt.Sprint(k.GetPosition()), rate(k.GetLoad()), part(k.GetLoad()), k.GetNodeId(), shortList(k.GetReaderIds())})
	}
	parts := []string{fmt.Sprintf("%s; the busiest has %.3f times its part.\n", head, load.GetImbalance())}
	for _, rows := range [][][]string{nodes, shards, keys} {
		if len(rows) > 1 {
			parts = append(parts, table(rows))
		}
	}
	return strings.Join(parts, "\n")
}

func loadWarnings(load *pb.Load) []string {
	if load.GetResting() == "" {
		return load.GetWarnings()
	}
	return append(slices.Clip(load.GetWarnings()), "load balancing rests: "+load.GetResting())
}

// rate keeps the decimals of a small one.
func rate(perSecond float64) string {
	if perSecond < 100 {
		return strconv.FormatFloat(perSecond, 'f', 2, 64)
	}
	return strconv.FormatFloat(perSecond, 'f', 0, 64)
}
