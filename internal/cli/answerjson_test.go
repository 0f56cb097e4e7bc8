package cli

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func TestAnswersEncodeAsProtojson(t *testing.T) {
	t.Parallel()
	a, b := &pb.Node{Id: `a"<\é`, Weight: new(0.5)}, &pb.Node{Id: "b", Zone: "\u202e", State: pb.NodeState_NODE_STATE_DOWN}
	full := &pb.LookupResponse{
		Nodes: []*pb.Node{a, b}, Position: math.MaxUint64, Shard: new(uint32(0)), Version: 2, Stale: true, PassedOver: []*pb.Node{b},
		StandIns: []*pb.StandIn{{Node: a, ForId: b.GetId()}, {Node: b, ForId: a.GetId()}}, Token: 3, Pinned: true, Readers: []*pb.Node{a},
	}
	fields := full.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		require.True(t, full.ProtoReflect().Has(fields.Get(i)), "set %s above", fields.Get(i).Name())
	}
	encoder := newAnswerEncoder()
	for _, answer := range []*pb.LookupResponse{full, {}, {Stale: true}, full} {
		var want strings.Builder
		require.NoError(t, writeJSON(&want, answer, json.Compact))
		got, err := encoder.encode(answer)
		require.NoError(t, err)
		require.Equal(t, want.String(), string(got))
	}
}
