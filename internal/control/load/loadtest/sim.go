package loadtest

import (
	"fmt"
	"math/rand/v2"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control/load"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Sim is a ring, its members and its leader. Each member reports at a time of its own
// between two rounds, so its period spans whatever the last round changed.
type Sim struct {
	Ring  *ring.Ring
	Model *load.Model
	Now   time.Time
	// Rate is the requests per second for each node of the ring.
	Rate float64
	// Cost is what members record for each request.
	Cost uint64
	// Noise is the standard deviation of a factor on each whole report, on top of that of counting.
	Noise float64
	// Unspread is the part of requests that ignore a hot key's readers, and Replicated
	// the part that each backup serves too.
	Unspread, Replicated float64
	// Silent nodes send no reports.
	Silent map[string]bool

	random  *rand.Rand
	traffic *Traffic
	// present is the true load, or nil if it has to be worked out anew. past is that of
	// the last interval, when the ring was pastRing.
	present, past []served
	pastRing      *ring.Ring
}

// Outcome is what one round did.
type Outcome struct {
	// Moved is the fraction of replica placements that went to another node.
	Moved float64
	// Changed is set if there is a new version.
	Changed bool
	// Took is the real time that the model needed for the reports and the round.
	Took time.Duration
}

// Nodes makes so many nodes of equal weight, dealt over the zones.
func Nodes(count int, zones ...string) []*pb.Node {
	nodes := make([]*pb.Node, count)
	for i := range nodes {
		if nodes[i] = (&pb.Node{Id: fmt.Sprintf("node-%d", i)}); len(zones) > 0 {
			nodes[i].Zone = zones[i%len(zones)]
		}
	}
	return nodes
}

// New makes a ring, which needs traffic before its first round.
func New(settings *pb.Settings, nodes []*pb.Node, seed uint64) (*Sim, error) {
	draft := ring.NewDraft(ring.DefaultName, nil)
	if err := draft.Apply(&pb.ApplyRingRequest{Settings: settings, Nodes: nodes}); err != nil {
		return nil, err
	}
	return &Sim{
		Ring: draft.Build(ring.Stamp{StoreID: "simulated", Epoch: seed + 1, Version: 1}), Model: load.New(), Now: time.Unix(0, 0),
		Rate: 5000, Cost: 1, Noise: 0.02, Silent: map[string]bool{}, random: rand.New(rand.NewPCG(seed, 1)),
	}, nil
}

// Send replaces the traffic, and applies Unspread and Replicated.
func (s *Sim) Send(t *Traffic) { s.traffic, s.present = t, nil }

// Change commits a version, if change alters the draft.
func (s *Sim) Change(change func(*ring.Draft) error) error {
	draft := ring.NewDraft(s.Ring.Name(), s.Ring)
	if err := change(draft); err != nil || draft.Changes() == 0 {
		return err
	}
	stamp := s.Ring.Stamp()
	stamp.Version++
	s.Ring, s.present = draft.Build(stamp), nil
	return nil
}

func (s *Sim) truth() []served {
	if s.present == nil {
		s.present = s.route()
	}
	return s.present
}

// Ratios gives each node that is up its true load, as a ratio to what its weight calls for.
func (s *Sim) Ratios() map[string]float64 {
	var total, weight float64
	for slot, n := range s.Ring.Nodes() {
		if s.Ring.Routable(slot) {
			total, weight = total+s.truth()[slot].total, weight+n.GetWeight()
		}
	}
	ratios := map[string]float64{}
	for slot, n := range s.Ring.Nodes() {
		if s.Ring.Routable(slot) {
			ratios[n.GetId()] = s.truth()[slot].total / total * weight / n.GetWeight()
		}
	}
	return ratios
}

// Imbalance is the greatest of the Ratios.
func (s *Sim) Imbalance() (most float64) {
	for _, ratio := range s.Ratios() {
		most = max(most, ratio)
	}
	return most
}

// Round lets one interval pass, and commits what the model decides.
func (s *Sim) Round() (out Outcome, err error) {
	before, present := s.Ring, s.truth()
	var reports []*pb.ReportLoadRequest
	for slot, n := range before.Nodes() {
		if s.Silent[n.GetId()] || !before.Routable(slot) {
			continue
		}
		period, version := present[slot], before.Stamp().Version
		if int(slot) < len(s.past) && &s.past[0] != &present[0] && s.pastRing.Node(slot).GetId() == n.GetId() {
			period, version = blend(s.past[slot], period, (float64(slot%16)+0.5)/16), s.pastRing.Stamp().Version
		}
		report := s.report(n.GetId(), version, period)
		if err := load.Check(report); err != nil {
			return out, err
		}
		reports = append(reports, report)
	}
	s.past, s.pastRing, s.Now = present, before, s.Now.Add(before.LoadInterval())

	start := time.Now()
	for _, report := range reports {
		s.Model.Report(before, report, s.Now)
	}
	steering, act := s.Model.Round(before, s.Now)
	if out.Took = time.Since(start); !act {
		return out, nil
	}
	if err := s.Change(func(d *ring.Draft) error { return d.Steer(steering) }); err != nil {
		return out, err
	}
	if out.Changed = s.Ring != before; !out.Changed {
		return out, fmt.Errorf("the ring took nothing of %d shifts and %d hot keys", len(steering.Shifts), len(steering.HotKeys.GetKeys()))
	}
	was, is := before.Placement(), s.Ring.Placement()
	shifted := map[int]bool{}
	for cell := range scheme.ChangedCells(was.Cells(), is.Cells()) {
		shifted[cell/is.Width()] = true
	}
	// A round changes no row twice, and a swap of roles counts as one move.
	out.Moved = float64(len(shifted)) / float64(max(1, len(is.Cells())))
	return out, nil
}
