package member

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control/load"
	"github.com/ringward/ringward/internal/ring"
)

// meterOn gives a meter whose period only the test ends.
func meterOn(t testing.TB, settings *pb.Settings) *Meter {
	t.Helper()
	draft := ring.NewDraft("r", nil)
	require.NoError(t, draft.Create(settings))
	meter := &Meter{}
	meter.tally.Store(newTally(draft.Build(ring.Stamp{Version: 1}), 0))
	return meter
}

func reportOf(t *testing.T, meter *Meter) *pb.ReportLoadRequest {
	t.Helper()
	report := meter.tally.Load().close()
	require.NoError(t, load.Check(report))
	if report.GetShardCount() > 0 {
		var sum uint64
		for _, part := range report.GetShardLoads() {
			sum += part
		}
		require.Equal(t, report.GetTotal(), sum)
	}
	return report
}

func manyKeys(count int) []string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprint("user:", i)
	}
	return keys
}

func TestLightTrafficIsCountedExactly(t *testing.T) {
	meter := meterOn(t, &pb.Settings{Shards: new(uint32(100))})
	placement, want := meter.tally.Load().ring.Placement(), map[uint32]uint64{}
	for i, key := range manyKeys(300) {
		meter.RecordCost(key, uint64(1+i))
		meter.RecordCost("free", 0)
		shard, _ := placement.Shard(placement.Position(key))
		want[shard] += uint64(1 + i)
	}
	report, got, shard := reportOf(t, meter), map[uint32]uint64{}, uint32(0)
	for i, gap := range report.GetShardGaps() {
		shard += gap
		got[shard] = report.GetShardLoads()[i]
	}
	assert.Equal(t, want, got)
	assert.Len(t, report.GetKeys(), ring.MaxReportedKeys)
}

// Sampling is not seeded; each margin is over six standard errors.
func TestKeysWithATwentiethOfTheLoadAreFound(t *testing.T) {
	keys := manyKeys(100_000)
	for _, calls := range []int{400, 20_000, 1_000_000} {
		meter, random := meterOn(t, &pb.Settings{}), rand.New(rand.NewPCG(1, 2))
		want, total := map[string]uint64{}, uint64(0)
		for i := range calls {
			key, cost := keys[random.IntN(len(keys))], 1+random.Uint64N(19)
			switch {
			case i%200 == 1:
				key, cost = "rare and dear", 100
			case i%4 == 0:
				key, cost = "common and cheap", 2
			case i%10 == 3 && i > calls/2:
				key, cost = "late", 10
			}
			meter.RecordCost(key, cost)
			want[key] += cost
			total += cost
		}
		report := reportOf(t, meter)
		assert.InEpsilon(t, total, report.GetTotal(), 0.025)
		for _, key := range report.GetKeys()[:3] {
			require.NotContains(t, string(key.GetKey()), "user:", "%d calls", calls)
			assert.InEpsilon(t, want[string(key.GetKey())], key.GetLoad(), 0.1, "%s in %d calls", key.GetKey(), calls)
		}
	}
}

func TestHugeCostsDoNotOverflow(t *testing.T) {
	meter := meterOn(t, &pb.Settings{})
	for _, key := range manyKeys(1000) {
		meter.RecordCost(key, math.MaxUint64/3)
	}
	assert.Equal(t, uint64(math.MaxUint64), reportOf(t, meter).GetTotal())
}

func TestTheLargestReportFitsAMessage(t *testing.T) {
	meter := meterOn(t, &pb.Settings{Shards: new(uint32(1 << 20))})
	for _, key := range manyKeys(100) {
		meter.RecordCost(key+strings.Repeat("x", 1000), 1<<50)
	}
	tally := meter.tally.Load()
	for shard := range tally.shards {
		tally.shards[shard] += 1 << 43
		tally.total += 1 << 43
	}
	report := reportOf(t, meter)
	assert.Less(t, proto.Size(report), 4<<20)
	assert.Len(t, report.GetKeys(), ring.MaxReportedKeys)
}

func TestRecordNeitherAllocatesNorKeepsItsKey(t *testing.T) {
	meter, buffer := meterOn(t, &pb.Settings{Scheme: "vnodes"}), []byte("user:1")
	assert.Zero(t, testing.AllocsPerRun(100, func() { meter.Record(string(buffer)) }))
	report := reportOf(t, meter)
	assert.Equal(t, "user:1", string(report.GetKeys()[0].GetKey()))
	assert.Zero(t, report.GetShardCount())
}

func BenchmarkRecord(b *testing.B) {
	for name, keys := range map[string][]string{"many keys": manyKeys(1 << 16), "one key": manyKeys(1)} {
		b.Run(name, func(b *testing.B) {
			meter := meterOn(b, &pb.Settings{})
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(run *testing.PB) {
				for i := 0; run.Next(); i++ {
					meter.Record(keys[i&(len(keys)-1)])
				}
			})
		})
	}
	b.Run("unsampled", func(b *testing.B) {
		tally, keys := meterOn(b, &pb.Settings{}).tally.Load(), manyKeys(1<<16)
		for i := 0; b.Loop(); i++ {
			tally.add(keys[i&(len(keys)-1)], 1)
		}
	})
}

func TestAReportTellsItsGrain(t *testing.T) {
	assert.Zero(t, reportOf(t, meterOn(t, &pb.Settings{})).GetGrain())

	uneven := meterOn(t, &pb.Settings{})
	uneven.RecordCost("a", 10)
	uneven.RecordCost("b", 30)
	assert.InDelta(t, (100+900)/40, reportOf(t, uneven).GetGrain(), 1e-9)

	sampled := meterOn(t, &pb.Settings{})
	sampled.tally.Load().coarsen(16 * resolution)
	for range 1000 {
		sampled.Record("a")
	}
	assert.InDelta(t, 16, reportOf(t, sampled).GetGrain(), 1e-9)
}
