package ring

import (
	"fmt"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Listing says which ranges and flows a plan lists.
type Listing struct {
	// Max bounds both lists.
	Max int
	// Start leaves out the ranges that end before it.
	Start uint64
	// Callers is how many get the plan, if more than one.
	Callers int
}

// maxSharesSent keeps the replies to a shared commit from growing as callers × nodes.
const maxSharesSent = 10_000

// NewListing checks a request's max_ranges, which is nil for the default.
func NewListing(maxRanges *uint32, start uint64) (Listing, error) {
	const usual, most = 20, 1 << 20
	switch {
	case maxRanges == nil:
		return Listing{Max: usual, Start: start}, nil
	case *maxRanges > most:
		return Listing{}, invalid("max_ranges is %d, over the limit of %d", *maxRanges, most)
	}
	return Listing{Max: int(*maxRanges), Start: start}, nil
}

// NewPlan is the plan that lists no ranges or flows.
func NewPlan(before, after *Ring) *pb.Plan { return Listing{}.Plan(before, after) }

// Plan measures the step from one version to another. nil stands for a ring that
// does not exist.
func (l Listing) Plan(before, after *Ring) *pb.Plan {
	before, after = orEmpty(before), orEmpty(after)
	plan := &pb.Plan{Warnings: after.Warnings()}
	if before == after {
		return plan
	}
	plan.Warnings = append(plan.Warnings, after.evictionWarnings()...)
	if from, to := before.config.Scheme, after.config.Scheme; from != to && before.Len() > 0 && after.Len() > 0 {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"the scheme goes from %s to %s: every caller must by then route through Ringward, or it will go on placing keys by %[1]s", from, to))
	}
	heirs := heirs(before, after)
	differences := differences(before, after, heirs)
	if plan.SampleSize = uint32(scheme.SampleSize(before.placement, after.placement)); plan.GetSampleSize() > 0 {
		differences = scheme.Sample(before.placement, after.placement, heirs)
	}
	flows := newFlows(before, after)
	for d := range differences {
		fraction := d.Fraction()
		if plan.GetSampleSize() > 0 {
			fraction = 1 / float64(plan.GetSampleSize())
		}
		if len(d.From) == 0 || len(d.To) == 0 || heirs[d.From[0]] != d.To[0] {
			plan.PrimariesMoved += fraction
		}
		if len(d.From)+len(d.To) == 0 {
			plan.Moved += fraction // a scheme without ranges gains its first nodes, or loses its last
		}
		for f, part := range handovers(d, heirs) {
			if plan.Moved += fraction * part; l.Max > 0 {
				flows.add(f, fraction*part)
			}
		}
		if plan.RangeCount++; len(plan.GetRanges()) < l.Max && d.Last >= l.Start {
			plan.Ranges = append(plan.Ranges, &pb.Range{First: d.First, Last: d.Last, From: before.ids(d.From), To: after.ids(d.To)})
		}
	}
	// Sums of many arcs can round to just past the whole.
	plan.Moved, plan.PrimariesMoved = min(plan.GetMoved(), 1), min(plan.GetPrimariesMoved(), 1)
	plan.Flows = flows.largest(l.Max, before, after)
	if l.Callers <= 1 || l.Callers*max(before.Len(), after.Len()) <= maxSharesSent {
		plan.Shares = shareChanges(before, after, heirs)
	}
	plan.LowerBound = min(lowerBound(before, after, heirs), plan.GetMoved())
	return plan
}

func (r *Ring) ids(slots []uint16) []string {
	ids := make([]string, len(slots))
	for i, slot := range slots {
		ids[i] = r.Node(slot).GetId()
	}
	return ids
}

func orEmpty(r *Ring) *Ring {
	if r == nil {
		return &Ring{pinned: pinned{placement: scheme.Place(scheme.Config{}, nil, nil, 0)}, allocated: new(scheme.Placement)}
	}
	return r
}

// formerShares gives, by slot of after, what each node held before; -1 for a newcomer.
func formerShares(before, after *Ring, heirs []uint16) []float64 {
	former := slices.Repeat([]float64{-1}, after.Slots())
	for slot := range before.Nodes() {
		if heirs[slot] != scheme.Vacant {
			former[heirs[slot]] = before.placement.Share(slot)
		}
	}
	return former
}

func shareChanges(before, after *Ring, heirs []uint16) []*pb.ShareChange {
	var changes []*pb.ShareChange
	for slot, node := range before.Nodes() {
		if heirs[slot] == scheme.Vacant {
			changes = append(changes, &pb.ShareChange{Id: node.GetId(), Before: before.placement.Share(slot)})
		}
	}
	// Arcs summed in another order differ in their last bits.
	const rounding = 1e-14
	former := formerShares(before, after, heirs)
	for slot, node := range after.Nodes() {
		if share := after.placement.Share(slot); max(share-former[slot], former[slot]-share) > rounding {
			changes = append(changes, &pb.ShareChange{Id: node.GetId(), Before: max(former[slot], 0), After: share})
		}
	}
	return changes
}

// lowerBound sums what each node holds beyond what it held.
func lowerBound(before, after *Ring, heirs []uint16) float64 {
	if after.placement.Width() == 0 {
		return float64(min(before.placement.Width(), 1))
	}
	// A share is a fraction of more or fewer placements when the replica count changes.
	scale := float64(before.placement.Width()) / float64(after.placement.Width())
	former := formerShares(before, after, heirs)
	bound := 0.0
	for slot := range after.Nodes() {
		bound += max(after.placement.Share(slot)-max(former[slot], 0)*scale, 0)
	}
	return bound
}
