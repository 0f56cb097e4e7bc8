package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
)

type confirmChange struct {
	*change
	path, problem string

	// These name one step, or narrow those of a file.
	node  string
	shard *uint32
	step  *pb.Step
	move  *uint64
}

func movesConfirmCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "confirm (--node ID --shard N --step STEP --move N | --file PATH)",
		Short: "Say that steps are done, or why they are not",
		Long: `Say that steps from "moves list" are done, or with --problem why they are not.
Confirm only work that is finished and durable: the ring takes your word for it.

With --file, the other flags narrow the file's steps.`,
		Example: `  coordinator moves confirm --node db-3 --shard 17 --step prepare --move 42
  coordinator moves confirm --file done.json --step drop --problem "the disk is read-only"`,
		Args: arguments(),
	}
	c := &confirmChange{change: newChange(p, cmd)}
	addPath(cmd, &c.path, "file", "f", `steps as "moves list -o json" prints them; - reads standard input`)
	c.addNodeFlag(&c.node, "the node that did the step")
	flags := cmd.Flags()
	flags.Var(optional(&c.shard, "n", ringfile.ParseShard), "shard", "the step's shard")
	flags.Var(optional(&c.step, strings.Join(stepNames, "|"), parseStep), "step", "the kind of step")
	flags.Var(optional(&c.move, "n", parseVersion), "move", "the step's move id")
	flags.Var(parsed(&c.problem, "text", someValidText), "problem", "leave the step pending, and show this as the reason")
	completeFlag(cmd, "step", oneOf(stepNames))
	cmd.RunE = func(*cobra.Command, []string) error { return c.run() }
	return cmd
}

var stepNames = []string{"prepare", "release", "acquire", "drop"}

// parseStep also takes the spelling in JSON, such as STEP_DROP.
func parseStep(text string) (pb.Step, error) {
	step := pb.Step(pb.Step_value["STEP_"+strings.TrimPrefix(strings.ToUpper(text), "STEP_")])
	if step == pb.Step_STEP_UNSPECIFIED {
		return step, fmt.Errorf("use one of %s", strings.Join(stepNames, ", "))
	}
	return step, nil
}

func (c *confirmChange) run() error {
	steps, err := c.steps()
	if err != nil {
		return err
	}
	byNode := map[string][]*pb.StepReport{}
	for _, s := range steps {
		byNode[s.GetNodeId()] = append(byNode[s.GetNodeId()], &pb.StepReport{Shard: s.GetShard(), MoveId: s.GetMoveId(), Step: s.GetStep(), Problem: c.problem})
	}
	switch guarded := c.options.ExpectedVersion != nil || c.options.GetExpectedDigest() != ""; {
	case len(byNode) == 0:
		c.warn("the file has no step to confirm")
	case len(byNode) > 1 && guarded:
		return usagef("each node's steps make a version, so --if-version and --if-digest need --node")
	}
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		if err := c.report(node, byNode[node]); err != nil {
			return err
		}
	}
	return nil
}

func (c *confirmChange) steps() ([]*pb.PendingStep, error) {
	if c.path == "" {
		if c.node == "" || c.shard == nil || c.step == nil || c.move == nil {
			return nil, usagef("give all of --node, --shard, --step and --move, or --file")
		}
		return []*pb.PendingStep{{NodeId: c.node, Shard: *c.shard, Step: *c.step, MoveId: *c.move}}, nil
	}
	listed, err := readFile(c.Process, c.path, readSteps)
	selected := slices.DeleteFunc(listed, func(s *pb.PendingStep) bool {
		return c.node != "" && c.node != s.GetNodeId() || differs(c.shard, s.GetShard()) || differs(c.step, s.GetStep()) || differs(c.move, s.GetMoveId())
	})
	// Such a step cannot have been done, but the ring would take it if it has come free since.
	steps := slices.DeleteFunc(selected, (*pb.PendingStep).GetBlocked)
	if blocked := len(selected) - len(steps); blocked > 0 {
		c.warn("passed over " + plural(blocked, "blocked step"))
	}
	return steps, err
}

func differs[T comparable](wanted *T, value T) bool { return wanted != nil && *wanted != value }

func readSteps(file io.Reader) ([]*pb.PendingStep, error) {
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	var moves pb.ListMovesResponse
	if err := protojson.Unmarshal(content, &moves); err != nil {
		return nil, fmt.Errorf(`it is not in the form of "moves list -o json": %w`, err)
	}
	for i, s := range moves.GetSteps() {
		if s.GetNodeId() == "" || s.GetMoveId() == 0 || s.GetStep() == pb.Step_STEP_UNSPECIFIED {
			return nil, fmt.Errorf("steps[%d] lacks its nodeId, moveId or step; keep the fields that were listed", i)
		}
	}
	return moves.GetSteps(), nil
}

func (c *confirmChange) report(node string, reports []*pb.StepReport) error {
	response, err := send(c.change, api.ConfirmMoves, &pb.ConfirmMovesRequest{Ring: c.ring, Member: &pb.MemberRef{Id: node}, Reports: reports, Options: c.options})
	if err != nil {
		return err
	}
	return c.print(response, func() string {
		result, subject := response.GetResult(), fmt.Sprintf("%s of node %q in ", plural(len(reports), "step"), node)
		switch {
		case !result.GetChanged():
			return fmt.Sprintf("Passed over %sring %q: blocked, not pending or already reported (version %d).\n", subject, result.GetRing(), result.GetStamp().GetVersion())
		case c.problem != "":
			return headline(action{"report", "Reported", "a problem with " + subject}, result) + "\n"
		}
		return headline(action{"confirm", "Confirmed", subject}, result) + "\n"
	})
}
