package cli

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// With handoff a plan is only a target. These tell what happens meanwhile.
const (
	pendingEffect  = `The data has yet to move. Lookups follow each shard as it is handed off; "status" shows the progress.` + "\n"
	drainingEffect = "The node serves each shard until it has handed it off. Keep it running until it has no copies; --wait tells when.\n"
	refilledEffect = "The node takes a share of the shards again.\n"
	departEffect   = "A removed node stays, and must keep running, until it has handed off its copies. --force would evict it.\n"
	evictEffect    = "--force evicts a removed node: it goes without handing off, and what only it holds is lost.\n"
)

// effect tells what a change does beyond its plan. A result does not say whether the
// ring has handoff, and a failure to find out must not fail a committed change.
func (c *change) effect(result *pb.ChangeResult) string {
	if !result.GetChanged() {
		return ""
	}
	response, err := call(c.remote, api.GetRing, &pb.GetRingRequest{Ring: c.ring})
	r := response.GetRing()
	if err != nil || !r.GetSettings().GetHandoff() {
		return c.routingEffect
	}
	effect := cmp.Or(c.handoffEffect, c.routingEffect)
	// A ring's first nodes have nobody to take data from.
	if movesKeys(result.GetPlan()) && (r.GetProgress().GetMovesLeft() > 0 || result.GetDryRun() && r.GetNodeCount() > 0) {
		effect += pendingEffect
	}
	return effect
}

func (c *change) removalEffect() string {
	if c.options.GetForce() {
		return evictEffect
	}
	return departEffect
}

// handoffFacts are rows for "ring show".
func handoffFacts(r *pb.Ring) [][]string {
	s, p := r.GetSettings(), r.GetProgress()
	if !s.GetHandoff() {
		return nil
	}
	return [][]string{
		{"Handoff", fmt.Sprintf("max moves %d, on loss %s", s.GetMaxMoves(), s.GetOnLoss())},
		{"Moves", fmt.Sprintf("%d done, %d left; %s pending, %d stuck; %s unavailable", p.GetMovesDone(), p.GetMovesLeft(),
			plural(int(p.GetStepsPending()), "step"), p.GetStepsStuck(), plural(int(p.GetShardsUnavailable()), "shard"))},
	}
}

// pace is how many moves finished in a span of time, and how many are left.
type pace struct {
	moved, left int
	span        time.Duration
}

// rate and timeLeft are empty until a move has finished.
func (p pace) rate() string {
	if p.moved <= 0 {
		return ""
	}
	perSecond := float64(p.moved) / p.span.Seconds()
	if perSecond < 1 {
		return fmt.Sprintf("%.2g/min", 60*perSecond)
	}
	return fmt.Sprintf("%.0f/s", perSecond)
}

func (p pace) timeLeft() string {
	if p.moved <= 0 {
		return ""
	}
	return (p.span / time.Duration(p.moved) * time.Duration(p.left)).Round(time.Second).String()
}

func (p pace) String() string {
	text := fmt.Sprintf("%d of %s done", p.moved, plural(p.moved+p.left, "move"))
	if p.moved > 0 && p.left > 0 {
		text += fmt.Sprintf(", %s, about %s left", p.rate(), p.timeLeft())
	}
	return text
}

// stuckLines gives the first few stuck steps with their errors, and counts the rest.
func stuckLines(name string, steps iter.Seq[*pb.PendingStep]) string {
	const mostShown = 5
	var out strings.Builder
	stuck := 0
	for s := range steps {
		if obstacle(s) == "" {
			continue
		}
		if stuck++; stuck <= mostShown {
			fmt.Fprintf(&out, "Stuck in %s: %s of shard %d on node %q: %s\n", name, stepName(s.GetStep()), s.GetShard(), s.GetNodeId(), printable(obstacle(s)))
		}
	}
	if stuck > mostShown {
		fmt.Fprintf(&out, "and %d more; \"moves list\" has all\n", stuck-mostShown)
	}
	return out.String()
}
