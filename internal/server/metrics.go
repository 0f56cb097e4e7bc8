package server

import (
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control"
	"github.com/ringward/ringward/internal/store"
)

type metrics struct {
	registry *prometheus.Registry
	rpc      *grpcprom.ServerMetrics
	watchers prometheus.Gauge
}

func newMetrics(st *store.Store, controller *control.Controller) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		rpc:      grpcprom.NewServerMetrics(),
		watchers: prometheus.NewGauge(prometheus.GaugeOpts{Name: "ringward_watchers", Help: "Open WatchRing streams."}),
	}
	m.registry.MustRegister(
		m.rpc, m.watchers, ringCollector{st}, loadCollector{st, controller},
		prometheus.NewGaugeFunc(
			prometheus.GaugeOpts{Name: "ringward_store_age_seconds", Help: "Time since etcd last confirmed the coordinator's rings."},
			func() float64 { return time.Duration(st.Age()).Seconds() }),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return m
}

var (
	versionMetric = ringDescription("ringward_ring_version", "The version being served.")
	nodesMetric   = ringDescription("ringward_ring_nodes", "Nodes in the ring.")
	hotKeysMetric = ringDescription("ringward_ring_hot_keys", "Keys that are published with extra readers.")
	pinsMetric    = ringDescription("ringward_ring_pins", "Pinned shards and keys.")
)

// progressMetric is a series that only rings with handoff have.
type progressMetric struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
	value       func(*pb.Progress) float64
}

func progressGauge(name, help string, value func(*pb.Progress) uint32) progressMetric {
	return progressMetric{ringDescription(name, help), prometheus.GaugeValue, func(p *pb.Progress) float64 { return float64(value(p)) }}
}

var progressMetrics = []progressMetric{
	{
		ringDescription("ringward_ring_moves_total", "Shard moves that have finished."), prometheus.CounterValue,
		func(p *pb.Progress) float64 { return float64(p.GetMovesDone()) },
	},
	progressGauge("ringward_ring_moves_left", "Shard moves still to finish.", (*pb.Progress).GetMovesLeft),
	progressGauge("ringward_ring_steps_pending", "Steps that wait for their nodes.", (*pb.Progress).GetStepsPending),
	progressGauge("ringward_ring_steps_stuck", "Pending steps that are blocked or have a problem.", (*pb.Progress).GetStepsStuck),
	progressGauge("ringward_ring_shards_unavailable", "Shards that no live node has a current copy of.", (*pb.Progress).GetShardsUnavailable),
	progressGauge("ringward_ring_frozen", "1 from a restore until the ring is recovered.", func(p *pb.Progress) uint32 { return oneIf(p.GetFrozen()) }),
}

func oneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}

func ringDescription(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"ring"}, labels...), nil)
}

// ringCollector reads the rings when scraped, so a deleted ring leaves no series behind.
type ringCollector struct{ store *store.Store }

func (c ringCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- versionMetric
	descriptions <- nodesMetric
	descriptions <- hotKeysMetric
	descriptions <- pinsMetric
	for _, metric := range progressMetrics {
		descriptions <- metric.description
	}
}

func (c ringCollector) Collect(samples chan<- prometheus.Metric) {
	for _, r := range c.store.Rings() {
		samples <- prometheus.MustNewConstMetric(versionMetric, prometheus.GaugeValue, float64(r.Stamp().Version), r.Name())
		samples <- prometheus.MustNewConstMetric(nodesMetric, prometheus.GaugeValue, float64(r.Len()), r.Name())
		samples <- prometheus.MustNewConstMetric(hotKeysMetric, prometheus.GaugeValue, float64(len(r.HotKeys())), r.Name())
		samples <- prometheus.MustNewConstMetric(pinsMetric, prometheus.GaugeValue, float64(len(r.Pins())), r.Name())
		if progress := r.Progress(""); progress != nil {
			for _, metric := range progressMetrics {
				samples <- prometheus.MustNewConstMetric(metric.description, metric.kind, metric.value(progress), r.Name())
			}
		}
	}
}
