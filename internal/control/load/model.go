// Package load turns members' load reports into estimates, and decides which shards to
// move and which keys to spread. It does no I/O and reads no clock.
package load

import (
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// Model is what is known of one ring's load. It is not safe for concurrent use.
type Model struct {
	rates map[string]float64
}

// New gives a model that knows nothing.
func New() *Model { return &Model{rates: map[string]float64{}} }

// Report takes a report that has passed Check, from a live member of r.
func (m *Model) Report(_ *ring.Ring, report *pb.ReportLoadRequest, _ time.Time) {
	m.rates[report.GetMember().GetId()] = float64(report.GetTotal()) / report.GetPeriod().AsDuration().Seconds()
}

// Round decides what to change, if anything.
func (m *Model) Round(r *ring.Ring, _ time.Time) (s ring.Steering, act bool) {
	return ring.Steering{On: r}, false
}

// Describe lists every reporting node.
func (m *Model) Describe(r *ring.Ring, _ int, _ time.Time) *pb.Load {
	load := &pb.Load{}
	for _, n := range r.Nodes() {
		if rate, ok := m.rates[n.GetId()]; ok {
			load.Total += rate
			load.ReportingCount++
			load.Nodes = append(load.Nodes, &pb.NodeLoad{Id: n.GetId(), Load: rate})
		}
	}
	return load
}
