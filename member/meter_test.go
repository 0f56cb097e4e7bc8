package member_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/member"
)

var quickReports = durationpb.New(100 * time.Millisecond)

func TestAMeterFollowsTheRingAndCountsEachCallOnce(t *testing.T) {
	t.Parallel()
	c := newCluster(t, &pb.Settings{Shards: new(uint32(shards)), LoadInterval: durationpb.New(time.Hour)})
	var (
		shardCount atomic.Uint32
		total      atomic.Uint64
		seen       sync.Map
	)
	m := c.joinVia(c.connect(c.Addr, onCall(func(_ context.Context, report *pb.ReportLoadRequest, send func() error) error {
		if _, again := seen.LoadOrStore(report.GetSequence(), true); !again {
			shardCount.Store(report.GetShardCount())
			total.Add(report.GetTotal())
		}
		return send()
	})), "a")
	meter, err := m.Meter(t.Context())
	require.NoError(t, err)
	again, err := m.Meter(t.Context())
	require.NoError(t, err)
	assert.Same(t, meter, again)

	for _, count := range []uint32{shards, 2 * shards} {
		_, err := c.API.UpdateRing(t.Context(), &pb.UpdateRingRequest{Settings: &pb.Settings{Shards: &count, LoadInterval: quickReports}})
		require.NoError(t, err)
		eventually(t, func(t *assert.CollectT) { assert.Equal(t, count, shardCount.Load()) })
	}

	// These span several periods, and are too few to be sampled.
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for i := range 10_000 {
				if meter.Record("hot"); i%50 == 0 {
					time.Sleep(time.Millisecond)
				}
			}
		})
	}
	callers.Wait()
	eventually(t, func(t *assert.CollectT) { assert.Equal(t, uint64(40_000), total.Load()) })
}

func TestAFailedReportIsDroppedAndLoggedWithoutItsKeys(t *testing.T) {
	t.Parallel()
	c := newCluster(t, &pb.Settings{LoadInterval: quickReports})
	var (
		log      logbook
		withLoad atomic.Int32
	)
	m := c.joinVia(c.connect(c.Addr, onCall(func(_ context.Context, report *pb.ReportLoadRequest, send func() error) error {
		if report.GetTotal() == 0 {
			return send()
		}
		withLoad.Add(1)
		return ring.Errorf(pb.Reason_REASON_INVALID, "refused")
	})), "a", log.option())
	meter, err := m.Meter(t.Context())
	require.NoError(t, err)
	meter.Record("secret")
	log.await(t, "load reports arrive again")
	assert.Contains(t, log.String(), "load reports are being dropped")
	assert.NotContains(t, log.String(), "secret")
	assert.Equal(t, int32(1), withLoad.Load())
}

func TestAMemberThatHasEndedStartsNoMeter(t *testing.T) {
	t.Parallel()
	m := newCluster(t, nil).join("a")
	require.NoError(t, m.Stop(t.Context()))
	_, err := m.Meter(t.Context())
	assert.ErrorIs(t, err, member.ErrLeft)
}
