package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
)

func ringHistoryCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "history [NAME]", Short: "Show who changed what, when, and how much moved"}
	r := newRemote(p, cmd, readTimeout)
	r.takeRingArgument()
	request := &pb.GetHistoryRequest{Limit: 20}
	cmd.Flags().Var(parsed(&request.Limit, "n", ringfile.ParseCount), "limit", "how many versions to list, latest first")
	cmd.Flags().Var(parsed(&request.BeforeVersion, "n", parseVersion), "before", "list only the versions below this one")
	steps := cmd.Flags().Bool("steps", false, "list each version that only reports on steps of handoff or balances load, as JSON always does")
	cmd.RunE = func(*cobra.Command, []string) error {
		request.Ring = r.ring
		fetch, rows := r.fetchFoldedHistory, foldedRows
		if *steps || r.format == formatJSON {
			fetch, rows = r.fetchHistory, historyRows
		}
		history, err := fetch(request)
		if err != nil {
			return err
		}
		return r.print(history, func() string { return describeHistory(history, rows(history.GetCommits())) })
	}
	return cmd
}

// fetchHistory asks again where an answer was cut to size.
func (r *remote) fetchHistory(request *pb.GetHistoryRequest) (*pb.GetHistoryResponse, error) {
	history := &pb.GetHistoryResponse{}
	for {
		page, err := call(r, api.GetHistory, request)
		if err != nil {
			return nil, err
		}
		history.Commits, history.OldestVersion = append(history.Commits, page.GetCommits()...), page.GetOldestVersion()
		count := uint32(len(page.GetCommits()))
		if count == 0 || count >= request.GetLimit() || earliestListed(history) <= history.GetOldestVersion() {
			return history, nil
		}
		request.BeforeVersion, request.Limit = earliestListed(history), request.GetLimit()-count
	}
}

func earliestListed(history *pb.GetHistoryResponse) uint64 {
	return history.GetCommits()[len(history.GetCommits())-1].GetStamp().GetVersion()
}

func describeHistory(history *pb.GetHistoryResponse, rows [][]string) string {
	if len(history.GetCommits()) == 0 {
		return fmt.Sprintf("No such version is kept; the oldest is %d.\n", history.GetOldestVersion())
	}
	text := table(append([][]string{{"VERSION", "TIME", "MOVED", "PRINCIPAL", "AUTHOR", "FROM", "CHANGE"}}, rows...))
	if earliest := earliestListed(history); earliest > history.GetOldestVersion() {
		text += fmt.Sprintf("Versions from %d are kept; --before %d lists more\n", history.GetOldestVersion(), earliest)
	}
	return text
}

func historyRows(commits []*pb.Commit) [][]string {
	var rows [][]string
	for _, commit := range commits {
		moved := percent(commit.GetPlan().GetMoved())
		if commit.GetPlan().GetSampleSize() > 0 {
			moved = "~" + moved
		}
		requests := commit.GetRequests()
		if len(requests) == 0 {
			requests = []*pb.CommitRequest{{}}
		}
		for _, request := range requests {
			rows = append(rows, []string{
				fmt.Sprint(commit.GetStamp().GetVersion()), commit.GetTime().AsTime().Format(time.RFC3339), moved,
				request.GetPrincipal(), request.GetAuthor(), request.GetPeer(), request.GetSummary(),
			})
			// The changes of one version share its figure.
			moved = ""
		}
	}
	return rows
}
