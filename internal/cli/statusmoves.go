package cli

import (
	"fmt"
	"slices"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/pause"
)

// movesStatus describes the rings with handoff. A ring keeps no times, so a rate takes
// a second look after sample. What cannot be had is left out: status is for outages too.
func (r *remote) movesStatus(status *pb.GetStatusResponse, sample time.Duration) string {
	var rings []*pb.Ring
	for _, s := range status.GetRings() {
		if s.GetRing().GetProgress() != nil {
			rings = append(rings, s.GetRing())
		}
	}
	if len(rings) == 0 {
		return ""
	}
	start, later := time.Now(), map[string]*pb.Progress{}
	if !status.GetStale() && slices.ContainsFunc(rings, func(r *pb.Ring) bool { return r.GetProgress().GetStepsPending() > 0 }) {
		later = r.progressAfter(sample)
	}
	span, stuck := time.Since(start), ""
	rows := [][]string{{"HANDOFF", "MOVED", "LEFT", "RATE", "TIME LEFT", "STUCK", "UNAVAILABLE"}}
	for _, ring := range rings {
		p, measured := ring.GetProgress(), pace{span: span}
		if next := later[ring.GetName()]; next != nil {
			measured.moved, measured.left, p = int(next.GetMovesDone()-p.GetMovesDone()), int(next.GetMovesLeft()), next
		}
		rows = append(rows, []string{
			ring.GetName(), fmt.Sprint(p.GetMovesDone()), fmt.Sprint(p.GetMovesLeft()), measured.rate(), measured.timeLeft(),
			fmt.Sprint(p.GetStepsStuck()), fmt.Sprint(p.GetShardsUnavailable()),
		})
		if p.GetStepsStuck() > 0 && !status.GetStale() {
			moves, _ := r.fetchMoves(ring.GetName(), "")
			stuck += stuckLines(ring.GetName(), slices.Values(moves.GetSteps()))
		}
	}
	return table(rows) + stuck + "\n"
}

// progressAfter gives each ring's progress, by name, once some time has passed.
func (r *remote) progressAfter(wait time.Duration) map[string]*pb.Progress {
	pause.For(r.cmd.Context(), wait)
	listed, _ := call(r, api.ListRings, &pb.ListRingsRequest{})
	byName := map[string]*pb.Progress{}
	for _, ring := range listed.GetRings() {
		byName[ring.GetName()] = ring.GetProgress()
	}
	return byName
}
