// Package load turns members' load reports into estimates, and decides which shards to
// move and which keys to spread. It does no I/O and reads no clock.
//
// The estimates do not depend on placement. A node's load is predicted by laying them on
// the present ring, so a move counts from the moment it is committed and is never made twice.
package load

import (
	"fmt"
	"slices"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// recentIntervals is for how many load intervals a report counts as recent.
const recentIntervals = 3

// Model is what is known of one ring's load. It is not safe for concurrent use.
type Model struct {
	// ring is the latest version seen, or nil while nothing reports.
	ring     *ring.Ring
	settings *pb.Settings
	// nodes is by slot, and cells is laid out as the shard table is.
	nodes []node
	cells []cell
	width int
	// keys has the published hot keys, and those heavy enough to become one.
	keys map[uint64]*key

	// Reports begun before these versions describe another placement, of the whole ring or of one shard.
	validFrom      uint64
	shardValidFrom []uint64
	// handingOff is set from a change of a handoff ring's table until a round finds it reached.
	handingOff bool

	// scatter has, for the last few rounds, how far a typical report lay from its prediction.
	scatter []float64
	// grain is that of all the load in the estimates, or of the last that there was.
	grain float64
	// balancing is set from when a node passes startRatio until there is no more to trim.
	balancing bool
}

// cell is one replica of a shard, less the reads that hot keys spread.
type cell struct {
	estimate
	// count is what its node has reported since the last round.
	count float32
}

type node struct {
	id string
	up bool
	// The latest report.
	heardAt time.Time
	version uint64
	rate    float64
	period  float64
	grain   float64
	keys    []sighting

	window window
	// usual averages the amounts of its reports, over as many as its estimates do.
	usual amounts
	// stray is its load that is in none of its cells, and that no hot key explains.
	stray          estimate
	strayValidFrom uint64
	// age counts the reports that agree with the estimates; drift is their recent error, and
	// miss the latest.
	age         int
	drift, miss float64
}

// window sums a node's reports since the last round.
type window struct {
	amounts
	seconds, stray float64
	// version is the earliest of theirs.
	version uint64
}

// sighting is a key's load per second on one node.
type sighting struct {
	position uint64
	name     []byte
	rate     float64
}

// New gives a model that knows nothing.
func New() *Model { return &Model{} }

// Report takes a report that has passed Check, from a live member of r.
func (m *Model) Report(r *ring.Ring, report *pb.ReportLoadRequest, now time.Time) {
	r = m.follow(r)
	slot, found := r.SlotOf(report.GetMember().GetId())
	if !found {
		return
	}
	n, seconds := &m.nodes[slot], report.GetPeriod().AsDuration().Seconds()
	n.heardAt, n.version, n.period, n.rate = now, report.GetVersion(), seconds, float64(report.GetTotal())/seconds
	total := float64(report.GetTotal())
	n.grain, n.keys = min(max(report.GetGrain(), 1), total), n.keys[:0]
	for _, k := range report.GetKeys() {
		n.keys = append(n.keys, sighting{k.GetPosition(), k.GetKey(), float64(min(k.GetLoad(), report.GetTotal())) / seconds})
	}
	if n.version < m.validFrom || report.GetShardCount() != m.settings.GetShards() {
		return
	}
	if n.window.seconds == 0 || n.version < n.window.version {
		n.window.version = n.version
	}
	shard, stray := 0, report.GetTotal()
	for i, gap := range report.GetShardGaps() {
		shard += int(gap)
		count := report.GetShardLoads()[i]
		if n.version < m.shardValidFrom[shard] {
			stray -= count
		} else if column := slices.Index(r.Placement().ShardRow(shard), slot); column >= 0 {
			m.cells[shard*m.width+column].count += float32(count)
			stray -= count
		}
	}
	n.window.seconds += seconds
	n.window.add(amounts{total, total * n.grain})
	n.window.stray += float64(stray)
}

// Round digests the reports since the last one, and decides what to change, if anything.
// Call it once per load interval. The decision counts only once a later ring shows it.
func (m *Model) Round(r *ring.Ring, now time.Time) (s ring.Steering, act bool) {
	if m.ring == nil {
		return s, false
	}
	r = m.follow(r)
	if reporting, _ := m.attendance(now); reporting == 0 {
		*m = Model{}
		return s, false
	}
	if m.handingOff {
		m.validFrom, m.handingOff = r.Stamp().Version, r.Progress("").GetMovesLeft() > 0
	}
	m.learn()
	if !m.steers() || m.resting(now) != "" {
		return s, false
	}
	s.On = r
	p := m.predict()
	if m.settings.GetHotKeys() {
		s.HotKeys = p.spreadKeys()
	}
	if m.settings.GetBalanceLoad() && m.enoughTraffic() {
		s.Shifts = p.balance()
	}
	return s, s.HotKeys != nil || len(s.Shifts) > 0
}

func (m *Model) steers() bool { return m.settings.GetBalanceLoad() || m.settings.GetHotKeys() }

func (m *Model) recent(n *node, now time.Time) bool {
	return n.period > 0 && now.Sub(n.heardAt) <= recentIntervals*m.ring.LoadInterval()
}

// attendance counts the nodes that have a recent report, and those that are up and have none.
func (m *Model) attendance(now time.Time) (reporting, silent uint32) {
	for i := range m.nodes {
		if n := &m.nodes[i]; m.recent(n, now) {
			reporting++
		} else if n.up {
			silent++
		}
	}
	return reporting, silent
}

// resting tells why no decision can be trusted for now, if that is so.
func (m *Model) resting(now time.Time) string {
	_, silent := m.attendance(now)
	switch progress := m.ring.Progress(""); {
	case m.ring.MassFailure(nil):
		return "the mass-failure guard is on"
	case progress.GetFrozen():
		return "the ring is frozen after a restore"
	case silent > 0:
		return fmt.Sprintf("%d of the nodes that are up have no recent load report", silent)
	case progress.GetMovesLeft() > 0:
		return fmt.Sprintf("handoff has %d moves left", progress.GetMovesLeft())
	case !slices.ContainsFunc(m.nodes, func(n node) bool { return n.up }):
		return "no node is up"
	case len(m.scatter) == 0 || slices.ContainsFunc(m.nodes, func(n node) bool { return n.up && n.age == unheard }):
		return "it takes two load reports from each node to tell load from noise"
	}
	return ""
}
