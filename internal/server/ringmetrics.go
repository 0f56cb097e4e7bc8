package server

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store"
	"github.com/ringward/ringward/internal/watch"
)

var (
	ringAgeMetric      = ringDescription("ringward_ring_age_seconds", "Time since etcd last confirmed the version being served.")
	ringWatchersMetric = ringDescription("ringward_ring_watchers", "Open WatchRing streams.")

	versionMetric     = ringDescription("ringward_ring_version", "The version being served.")
	nodesMetric       = ringDescription("ringward_ring_nodes", "Nodes in the ring, by state.", "state")
	lapsedMetric      = ringDescription("ringward_ring_nodes_lapsed", "Nodes that are down because their lease ran out.")
	massFailureMetric = ringDescription("ringward_ring_mass_failure", "1 while the mass-failure guard is on.")
	imbalanceMetric   = ringDescription("ringward_ring_imbalance", "The greatest ratio of a node's share to its ideal share.")
	hotKeysMetric     = ringDescription("ringward_ring_hot_keys", "Keys that are published with extra readers.")
	pinsMetric        = ringDescription("ringward_ring_pins", "Pinned shards and keys.")

	movesMetric       = ringDescription("ringward_ring_moves_total", "Shard moves that have finished.")
	movesLeftMetric   = ringDescription("ringward_ring_moves_left", "Shard moves still to finish.")
	pendingMetric     = ringDescription("ringward_ring_steps_pending", "Steps that wait for their nodes.")
	stuckMetric       = ringDescription("ringward_ring_steps_stuck", "Pending steps that are blocked or have a problem.")
	unavailableMetric = ringDescription("ringward_ring_shards_unavailable", "Shards that no live node has a current copy of.")
	frozenMetric      = ringDescription("ringward_ring_frozen", "1 from a restore until the ring is recovered.")
)

func ringDescription(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"ring"}, labels...), nil)
}

func ringGauge(description *prometheus.Desc, name string, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, append([]string{name}, labels...)...)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// ringCollector reads the rings when scraped, so a deleted ring leaves no series behind.
type ringCollector struct {
	store *store.Store
	hub   *watch.Hub

	mu sync.Mutex
	// measured is from the last scrape. With it, a ring that has not changed costs
	// the same whatever its size.
	measured map[ringVersion][]prometheus.Metric
}

type ringVersion struct {
	name  string
	stamp ring.Stamp
}

func (c *ringCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{
		ringAgeMetric, ringWatchersMetric, versionMetric, nodesMetric, lapsedMetric, massFailureMetric, imbalanceMetric, hotKeysMetric, pinsMetric,
		movesMetric, movesLeftMetric, pendingMetric, stuckMetric, unavailableMetric, frozenMetric,
	} {
		descriptions <- description
	}
}

func (c *ringCollector) Collect(samples chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	earlier := c.measured
	c.measured = make(map[ringVersion][]prometheus.Metric, len(earlier))
	for _, r := range c.store.Rings() {
		version := ringVersion{r.Name(), r.Stamp()}
		if c.measured[version] = earlier[version]; c.measured[version] == nil {
			c.measured[version] = measureVersion(r)
		}
		for _, sample := range c.measured[version] {
			samples <- sample
		}
		samples <- ringGauge(ringAgeMetric, r.Name(), time.Duration(c.store.RingAge(r.Name())).Seconds())
		samples <- ringGauge(ringWatchersMetric, r.Name(), float64(c.hub.Streams(r.Name())))
	}
}

// measureVersion gives the samples that change only with a ring's version.
func measureVersion(r *ring.Ring) []prometheus.Metric {
	name, inState, lapsed := r.Name(), map[pb.NodeState]float64{}, 0.0
	for _, node := range r.Nodes() {
		inState[node.GetState()]++
		lapsed += oneIf(node.GetState() == pb.NodeState_NODE_STATE_DOWN && node.GetDownCause() == pb.DownCause_DOWN_CAUSE_LAPSED)
	}
	samples := []prometheus.Metric{
		ringGauge(versionMetric, name, float64(r.Stamp().Version)),
		ringGauge(nodesMetric, name, inState[pb.NodeState_NODE_STATE_UP], "up"),
		ringGauge(nodesMetric, name, inState[pb.NodeState_NODE_STATE_DOWN], "down"),
		ringGauge(nodesMetric, name, inState[pb.NodeState_NODE_STATE_DRAINED], "drained"),
		ringGauge(lapsedMetric, name, lapsed),
		ringGauge(massFailureMetric, name, oneIf(r.MassFailure(nil))),
		ringGauge(imbalanceMetric, name, r.Placement().Imbalance()),
		ringGauge(hotKeysMetric, name, float64(len(r.HotKeys()))),
		ringGauge(pinsMetric, name, float64(len(r.Pins()))),
	}
	progress := r.Progress("")
	if progress == nil {
		return samples
	}
	return append(samples,
		prometheus.MustNewConstMetric(movesMetric, prometheus.CounterValue, float64(progress.GetMovesDone()), name),
		ringGauge(movesLeftMetric, name, float64(progress.GetMovesLeft())),
		ringGauge(pendingMetric, name, float64(progress.GetStepsPending())),
		ringGauge(stuckMetric, name, float64(progress.GetStepsStuck())),
		ringGauge(unavailableMetric, name, float64(progress.GetShardsUnavailable())),
		ringGauge(frozenMetric, name, oneIf(progress.GetFrozen())),
	)
}
