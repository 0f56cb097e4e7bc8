package ring

import (
	"fmt"
	"strings"
	"unicode"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/handoff"
)

const maxProblemBytes = 200

// speaker gives the slot of the node that a caller may speak for.
func (d *Draft) speaker(member *pb.MemberRef) (uint16, error) {
	if err := d.needHandoff(); err != nil {
		return 0, err
	}
	i, claimed := d.current.find(member.GetId()), member.GetIncarnation() != nil
	switch {
	case claimed && (i < 0 || !d.current.entries[i].holdsLease() || d.current.entries[i].incarnation() != IncarnationOf(member.GetIncarnation())):
		return 0, LeaseEnded(d.name, member.GetId())
	case i < 0:
		return 0, d.noSuchNode(member.GetId())
	case !claimed && d.current.entries[i].wire.GetNode().GetMembership().GetHandler():
		return 0, invalid("member %q does its own steps, and nobody can confirm them for it", member.GetId())
	}
	return d.current.entries[i].placed.Slot, nil
}

func (d *Draft) checkShard(shard uint32) error {
	if shards := d.base.config.Shards; shard >= uint32(shards) {
		return invalid("ring %q has shards 0 to %d, not %d", d.name, shards-1, shard)
	}
	return nil
}

// Confirm takes reports on one node's steps; see ConfirmMovesRequest.
func (d *Draft) Confirm(member *pb.MemberRef, reports []*pb.StepReport) error {
	slot, err := d.speaker(member)
	for i := 0; err == nil && i < len(reports); i++ {
		err = d.checkShard(reports[i].GetShard())
	}
	if err != nil {
		return err
	}
	taken := 0
	for _, report := range reports {
		task := handoff.Task{Shard: int(report.GetShard()), ID: report.GetMoveId(), Step: report.GetStep(), Slot: slot}
		// A blocked acquire would start serving without the data.
		if report.GetProblem() == "" && member.GetIncarnation() == nil && d.base.blocked(task) {
			continue
		}
		if task.ID != 0 && d.editShards().Confirm(task, TidyProblem(report.GetProblem())) {
			taken++
		}
	}
	if taken > 0 {
		d.change(d.current, fmt.Sprintf("%.64q reports on steps (%d)", member.GetId(), taken))
	}
	return nil
}

// TidyProblem keeps a node's words short, on one line, and not empty.
func TidyProblem(problem string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, strings.ToValidUTF8(problem[:min(len(problem), maxProblemBytes)], "?"))
}
