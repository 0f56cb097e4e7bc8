package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func movesCommand(p Process) *cobra.Command {
	return group("moves", "List, confirm, pause and resume the steps of a ring with handoff",
		movesListCommand(p), movesConfirmCommand(p), movesPauseCommand(p), movesResumeCommand(p))
}

func movesListCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the steps that wait for their nodes", Args: arguments(),
		Example: "  coordinator moves list --node db-3 -o json",
	}
	r := newRemote(p, cmd, readTimeout)
	var node string
	r.addNodeFlag(&node, "list only this node's steps")
	cmd.RunE = func(*cobra.Command, []string) error {
		moves, err := r.fetchMoves(r.ring, node)
		if err != nil {
			return err
		}
		if node != "" && len(moves.GetSteps()) == 0 {
			r.warnUnlessListed(node)
		}
		return r.print(moves, func() string { return describeMoves(moves) })
	}
	return cmd
}

// warnUnlessListed keeps a mistyped id from looking like a node that has finished. It
// is no error, for a node that has finished leaving is gone too.
func (r *remote) warnUnlessListed(node string) {
	response, err := call(r, api.GetRing, &pb.GetRingRequest{Ring: r.ring})
	if err == nil && !slices.ContainsFunc(response.GetRing().GetNodes(), func(n *pb.Node) bool { return n.GetId() == node }) {
		r.warn(fmt.Sprintf("ring %q has no node %q", r.ring, node))
	}
}

func (r *remote) addNodeFlag(target *string, usage string) {
	r.cmd.Flags().Var(parsed(target, "id", someValidText), "node", usage)
	completeFlag(r.cmd, "node", r.completeNodes)
}

// fetchMoves joins all pages. The version and progress are those of the first.
func (r *remote) fetchMoves(name, node string) (*pb.ListMovesResponse, error) {
	moves, err := call(r, api.ListMoves, &pb.ListMovesRequest{Ring: name, NodeId: node})
	for err == nil && moves.GetNextShard() != 0 {
		var page *pb.ListMovesResponse
		page, err = call(r, api.ListMoves, &pb.ListMovesRequest{Ring: name, NodeId: node, StartShard: moves.GetNextShard()})
		moves.Steps, moves.NextShard = append(moves.Steps, page.GetSteps()...), page.GetNextShard()
	}
	return moves, err
}

func describeMoves(moves *pb.ListMovesResponse) string {
	totals := fmt.Sprintf("%s pending and %s left at version %d.\n",
		plural(len(moves.GetSteps()), "step"), plural(int(moves.GetProgress().GetMovesLeft()), "move"), moves.GetVersion())
	if len(moves.GetSteps()) == 0 {
		return totals
	}
	rows := [][]string{{"SHARD", "MOVE", "STEP", "NODE", "FROM", "TO", "PROBLEM"}}
	for _, s := range moves.GetSteps() {
		rows = append(rows, []string{
			fmt.Sprint(s.GetShard()), fmt.Sprint(s.GetMoveId()), stepName(s.GetStep()), s.GetNodeId(),
			strings.Join(s.GetSourceIds(), ","), s.GetSuccessorId(), obstacle(s),
		})
	}
	return table(rows) + "\n" + totals
}

func stepName(step pb.Step) string {
	return strings.ToLower(strings.TrimPrefix(step.String(), "STEP_"))
}

// obstacle is empty unless the step is stuck.
func obstacle(step *pb.PendingStep) string {
	if step.GetBlocked() {
		return "blocked: its node is down, or no current copy is within reach"
	}
	return step.GetProblem()
}

func movesPauseCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "pause", Short: "Start no more moves"}
	return setsPaused(p, cmd, true, action{"pause", "Paused", "the moves of "},
		"Moves under way go on. No other starts, except to give a shard a primary.\n")
}

func movesResumeCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "resume", Short: "Let moves start again"}
	return setsPaused(p, cmd, false, action{"resume", "Resumed", "the moves of "}, "Moves start again.\n")
}

func setsPaused(p Process, cmd *cobra.Command, paused bool, a action, effect string) *cobra.Command {
	c := newChange(p, cmd)
	c.routingEffect = effect
	cmd.Args = arguments()
	cmd.RunE = func(*cobra.Command, []string) error {
		return submit(c, a, api.UpdateRing, &pb.UpdateRingRequest{Ring: c.ring, Settings: &pb.Settings{MovesPaused: &paused}, Options: c.options})
	}
	return cmd
}
