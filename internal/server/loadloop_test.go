package server_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/logtest"
	"github.com/ringward/ringward/internal/store"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

const (
	// keyPrefix marks every key of the traffic, so that a leak shows.
	keyPrefix = "personal-"
	hotKey    = keyPrefix + "celebrity"
)

func balancing() *pb.Settings {
	return &pb.Settings{Shards: new(uint32(256)), BalanceLoad: new(true), MaxChurn: new(0.1), LoadInterval: durationpb.New(200 * time.Millisecond)}
}

func TestRealTrafficIsEvenedOutAndAHotKeySpreadThenWithdrawn(t *testing.T) {
	t.Parallel()
	var log logtest.Buffer
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	config := store.Config{Endpoints: []string{etcd.Endpoint}, Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	leader := coordinatortest.Start(t, config)
	require.Eventually(t, func() bool { return len(statusOf(t, leader).GetCoordinators()) == 1 }, patience, tick)
	follower := coordinatortest.Start(t, config)
	settings := balancing()
	settings.HotKeys = new(true)
	f := startFleet(t, follower, settings, config.Logger)

	skewed := f.skewedKeys()
	f.sendUntil(skewed, "the load is even", func(served tally) bool { return busiest(served) <= 1.1 })
	assert.False(t, f.ring.Snapshot().IsHot(hotKey))

	// Half of all calls is twice a node's part.
	var withHot []string
	for _, key := range skewed {
		withHot = append(withHot, key, hotKey)
	}
	f.sendUntil(withHot, "the hot key is spread", func(served tally) bool { return f.ring.Snapshot().IsHot(hotKey) && busiest(served) <= 1.2 })
	showsHotKey := func(load *pb.Load) bool {
		return len(load.GetKeys()) > 0 && load.GetKeys()[0].GetKey() == hotKey && len(load.GetKeys()[0].GetReaderIds()) > 0
	}
	f.sendUntil(withHot, "a follower shows it", func(tally) bool {
		return showsHotKey(loadOf(t, follower)) && showsHotKey(statusOf(t, follower).GetRings()[0].GetLoad())
	})
	var metrics string
	for _, series := range []string{`ringward_ring_hot_keys{ring="default"} 1`, `ringward_shard_load{rank="10",`, `ringward_key_load{rank="1",`} {
		f.sendUntil(withHot, "the metrics have "+series, func(tally) bool {
			_, metrics = get(t, leader, "/metrics")
			return strings.Contains(metrics, series)
		})
	}
	assert.NotContains(t, metrics, keyPrefix)
	stored, err := etcd.Client().Get(t.Context(), "", clientv3.WithPrefix())
	require.NoError(t, err)
	require.NotEmpty(t, stored.Kvs)
	for _, kv := range stored.Kvs {
		assert.NotContains(t, string(kv.Key)+string(kv.Value), keyPrefix)
	}

	f.sendUntil(skewed, "the hot key is withdrawn", func(tally) bool { return !f.ring.Snapshot().IsHot(hotKey) })
	history, err := follower.API.GetHistory(t.Context(), &pb.GetHistoryRequest{})
	require.NoError(t, err)
	assert.Equal(t, "leader", history.GetCommits()[0].GetRequests()[0].GetAuthor())
	assert.Equal(t, pb.Routine_ROUTINE_LOAD, history.GetCommits()[0].GetRequests()[0].GetRoutine())
	assert.NotContains(t, history.String(), keyPrefix)
	require.Eventually(t, func() bool { return strings.Contains(log.String(), "set hot keys") }, patience, tick)
	assert.NotContains(t, log.String(), keyPrefix)
}

func TestLoadMovesGoThroughHandoff(t *testing.T) {
	t.Parallel()
	c := coordinatortest.Embedded(t)
	settings := balancing()
	settings.Handoff = new(true)
	f := startFleet(t, c, settings, slog.New(slog.DiscardHandler))
	skewed, before := f.skewedKeys(), f.ring.Snapshot()
	f.sendUntil(skewed, "the load is even", func(served tally) bool { return busiest(served) <= 1.15 })

	after, moved := f.ring.Snapshot(), 0
	for _, key := range slices.Compact(slices.Sorted(slices.Values(skewed))) {
		from, err := before.Lookup(key)
		require.NoError(t, err)
		// A shard that is between two nodes has no primary.
		if to, err := after.Lookup(key); err == nil && to.ID != from.ID {
			moved++
			for _, step := range []string{"release " + from.ID, "prepare " + to.ID, "acquire " + to.ID} {
				_, done := f.steps.Load(fmt.Sprint(step, " ", after.Shard(after.Position(key))))
				assert.True(t, done, step)
			}
		}
	}
	assert.Positive(t, moved)
}
