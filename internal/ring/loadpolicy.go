package ring

import (
	"cmp"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/allocate"
)

const (
	defaultLoadInterval              = 10 * time.Second
	minLoadInterval, maxLoadInterval = 100 * time.Millisecond, time.Hour

	defaultMaxChurn = allocate.Unit / 100
)

// Limits on the keys of one load report; see ReportLoadRequest.
const (
	MaxReportedKeys     = 64
	MaxReportedKeyBytes = 256
)

// loadPolicy holds the settings about measured load. The zero value is the default.
type loadPolicy struct {
	balanceLoad, hotKeys bool
	// maxChurn is in millionths, and 0 without balanceLoad.
	maxChurn            uint64
	intervalOverDefault time.Duration
}

func (p loadPolicy) merge(s *pb.Settings) (loadPolicy, error) {
	if s == nil {
		return p, nil
	}
	setIfPresent(&p.hotKeys, s.HotKeys)
	if setIfPresent(&p.balanceLoad, s.BalanceLoad); p.balanceLoad {
		p.maxChurn = cmp.Or(p.maxChurn, defaultMaxChurn)
	} else {
		p.maxChurn = 0
	}
	switch churn := s.GetMaxChurn(); {
	case s.MaxChurn == nil:
	case !p.balanceLoad:
		return p, invalid("max_churn needs a ring with balance_load; turn that on, or leave it out")
	case math.IsNaN(churn) || churn < 1.0/allocate.Unit || churn > 1:
		return p, invalid("max_churn is %v; use a fraction from 0.000001 to 1, such as 0.01 for 1%%", churn)
	default:
		p.maxChurn = millionths(churn)
	}
	if s.GetLoadInterval() != nil {
		interval := s.GetLoadInterval().AsDuration()
		if interval < minLoadInterval || interval > maxLoadInterval {
			return p, invalid("load_interval is %v; use %v to 1h", interval, minLoadInterval)
		}
		p.intervalOverDefault = interval - defaultLoadInterval
	}
	return p, nil
}

// fill is as policy.fill.
func (p loadPolicy) fill(s *pb.Settings, all bool) {
	s.BalanceLoad, s.HotKeys, s.MaxChurn = unlessZero(p.balanceLoad), unlessZero(p.hotKeys), unlessZero(float64(p.maxChurn)/allocate.Unit)
	if p.intervalOverDefault != 0 || all && (p.balanceLoad || p.hotKeys) {
		s.LoadInterval = durationpb.New(defaultLoadInterval + p.intervalOverDefault)
	}
}

// LoadInterval is the time between a member's load reports, and between the leader's rounds.
func (r *Ring) LoadInterval() time.Duration {
	return defaultLoadInterval + r.policy.intervalOverDefault
}

func (c content) checkLoadPolicy() error {
	switch {
	case c.policy.balanceLoad && c.config.Shards == 0:
		return invalid(`scheme %q has no shards for balance_load to move; use "balanced"`, c.config.Scheme)
	case c.policy.hotKeys && c.policy.handoff:
		return invalid("a ring with handoff cannot have hot_keys: extra readers would lack the data")
	}
	return nil
}
