package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ringward/ringward/internal/ring"
)

// lineInterval spaces the lines that are not drawn over.
const lineInterval = 2 * time.Second

// hindrances covers all nodes, as the steps that empty one are mostly those of others.
func hindrances(r *ring.Ring, trouble error) string {
	var out strings.Builder
	out.WriteString(stuckLines(r.Name(), r.Steps("")))
	// Such shards may have no step to be stuck at.
	if count := r.Progress("").GetShardsUnavailable(); count > 0 {
		fmt.Fprintf(&out, "warning: no live node has a current copy of %s; \"node list\" shows which are down\n", plural(int(count), "shard"))
	}
	for _, warning := range r.Warnings() {
		fmt.Fprintln(&out, "warning:", printable(warning))
	}
	if trouble != nil {
		fmt.Fprintln(&out, "warning: the progress is out of date:", oneLine(trouble))
	}
	return out.String()
}

// waitView shows a wait's progress: as a bar on a terminal, and otherwise in lines.
type waitView struct {
	out   io.Writer
	bar   *progress
	start time.Time
	pace  pace

	printed   time.Time
	lastPace  pace
	lastNotes string
}

func (v *waitView) show(left int, notes func() string) {
	// Counting only falls keeps a later change, which adds moves, from undoing progress.
	v.pace = pace{moved: v.pace.moved + max(v.pace.left-left, 0), left: left, span: time.Since(v.start)}
	if time.Since(v.printed) >= lineInterval {
		v.printChanges(notes())
	}
	// A full bar would vanish, and copies may remain to be dropped.
	const full = 1000
	v.bar.show(v.pace.String(), (full-1)*v.pace.moved/max(v.pace.moved+left, 1), full)
}

func (v *waitView) printChanges(notes string) {
	if v.bar.terminal == nil && (v.printed.IsZero() || v.pace.left != v.lastPace.left || v.pace.moved != v.lastPace.moved) {
		fmt.Fprintln(v.out, v.pace)
	}
	if notes != v.lastNotes {
		v.bar.clear()
		fmt.Fprint(v.out, notes)
	}
	v.printed, v.lastPace, v.lastNotes = time.Now(), v.pace, notes
}
