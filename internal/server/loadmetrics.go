package server

import (
	"context"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control"
	"github.com/ringward/ringward/internal/store"
)

// These bound the series of one ring.
const meteredNodes, meteredRanks = 100, 10

var (
	loadMetric          = ringDescription("ringward_ring_load", "Load per second, as members report it.")
	loadImbalanceMetric = ringDescription("ringward_ring_load_imbalance", "The greatest ratio of a node's load to what its weight calls for.")
	silentMetric        = ringDescription("ringward_ring_load_silent_nodes", "Nodes that are up and have no recent load report.")
	restingMetric       = ringDescription("ringward_ring_load_resting", "1 while balance_load or hot_keys is on, but does nothing.")
	nodeLoadMetric      = ringDescription("ringward_node_load", "Load per second of the busiest nodes.", "node")
	shardLoadMetric     = ringDescription("ringward_shard_load", "Load per second of the heaviest shards; rank 1 is the heaviest.", "rank")
	keyLoadMetric       = ringDescription("ringward_key_load", "Load per second of the heaviest keys; rank 1 is the heaviest.", "rank")
)

// loadCollector has samples only on the leader. Keys go by rank, as they may be personal
// data, and so do shards, which would make a new series at each turn of the traffic.
type loadCollector struct {
	store   *store.Store
	control *control.Controller
}

func (c loadCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{loadMetric, loadImbalanceMetric, silentMetric, restingMetric, nodeLoadMetric, shardLoadMetric, keyLoadMetric} {
		descriptions <- description
	}
}

func (c loadCollector) Collect(samples chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), statusTimeout)
	defer cancel()
	for _, r := range c.store.Rings() {
		if load := c.control.LoadInUse(ctx, r, meteredNodes); load != nil {
			collectLoad(samples, r.Name(), load)
		}
	}
}

func collectLoad(samples chan<- prometheus.Metric, name string, load *pb.Load) {
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		samples <- ringGauge(description, name, value, labels...)
	}
	gauge(loadMetric, load.GetTotal())
	gauge(loadImbalanceMetric, load.GetImbalance())
	gauge(silentMetric, float64(load.GetSilentCount()))
	gauge(restingMetric, oneIf(load.GetResting() != ""))
	for _, node := range load.GetNodes() {
		gauge(nodeLoadMetric, node.GetLoad(), node.GetId())
	}
	for i := range meteredRanks {
		if i < len(load.GetShards()) {
			gauge(shardLoadMetric, load.GetShards()[i].GetLoad(), strconv.Itoa(i+1))
		}
		if i < len(load.GetKeys()) {
			gauge(keyLoadMetric, load.GetKeys()[i].GetLoad(), strconv.Itoa(i+1))
		}
	}
}
