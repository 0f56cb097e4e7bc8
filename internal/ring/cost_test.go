package ring

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// unevenNodes have weights from 0.5 to 2, in zones of unlike sizes.
func unevenNodes(first, count int) []*pb.Node {
	nodes := equalNodes(first + count)[first:]
	for i, n := range nodes {
		n.Weight, n.Zone, n.Rack = new(float64(1+i%4)/2), fmt.Sprint(min(i%5, i%7)), fmt.Sprint(i%11)
	}
	return nodes
}

// sizedRings give the settings of a ring whose table grows with its nodes.
var sizedRings = map[string]func(nodes int) *pb.Settings{
	"balanced": func(nodes int) *pb.Settings {
		return &pb.Settings{Replicas: new(uint32(3)), Shards: new(uint32(100 * nodes))}
	},
	"handoff": func(nodes int) *pb.Settings { return handoffRing(uint32(25*nodes), 3) },
	"vnodes":  func(int) *pb.Settings { return &pb.Settings{Replicas: new(uint32(3)), Scheme: "vnodes"} },
}

// sizedChanges are for a ring of unevenNodes(0, nodes).
func sizedChanges(nodes int) map[string]func(*Draft) error {
	half := &pb.ApplyRingRequest{Nodes: unevenNodes(nodes/2, nodes), Prune: true, Options: &pb.ChangeOptions{Force: true}}
	return map[string]func(*Draft) error{
		"join":         add(&pb.Node{Id: "new", Zone: "1", Rack: "1"}),
		"leave":        remove("n1"),
		"down":         markDown("n1"),
		"replace half": func(d *Draft) error { return d.Apply(half) },
	}
}

// commit does all that a coordinator asks of this package for a change. The delta may be nil.
func commit(t testing.TB, before *Ring, edit func(*Draft) error) *pb.Delta {
	after := next(t, before, edit)
	Listing{Max: 20}.Plan(before, after)
	return after.DeltaFrom(before)
}

func TestTenTimesTheRingAllocatesAboutTenTimesTheBytes(t *testing.T) {
	allocated := func(settings *pb.Settings, nodes int) map[string]float64 {
		if settings.GetScheme() == "vnodes" {
			// A plan's flows grow as the square of the nodes until the points bound them, near
			// 1,000 nodes. A tenth of the points makes these sizes stand for 1,000 and 10,000.
			settings.Vnodes = new(uint32(16))
		}
		before, bytes := next(t, nil, apply(settings, unevenNodes(0, nodes)...)), map[string]float64{}
		before.Warnings() // works out what the changes would otherwise share
		for name, edit := range sizedChanges(nodes) {
			var start, end runtime.MemStats
			runtime.ReadMemStats(&start)
			if delta := commit(t, before, edit); delta != nil {
				_, err := before.Apply(delta)
				require.NoError(t, err)
			}
			runtime.ReadMemStats(&end)
			bytes[name] = float64(end.TotalAlloc - start.TotalAlloc)
		}
		return bytes
	}
	for kind, settings := range sizedRings {
		small := allocated(settings(100), 100)
		for name, bytes := range allocated(settings(1000), 1000) {
			assert.Less(t, bytes/small[name], 15.0, "%s, %s", kind, name)
		}
	}
}

func BenchmarkChange(b *testing.B) {
	for kind, settings := range sizedRings {
		for _, nodes := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(kind, "/", nodes), func(b *testing.B) {
				before := next(b, nil, apply(settings(nodes), unevenNodes(0, nodes)...))
				for name, edit := range sizedChanges(nodes) {
					b.Run(name+"/coordinator", func(b *testing.B) {
						for b.Loop() {
							commit(b, before, edit)
						}
					})
					b.Run(name+"/client", func(b *testing.B) {
						delta := commit(b, before, edit)
						if delta == nil {
							b.Skip("it travels as a snapshot")
						}
						for b.Loop() {
							_, err := before.Apply(delta)
							require.NoError(b, err)
						}
					})
				}
			})
		}
	}
}

func BenchmarkReceiveHandoffSnapshot(b *testing.B) {
	var frames [][]byte
	for _, part := range next(b, nil, apply(handoffRing(1<<16, 3), unevenNodes(0, 300)...)).Snapshot() {
		frames = append(frames, Encode(part))
	}
	for b.Loop() {
		parts := make([]*pb.Snapshot, len(frames))
		for i, frame := range frames {
			parts[i] = &pb.Snapshot{}
			require.NoError(b, proto.Unmarshal(frame, parts[i]))
		}
		_, err := FromSnapshot(parts)
		require.NoError(b, err)
	}
}
