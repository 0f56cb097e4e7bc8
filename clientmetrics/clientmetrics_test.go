package clientmetrics_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/clientmetrics"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
)

// metered gives a client, and a scrape of its one ring.
func metered(t *testing.T, address string) (*client.Client, func() map[string]float64) {
	t.Helper()
	c, err := client.New(address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() }) // a cache file may be failing on purpose
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(clientmetrics.NewCollector(c))
	return c, func() map[string]float64 {
		families, err := registry.Gather()
		assert.NoError(t, err)
		values := map[string]float64{}
		for _, family := range families {
			values[strings.TrimPrefix(family.GetName(), "ringward_client_ring_")] = family.GetMetric()[0].GetGauge().GetValue()
		}
		return values
	}
}

func TestARingOpenedTwiceShowsItsWorseCopyUntilClosed(t *testing.T) {
	t.Parallel()
	coordinator := coordinatortest.Embedded(t)
	_, err := coordinator.API.AddNode(t.Context(), &pb.AddNodeRequest{Node: &pb.Node{Id: "a", Address: "a:1"}})
	require.NoError(t, err)
	c, scrape := metered(t, coordinator.Addr)
	assert.Empty(t, scrape())
	sound, err := c.Watch(t.Context(), "")
	require.NoError(t, err)
	failing, err := c.Watch(t.Context(), "", client.WithCacheFile(t.TempDir()))
	require.NoError(t, err)
	require.Eventually(t, func() bool { return scrape()["cache_failing"] == 1 }, 30*time.Second, 10*time.Millisecond)

	_ = failing.Close() // its cache file is a directory
	values := scrape()
	assert.Less(t, values["age_seconds"], 5.0)
	delete(values, "age_seconds")
	assert.Equal(t, map[string]float64{"version": 2, "stale": 0, "cache_failing": 0}, values)
	require.NoError(t, sound.Close())
	assert.Empty(t, scrape())
}

func TestARingFromItsCacheFileIsStaleAndKeepsItsAge(t *testing.T) {
	t.Parallel()
	cached := client.WithCacheFile(filepath.Join(t.TempDir(), "ring"))
	first, _ := metered(t, coordinatortest.Embedded(t).Addr)
	_, err := first.Watch(t.Context(), "", cached)
	require.NoError(t, err)
	require.NoError(t, first.Close())

	offline, scrape := metered(t, nettest.NewProxy(t, "").Addr)
	_, err = offline.Watch(t.Context(), "", cached)
	require.NoError(t, err)
	values := scrape()
	assert.GreaterOrEqual(t, values["age_seconds"], 1.0, "Watch waits a second for a coordinator")
	delete(values, "age_seconds")
	assert.Equal(t, map[string]float64{"version": 1, "stale": 1, "cache_failing": 0}, values)
}
