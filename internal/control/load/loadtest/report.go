package loadtest

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// keySamples gives a key with 5% of a node's load an error of 10%.
const keySamples = 2000

// blend is a period of which a part was spent as before, and the rest as after.
func blend(before, after served, part float64) served {
	mixed := served{shards: make([]shardShare, 0, len(after.shards)), total: part*before.total + (1-part)*after.total}
	for a, b := before.shards, after.shards; len(a)+len(b) > 0; {
		if len(b) == 0 || len(a) > 0 && a[0].shard < b[0].shard {
			mixed.add(a[0].shard, part*a[0].share)
			a = a[1:]
		} else {
			mixed.add(b[0].shard, (1-part)*b[0].share)
			b = b[1:]
		}
	}
	for _, k := range before.keys {
		mixed.keys = append(mixed.keys, Key{k.Position, part * k.Share})
	}
	for _, k := range after.keys {
		if i := slices.IndexFunc(mixed.keys, func(other Key) bool { return other.Position == k.Position }); i >= 0 {
			mixed.keys[i].Share += (1 - part) * k.Share
		} else {
			mixed.keys = append(mixed.keys, Key{k.Position, (1 - part) * k.Share})
		}
	}
	slices.SortStableFunc(mixed.keys, func(a, b Key) int { return cmp.Compare(b.Share, a.Share) })
	mixed.keys = mixed.keys[:min(len(mixed.keys), ring.MaxReportedKeys)]
	return mixed
}

// count draws from a Poisson distribution, or for a large mean from the normal one that it nears.
func (s *Sim) count(mean float64) uint64 {
	if mean > 10 {
		return uint64(max(0, math.Round(mean+math.Sqrt(mean)*s.random.NormFloat64())))
	}
	var count uint64
	for mean -= s.random.ExpFloat64(); mean > 0; mean -= s.random.ExpFloat64() {
		count++
	}
	return count
}

func (s *Sim) report(id string, version uint64, load served) *pb.ReportLoadRequest {
	interval := s.Ring.LoadInterval()
	report := &pb.ReportLoadRequest{Member: &pb.MemberRef{Id: id}, Period: durationpb.New(interval), Version: version, ShardCount: uint32(len(s.traffic.byShard))}
	requests := s.Rate * float64(s.Ring.Len()) * interval.Seconds() * max(0, 1+s.Noise*s.random.NormFloat64())
	if report.ShardCount == 0 {
		report.Total = s.count(requests * load.total)
	}
	var previous uint32
	for _, part := range load.shards {
		if count := s.count(requests * part.share); count > 0 {
			report.ShardGaps, report.ShardLoads = append(report.ShardGaps, part.shard-previous), append(report.ShardLoads, count)
			report.Total += count
			previous = part.shard
		}
	}
	samples := min(keySamples, float64(report.Total))
	for _, k := range load.keys {
		if hits := s.count(samples * k.Share / load.total); hits > 0 {
			estimate := uint64(float64(hits) / samples * float64(report.Total))
			report.Keys = append(report.Keys, &pb.KeyReport{Position: k.Position, Key: strconv.AppendUint(nil, k.Position, 16), Load: estimate * s.Cost})
		}
	}
	for i := range report.ShardLoads {
		report.ShardLoads[i] *= s.Cost
	}
	report.Total, report.Grain = report.Total*s.Cost, float64(s.Cost)
	return report
}
