package ring

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/scheme"
)

const (
	defaultGrace = 5 * time.Minute
	// never is the one stored form of a negative grace.
	never = -time.Second

	reroute, fail  = "reroute", "fail"
	wait, reassign = "wait", "reassign"

	defaultMaxMoves, mostMoves = 64, 1 << 16
)

// policy holds the settings that do not affect placement. The zero policy is the default.
type policy struct {
	loadPolicy
	failOnDown bool
	// graceOverDefault is the grace less defaultGrace.
	graceOverDefault time.Duration

	// The rest are zero without handoff.
	handoff          bool
	maxMoves         int
	paused, reassign bool
}

// merge lays the fields that are present in s over p.
func (p policy) merge(s *pb.Settings) (policy, error) {
	switch onDown := s.GetOnDown(); onDown {
	case "":
	case reroute, fail:
		p.failOnDown = onDown == fail
	default:
		return p, invalid("%w on_down %.64q; use %s or %s", scheme.ErrUnknown, onDown, reroute, fail)
	}
	if s.GetGrace() != nil {
		if err := s.GetGrace().CheckValid(); err != nil {
			return p, invalid("grace: %v", err)
		}
		grace := s.GetGrace().AsDuration()
		if grace < 0 {
			grace = never
		}
		p.graceOverDefault = grace - defaultGrace
	}
	var err error
	if p.loadPolicy, err = p.loadPolicy.merge(s); err != nil {
		return p, err
	}
	return p.mergeHandoff(s)
}

func (p policy) mergeHandoff(s *pb.Settings) (policy, error) {
	if s == nil {
		return p, nil
	}
	if setIfPresent(&p.handoff, s.Handoff); !p.handoff {
		if s.MaxMoves != nil || s.MovesPaused != nil || s.GetOnLoss() != "" {
			return p, invalid("max_moves, moves_paused and on_loss need a ring with handoff; turn that on, or leave them out")
		}
		return p.withHandoff(false), nil
	}
	if s.GetOnDown() == reroute {
		return p, invalid("with handoff, on_down is always fail: a stand-in would lack the data")
	}
	p = p.withHandoff(true)
	if s.MaxMoves != nil {
		if p.maxMoves = int(s.GetMaxMoves()); s.GetMaxMoves() < 1 || s.GetMaxMoves() > mostMoves {
			return p, invalid("max_moves is %d; use 1 to %d", s.GetMaxMoves(), mostMoves)
		}
	}
	setIfPresent(&p.paused, s.MovesPaused)
	switch onLoss := s.GetOnLoss(); onLoss {
	case "":
	case wait, reassign:
		p.reassign = onLoss == reassign
	default:
		return p, invalid("%w on_loss %.64q; use %s or %s", scheme.ErrUnknown, onLoss, wait, reassign)
	}
	return p, nil
}

// withHandoff also sets what follows from having handoff or not.
func (p policy) withHandoff(on bool) policy {
	if !on {
		return policy{loadPolicy: p.loadPolicy, failOnDown: p.failOnDown, graceOverDefault: p.graceOverDefault}
	}
	p.handoff, p.failOnDown, p.maxMoves = true, true, cmp.Or(p.maxMoves, defaultMaxMoves)
	return p
}

// rolledBack is an earlier policy, as far as it goes with p's handoff and pause.
func (p policy) rolledBack(to policy) policy {
	to = to.withHandoff(p.handoff)
	to.paused, to.hotKeys = p.paused, to.hotKeys && !p.handoff
	return to
}

// fill sets p's fields in s. Unless all is set it leaves out the defaults, so that
// a client which knows nothing of them can follow a ring that does not use them.
func (p policy) fill(s *pb.Settings, all bool) *pb.Settings {
	if p.loadPolicy.fill(s, all); p.failOnDown {
		s.OnDown = fail
	} else if all {
		s.OnDown = reroute
	}
	if all || p.graceOverDefault != 0 {
		s.Grace = durationpb.New(defaultGrace + p.graceOverDefault)
	}
	if p.handoff {
		s.Handoff, s.MaxMoves, s.MovesPaused, s.OnLoss = new(true), new(uint32(p.maxMoves)), unlessZero(p.paused), wait
		if p.reassign {
			s.OnLoss = reassign
		}
	}
	return s
}

// Grace is how long a member may stay down before it is removed, if it ever is.
func (r *Ring) Grace() (grace time.Duration, limited bool) {
	grace = defaultGrace + r.policy.graceOverDefault
	return grace, grace >= 0 && (r.handoff == nil || !r.handoff.Frozen())
}
