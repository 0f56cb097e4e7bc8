// Package ringtest puts a ring that came from arbitrary input through its paces.
package ringtest

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// Exercise does what coordinators and clients do with a ring. Any of it may be refused,
// but nothing may panic, and what a coordinator would send on must load again.
func Exercise(t *testing.T, r *ring.Ring) {
	read(r)
	requireLoads(t, r)
	for _, edit := range []func(*ring.Draft){
		func(d *ring.Draft) { d.NoteRestore(time.Unix(1, 0)) },
		func(d *ring.Draft) { _ = d.AddNode(&pb.Node{Id: "newcomer"}) },
		func(d *ring.Draft) {
			for _, node := range r.Nodes() {
				_ = d.RemoveNodes([]string{node.GetId()}, true)
				return
			}
		},
	} {
		draft, stamp := ring.NewDraft(r.Name(), r), r.Stamp()
		edit(draft)
		stamp.Version++
		next := draft.Build(stamp)
		read(next)
		ring.NewPlan(r, next)
		requireLoads(t, next)
	}
}

// ExerciseRequest is Exercise for the ring that a request makes, if it makes one.
func ExerciseRequest(t *testing.T, request *pb.ApplyRingRequest) {
	draft := ring.NewDraft("fuzz", nil)
	if draft.Apply(request) == nil && !large(request.GetSettings(), request.GetNodes()) {
		Exercise(t, draft.Build(ring.Stamp{StoreID: "store", Epoch: 1, Version: 1}))
	}
}

// Large tells a ring that is legal, but takes so long to place that a fuzzer would call it hung.
func Large(snapshot *pb.Snapshot) bool {
	var nodes []*pb.Node
	for _, entry := range snapshot.GetEntries() {
		nodes = append(nodes, entry.GetNode())
	}
	return large(snapshot.GetSettings(), nodes)
}

func large(settings *pb.Settings, nodes []*pb.Node) bool {
	const most = 1 << 16
	weight := 0.0
	for _, node := range nodes {
		weight += max(node.GetWeight(), 1)
	}
	return weight*float64(max(settings.GetVnodes(), 160)) > most ||
		max(settings.GetShards(), settings.GetTableSize(), settings.GetMinRingSize()) > most
}

func read(r *ring.Ring) {
	r.Describe()
	ring.NewPlan(nil, r)
	_, _ = r.Layout(&pb.GetLayoutRequest{MaxArcs: 16})
	if r.Handoff() != nil {
		_ = slices.Collect(r.Steps(""))
	}
	positions := []uint64{0, math.MaxUint64, r.Placement().Position("key")}
	for i := range uint64(16) {
		positions = append(positions, i<<60+1)
	}
	for _, pin := range r.Pins() {
		positions = append(positions, pin.GetPosition())
	}
	for _, hot := range r.HotKeys() {
		positions = append(positions, hot.GetPosition())
	}
	r.AnswerBatch(positions)
	tenant, err := r.ShuffleShard("tenant", 2)
	for _, position := range positions {
		_, _ = r.Answer(position, true)
		_, _ = r.Primary(position)
		if err == nil {
			_, _ = tenant.Answer(position, false)
		}
	}
}

func requireLoads(t *testing.T, r *ring.Ring) {
	_, err := ring.FromSnapshot(r.Snapshot())
	require.NoError(t, err)
}
