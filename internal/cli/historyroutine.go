package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// routinePage is how many versions to ask for at once while passing over routine ones.
const routinePage = 2000

// foldRoutine groups commits into entries: a run of routine ones, or one other.
func foldRoutine(commits []*pb.Commit) [][]*pb.Commit {
	var entries [][]*pb.Commit
	inRun := false
	for _, commit := range commits {
		routine := commit.GetRoutine()
		if !routine || !inRun {
			entries = append(entries, nil)
		}
		entries[len(entries)-1], inRun = append(entries[len(entries)-1], commit), routine
	}
	return entries
}

// fetchFoldedHistory is fetchHistory with a run of routine versions counted as one, so
// that a rebalance does not push the change that caused it out of sight.
func (r *remote) fetchFoldedHistory(request *pb.GetHistoryRequest) (*pb.GetHistoryResponse, error) {
	limit := int(request.GetLimit())
	history, err := r.fetchHistory(request)
	if err != nil || limit == 0 || !slices.ContainsFunc(history.GetCommits(), (*pb.Commit).GetRoutine) {
		return history, err
	}
	entries := foldRoutine(history.GetCommits())
	for len(entries) <= limit && earliestListed(history) > history.GetOldestVersion() {
		page, err := r.fetchHistory(&pb.GetHistoryRequest{Ring: r.ring, BeforeVersion: earliestListed(history), Limit: routinePage})
		if err != nil {
			return nil, err
		}
		if len(page.GetCommits()) == 0 {
			break
		}
		history.Commits, history.OldestVersion = append(history.Commits, page.GetCommits()...), page.GetOldestVersion()
		entries = foldRoutine(history.GetCommits())
	}
	history.Commits = slices.Concat(entries[:min(limit, len(entries))]...)
	return history, nil
}

// foldedRows is historyRows with one row for each run of routine versions.
func foldedRows(commits []*pb.Commit) [][]string {
	var rows [][]string
	for _, run := range foldRoutine(commits) {
		if len(run) == 1 {
			rows = append(rows, historyRows(run)...)
			continue
		}
		rows = append(rows, runRow(run))
	}
	return rows
}

func hasRoutine(commit *pb.Commit, kind pb.Routine) bool {
	return slices.ContainsFunc(commit.GetRequests(), func(r *pb.CommitRequest) bool { return r.GetRoutine() == kind })
}

func runRow(run []*pb.Commit) []string {
	rounds, sum, reports := 0, 0.0, false
	for _, commit := range run {
		if hasRoutine(commit, pb.Routine_ROUTINE_LOAD) {
			rounds, sum = rounds+1, sum+commit.GetPlan().GetMoved()
		}
		reports = reports || hasRoutine(commit, pb.Routine_ROUTINE_STEPS)
	}
	var moved string
	var what []string
	if rounds > 0 {
		moved, what = percent(sum), append(what, plural(rounds, "round")+" of balancing load")
	}
	if reports {
		what = append(what, "reports on steps")
	}
	return []string{
		fmt.Sprintf("%d-%d", run[len(run)-1].GetStamp().GetVersion(), run[0].GetStamp().GetVersion()),
		run[0].GetTime().AsTime().Format(time.RFC3339), moved, "", "", "", strings.Join(what, ", and ") + "; --steps lists them",
	}
}
