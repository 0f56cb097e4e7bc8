package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// describeStatus ends with totals and warnings, which stay on the screen however many rings there are.
func describeStatus(status *pb.GetStatusResponse, moves string) string {
	rings := status.GetRings()
	return strings.Join([]string{coordinatorTable(status.GetCoordinators()), etcdTable(status.GetEtcd()), ringStatusTable(rings), loadStatus(rings) + moves + ringTotals(rings)}, "\n") +
		warningLines(append(ringWarnings(rings), installationWarnings(status)...))
}

func coordinatorTable(coordinators []*pb.Coordinator) string {
	rows := [][]string{{"COORDINATOR", "ROLE", "STARTED", "HEALTH"}}
	for _, c := range coordinators {
		health := "ok"
		if c.GetError() != "" {
			health = "unreachable"
		} else if c.GetSelf() {
			health = "answering"
		}
		rows = append(rows, []string{c.GetAddress(), role(c.GetLeader()), c.GetStarted().AsTime().Format(time.RFC3339), health})
	}
	return table(rows)
}

func etcdTable(members []*pb.EtcdMember) string {
	rows := [][]string{{"ETCD", "ROLE", "VERSION", "SIZE", "HEALTH"}}
	for _, m := range members {
		row := []string{m.GetEndpoint(), "", "", "", "unreachable"}
		if m.GetVersion() != "" {
			health := "ok"
			if len(m.GetErrors()) > 0 {
				health = "failing"
			}
			row = []string{m.GetEndpoint(), role(m.GetLeader()), m.GetVersion(), humanize.IBytes(m.GetDatabaseBytes()), health}
		}
		rows = append(rows, row)
	}
	return table(rows)
}

func role(leader bool) string {
	if leader {
		return "leader"
	}
	return "follower"
}

func upCount(r *pb.Ring) uint32 { return r.GetNodeCount() - r.GetDownCount() - r.GetDrainedCount() }

func ringStatusTable(rings []*pb.RingStatus) string {
	rows := [][]string{{"RING", "VERSION", "UP", "DOWN", "DRAINED", "MEMBERS", "IMBALANCE", "WATCHERS", "WARNINGS"}}
	for _, s := range rings {
		r, imbalance := s.GetRing(), ""
		if r.GetNodeCount() > 0 {
			imbalance = fmt.Sprintf("%.4f", r.GetImbalance())
		}
		rows = append(rows, []string{
			r.GetName(), fmt.Sprint(r.GetVersion()), fmt.Sprint(upCount(r)), fmt.Sprint(r.GetDownCount()), fmt.Sprint(r.GetDrainedCount()),
			fmt.Sprint(r.GetMemberCount()), imbalance, fmt.Sprint(s.GetWatchers()), fmt.Sprint(len(r.GetWarnings()) + len(loadWarnings(s.GetLoad()))),
		})
	}
	return table(rows)
}

func ringTotals(rings []*pb.RingStatus) string {
	var up, down, drained uint32
	var degraded []string
	for _, s := range rings {
		r := s.GetRing()
		up, down, drained = up+upCount(r), down+r.GetDownCount(), drained+r.GetDrainedCount()
		if upCount(r) < r.GetNodeCount() {
			degraded = append(degraded, r.GetName())
		}
	}
	totals := fmt.Sprintf("%s: %s up", plural(len(rings), "ring"), plural(int(up), "node"))
	if len(degraded) > 0 {
		totals += fmt.Sprintf("; %d down and %d drained, in %s", down, drained, shortList(degraded))
	}
	return totals + ".\n"
}

func ringWarnings(rings []*pb.RingStatus) []string {
	var warnings remarks
	for _, s := range rings {
		warnings.add(s.GetRing().GetName(), slices.Concat(s.GetRing().GetWarnings(), loadWarnings(s.GetLoad()))...)
	}
	return warnings.lines(func(names []string) string { return "in " + shortList(names) })
}

func installationWarnings(status *pb.GetStatusResponse) []string {
	var warnings []string
	for _, c := range status.GetCoordinators() {
		if c.GetError() != "" {
			warnings = append(warnings, fmt.Sprintf("coordinator %s does not answer its peer, so its watchers are not counted; check it and its --advertise: %s",
				c.GetAddress(), oneLine(errors.New(c.GetError()))))
		}
	}
	for _, m := range status.GetEtcd() {
		for _, problem := range m.GetErrors() {
			warnings = append(warnings, fmt.Sprintf("etcd %s: %s", m.GetEndpoint(), oneLine(errors.New(problem))))
		}
	}
	for _, id := range status.GetLostStoreIds() {
		warnings = append(warnings, lostStoreWarning(status, id))
	}
	if len(status.GetLostStoreIds()) > 0 {
		return warnings // which is why a holder is stale
	}
	if status.GetStale() {
		warnings = append(warnings, fmt.Sprintf("the coordinator has been out of touch with etcd for %v, so the coordinators and rings above are as last seen",
			status.GetAge().AsDuration().Round(time.Second)))
	} else if !slices.ContainsFunc(status.GetCoordinators(), (*pb.Coordinator).GetLeader) {
		warnings = append(warnings, "no coordinator leads, so no member is marked down until one is elected")
	}
	return warnings
}

func lostStoreWarning(status *pb.GetStatusResponse, id string) string {
	var holders []string
	for _, c := range status.GetCoordinators() {
		if c.GetStoreId() == id {
			holders = append(holders, c.GetAddress())
		}
	}
	// The one that answers may not be listed in etcd again yet.
	where, mend := cmp.Or(shortList(holders), "this coordinator"), `"restore" that file`
	if status.GetStoreId() != "" {
		mend = fmt.Sprintf(`"restore --force" that file in place of store %s, which has begun since, or restart them to keep that one`, printable(status.GetStoreId()))
	}
	return fmt.Sprintf(`etcd was wiped or replaced, and the rings of store %s are left only in the memory of %s; `+
		`before any of them restarts, run "backup --from-memory" with one as --server, then %s`, printable(id), where, mend)
}
