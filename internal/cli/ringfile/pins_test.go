package ringfile

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

func TestAnyPinnedKeySurvivesAnExport(t *testing.T) {
	pieces := []string{"\n", "\r", "\t", " ", "a", "#", ":", "-", "~", "'", `"`, "\x00", "\u0085", "\u2028", "\ufeff", "<<", "1", "😀"}
	random, draft := rand.New(rand.NewPCG(1, 2)), ring.NewDraft("cache", nil)
	require.NoError(t, draft.Apply(&pb.ApplyRingRequest{Settings: &pb.Settings{Scheme: "vnodes"}, Nodes: []*pb.Node{{Id: "null"}}}))
	for range 1000 {
		var key string
		for range 1 + random.IntN(4) {
			key += pieces[random.IntN(len(pieces))]
		}
		require.NoError(t, draft.AddPin(&pb.PinTarget{Kind: &pb.PinTarget_Key{Key: key}}, []string{"null"}))
	}
	r := draft.Build(ring.Stamp{Version: 1})
	for _, write := range []func(*ring.Ring) ([]byte, error){YAML, JSON} {
		content, err := write(r)
		require.NoError(t, err)
		file, err := Read(bytes.NewReader(content))
		require.NoError(t, err)
		require.Len(t, file.Request.GetPins().GetPins(), len(r.Pins()))
		for i, pin := range file.Request.GetPins().GetPins() {
			require.Equal(t, r.Pins()[i].GetKey(), pin.GetKey())
			require.Equal(t, []string{"null"}, pin.GetNodeIds())
		}
	}
}
