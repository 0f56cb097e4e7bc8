package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

// lookInterval spaces the passes over the shards, as versions can come far faster.
const lookInterval = 100 * time.Millisecond

// remainder is what a wait has yet to see through, in one version.
type remainder struct {
	moves int
	// over may stay false at 0 moves, while old copies are dropped.
	over bool
}

// goal measures a ring with handoff. It fails if the wait has lost its point.
type goal func(*ring.Ring) (remainder, error)

// atTarget is reached when nothing is left to move or drop.
func atTarget(r *ring.Ring) (remainder, error) {
	p := r.Progress("")
	return remainder{int(p.GetMovesLeft()), p.GetMovesLeft()+p.GetStepsPending() == 0 && !p.GetFrozen()}, nil
}

// emptied is reached when the nodes are safe to switch off.
func emptied(ids []string) goal {
	return func(r *ring.Ring) (remainder, error) {
		rest := remainder{over: true}
		for _, id := range ids {
			slot, present := r.SlotOf(id)
			if !present {
				continue
			}
			if node := r.Node(slot); node.GetState() != pb.NodeState_NODE_STATE_DRAINED && node.GetDeparture() == pb.Departure_DEPARTURE_UNSPECIFIED {
				return rest, fmt.Errorf("node %q was put back in ring %q, so it is not safe to switch off", id, r.Name())
			}
			// On a frozen ring, a node may hold what the ring has yet to hear of.
			p := r.Progress(id)
			rest.moves, rest.over = rest.moves+int(p.GetMovesLeft()), rest.over && p.GetCopies()+p.GetStepsPending() == 0 && !p.GetFrozen()
		}
		return rest, nil
	}
}

func (c *change) addWaitFlag() {
	c.cmd.Flags().BoolVar(&c.wait, "wait", false, "on a ring with handoff, show the progress and exit when the node is safe to switch off")
}

// awaitEmpty does what --wait asks, after a change that drained or removed nodes.
func (c *change) awaitEmpty(ids []string) error {
	if !c.wait || c.options.GetDryRun() {
		return nil
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	const advice = `the change stands, and "status" shows its progress`
	c.advice = outageAdvice{unreachable: advice, timeout: advice, storeLost: advice}
	if err := c.await(emptied(ids)); err != nil {
		return err
	}
	if c.format != formatJSON {
		fmt.Fprintf(c.Stdout, "Safe to switch off: %s.\n", shortList(ids))
	}
	return nil
}

// await outlasts outages of the coordinators: the timeout bounds only its start.
func (r *remote) await(g goal) error {
	return r.connected(func(starting context.Context, c *client.Client) error {
		// A coordinator that lags could show a version from before the change.
		latest, err := c.API().GetRing(starting, &pb.GetRingRequest{Ring: r.ring, Read: &pb.ReadOptions{Linearizable: true}})
		if err != nil || latest.GetRing().GetProgress() == nil {
			return err
		}
		followed, err := c.Watch(starting, r.ring)
		if err != nil {
			return err
		}
		if err := followed.WaitForVersion(starting, latest.GetRing().GetVersion()); err != nil {
			return err
		}
		return r.followUntil(g, followed)
	})
}

func (r *remote) followUntil(g goal, followed *client.Ring) error {
	view := &waitView{out: r.Stderr, bar: newProgress(r.Stderr), start: time.Now()}
	defer view.bar.clear()
	for looks := time.Tick(lookInterval); ; {
		current, trouble := ring.HeldBy(followed.Snapshot()), followed.Status().Err
		if errors.Is(trouble, client.ErrRingNotFound) {
			return ring.NotFound(r.ring)
		}
		if current.Handoff() == nil {
			return fmt.Errorf("handoff was turned off on ring %q during the wait", r.ring)
		}
		rest, err := g(current)
		if err != nil || rest.over {
			return err
		}
		view.show(rest.moves, func() string { return hindrances(current, trouble) })
		select {
		case <-looks:
		case <-r.cmd.Context().Done():
			return fmt.Errorf("stopped waiting, and the moves go on: %w", r.cmd.Context().Err())
		}
	}
}
