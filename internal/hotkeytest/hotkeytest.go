// Package hotkeytest publishes chosen hot keys, which no RPC can, for tests and benchmarks.
package hotkeytest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
)

// Seed makes a ring in a store that no coordinator has open yet. readers has the ids of
// each hot key's readers. The ring's load_interval is too long for a leader to withdraw them.
func Seed(ctx context.Context, config store.Config, request *pb.ApplyRingRequest, readers map[string][]string) (err error) {
	s, err := store.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	request = proto.CloneOf(request)
	proto.Merge(request, &pb.ApplyRingRequest{Settings: &pb.Settings{HotKeys: new(true), LoadInterval: durationpb.New(time.Hour)}})
	if _, err := s.Update(ctx, store.Change{Ring: request.GetRing(), Edit: func(d *ring.Draft) error { return d.Apply(request) }}); err != nil {
		return err
	}
	r, _, err := s.Read(ctx, request.GetRing(), nil)
	if err != nil {
		return err
	}
	steering := ring.Steering{On: r, HotKeys: hotKeys(r, readers)}
	_, err = s.Update(ctx, store.Change{Ring: r.Name(), Edit: func(d *ring.Draft) error { return d.Steer(steering) }})
	return err
}

func hotKeys(r *ring.Ring, readers map[string][]string) *pb.HotKeys {
	var keys []*pb.HotKey
	for key, ids := range readers {
		hot := &pb.HotKey{Position: r.Placement().Position(key)}
		for _, id := range ids {
			slot, _ := r.SlotOf(id)
			hot.ReaderSlots = append(hot.ReaderSlots, uint32(slot))
		}
		keys = append(keys, hot)
	}
	slices.SortFunc(keys, func(a, b *pb.HotKey) int { return cmp.Compare(a.GetPosition(), b.GetPosition()) })
	return &pb.HotKeys{Keys: keys}
}
