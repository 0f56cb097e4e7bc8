package ring_test

import (
	"bytes"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/backup"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/ringtest"
)

// seedRings have most schemes and features between them.
func seedRings(f testing.TB) (rings []*ring.Ring) {
	file, err := os.ReadFile("../backup/testdata/format1.backup")
	require.NoError(f, err)
	_, err = backup.Read(bytes.NewReader(file), func(r *ring.Ring) { rings = append(rings, r) })
	require.NoError(f, err)
	return rings
}

var trueDigest = regexp.MustCompile(`has digest ([0-9a-f]{16}), not`)

// loadRepaired loads again with the right digest, which no mutation would hit on. It
// gives nil for input that is refused even so.
func loadRepaired(t *testing.T, stamp *pb.Stamp, load func() (*ring.Ring, error)) *ring.Ring {
	r, err := load()
	if err == nil {
		return r
	}
	require.Contains(t, []pb.Reason{pb.Reason_REASON_CORRUPT, pb.Reason_REASON_UNSUPPORTED}, ring.ReasonOf(err), "%v", err)
	if found := trueDigest.FindStringSubmatch(err.Error()); found != nil && stamp != nil {
		stamp.Digest = found[1]
		r, _ = load()
	}
	return r
}

func FuzzSnapshot(f *testing.F) {
	for _, r := range seedRings(f) {
		f.Add(ring.Encode(r.Snapshot()[0]))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		snapshot := &pb.Snapshot{}
		if proto.Unmarshal(encoded, snapshot) == nil {
			exerciseSnapshot(t, snapshot)
		}
	})
}

func exerciseSnapshot(t *testing.T, snapshot *pb.Snapshot) {
	r := loadRepaired(t, snapshot.GetStamp(), func() (*ring.Ring, error) { return ring.FromSnapshot([]*pb.Snapshot{snapshot}) })
	if r != nil && !ringtest.Large(snapshot) {
		ringtest.Exercise(t, r)
	}
}

func FuzzDelta(f *testing.F) {
	bases := seedRings(f)
	after := func(r *ring.Ring) ring.Stamp {
		stamp := r.Stamp()
		stamp.Version++
		return stamp
	}
	for i, base := range bases {
		for _, edit := range []func(*ring.Draft) error{
			func(d *ring.Draft) error { return d.AddNode(&pb.Node{Id: "later"}) },
			func(d *ring.Draft) error { return d.RemoveNodes([]string{"n2"}, true) },
			func(d *ring.Draft) error {
				return d.AddPin(&pb.PinTarget{Kind: &pb.PinTarget_Key{Key: "k"}}, []string{"n2"})
			},
		} {
			if draft := ring.NewDraft(base.Name(), base); edit(draft) == nil {
				if delta := draft.Build(after(base)).DeltaFrom(base); delta != nil {
					delta.Stamp = nil
					f.Add(uint8(i), ring.Encode(delta))
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, encoded []byte) {
		base, delta := bases[int(index)%len(bases)], &pb.Delta{}
		if proto.Unmarshal(encoded, delta) != nil {
			return
		}
		if delta.Stamp == nil {
			delta.Stamp = after(base).Proto()
		}
		r := loadRepaired(t, delta.GetStamp(), func() (*ring.Ring, error) { return base.Apply(delta) })
		_, err := ring.FromSnapshot(base.Snapshot())
		require.NoError(t, err, "the delta altered its base")
		if r != nil && !ringtest.Large(r.Snapshot()[0]) {
			ring.NewPlan(base, r)
			ringtest.Exercise(t, r)
		}
	})
}
