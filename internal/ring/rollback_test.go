package ring

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func TestRollbackRestoresAllSettingsButHandoffAndItsPause(t *testing.T) {
	early := next(t, nil, apply(&pb.Settings{
		Shards: new(uint32(16)), Grace: durationpb.New(time.Hour), BalanceLoad: new(true), MaxChurn: new(0.5), HotKeys: new(true), LoadInterval: durationpb.New(time.Second),
	}, equalNodes(3)...))
	edited := func(r *Ring, s *pb.Settings) *Ring { return next(t, r, apply(s)) }
	handing := edited(early, &pb.Settings{Handoff: new(true), HotKeys: new(false), MaxMoves: new(uint32(3)), OnLoss: reassign})
	later := edited(handing, &pb.Settings{
		Grace: durationpb.New(time.Minute), BalanceLoad: new(false), LoadInterval: durationpb.New(time.Minute), MaxMoves: new(uint32(9)), OnLoss: wait,
	})
	pause, stop := &pb.Settings{MovesPaused: new(true)}, &pb.Settings{Handoff: new(false)}
	for name, c := range map[string]struct{ from, to, want *Ring }{
		"both have handoff":  {later, handing, handing},
		"paused since":       {edited(later, pause), handing, edited(handing, pause)},
		"resumed since":      {later, edited(handing, pause), handing},
		"handoff came since": {later, early, edited(early, &pb.Settings{Handoff: new(true), HotKeys: new(false)})},
		"handoff went since": {edited(later, stop), edited(handing, pause), edited(handing, stop)},
	} {
		back := next(t, c.from, func(d *Draft) error { return d.Rollback(c.to, false) })
		assert.Equal(t, c.want.Settings().String(), back.Settings().String(), name)
	}
}
