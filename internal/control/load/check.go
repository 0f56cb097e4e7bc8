package load

import (
	"math"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

const minPeriod = time.Microsecond

func invalid(format string, args ...any) error {
	return ring.Errorf(pb.Reason_REASON_INVALID, format, args...)
}

// Check refuses a report that is malformed or too large. Its errors never name a key.
func Check(report *pb.ReportLoadRequest) error {
	gaps, count := report.GetShardGaps(), uint64(report.GetShardCount())
	switch period := report.GetPeriod(); {
	case !period.IsValid() || period.AsDuration() < minPeriod:
		return invalid("the load report's period is %v; give the time that it covers, at least %v", period.AsDuration(), minPeriod)
	case !(report.GetGrain() >= 0) || math.IsInf(report.GetGrain(), 0):
		return invalid("the load report's grain is %v; give the sum of the squared costs divided by their sum, or 0 if each is 1", report.GetGrain())
	case count > scheme.MaxShards:
		return invalid("the load report's shard_count is %d; a ring has at most %d shards", count, scheme.MaxShards)
	case len(gaps) != len(report.GetShardLoads()):
		return invalid("the load report has %d shard_gaps and %d shard_loads; give one of each per shard", len(gaps), len(report.GetShardLoads()))
	case len(report.GetKeys()) > ring.MaxReportedKeys:
		return invalid("the load report has %d keys; send the heaviest %d at most", len(report.GetKeys()), ring.MaxReportedKeys)
	}
	shard, left := uint64(0), report.GetTotal()
	for i, gap := range gaps {
		switch shard += uint64(gap); {
		case i > 0 && gap == 0:
			return invalid("the load report lists shard %d twice; list each once", shard)
		case shard >= count:
			return invalid("the load report lists shard %d, but its shard_count is %d", shard, count)
		case report.GetShardLoads()[i] > left:
			return invalid("the load report's shard_loads add up to more than its total of %d", report.GetTotal())
		}
		left -= report.GetShardLoads()[i]
	}
	positions := make(map[uint64]bool, len(report.GetKeys()))
	for i, key := range report.GetKeys() {
		switch {
		case len(key.GetKey()) > ring.MaxReportedKeyBytes:
			return invalid("keys[%d] of the load report has %d bytes; send the first %d", i, len(key.GetKey()), ring.MaxReportedKeyBytes)
		case positions[key.GetPosition()]:
			return invalid("keys[%d] of the load report has the position of an earlier one; list each once", i)
		}
		positions[key.GetPosition()] = true
	}
	return nil
}
