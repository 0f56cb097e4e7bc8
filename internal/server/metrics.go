package server

import (
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/ringward/ringward/internal/store"
)

// latencyBuckets reach past etcd's timeout.
var latencyBuckets = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// metrics holds what is counted as it happens. None of it is by ring: a histogram
// for each of 1,000 rings would outweigh all other series.
type metrics struct {
	registry *prometheus.Registry
	rpc      *grpcprom.ServerMetrics
	watchers prometheus.Gauge
	attempts *prometheus.CounterVec

	propagation, queueing, allocation, commit, batch prometheus.Histogram
}

func newMetrics() *metrics {
	m := &metrics{registry: prometheus.NewRegistry(), rpc: grpcprom.NewServerMetrics()}
	m.registry.MustRegister(m.rpc, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(m.registry)
	histogram := func(name, help string, buckets []float64) prometheus.Histogram {
		return add.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	m.watchers = add.NewGauge(prometheus.GaugeOpts{Name: "ringward_watchers", Help: "Open WatchRing streams."})
	m.propagation = histogram("ringward_propagation_seconds", "Time from this coordinator having a version to a stream having sent it.", latencyBuckets)
	m.queueing = histogram("ringward_change_queue_seconds", "Time that a change waits for an attempt to commit it.", latencyBuckets)
	m.allocation = histogram("ringward_allocation_seconds", "Time that a commit spends on its edits, the allocator and the plan.", latencyBuckets)
	m.commit = histogram("ringward_commit_seconds", "Time to write a commit to etcd.", latencyBuckets)
	m.batch = histogram("ringward_commit_batch_size", "Changes that share a commit.", prometheus.ExponentialBuckets(1, 2, 9))
	m.attempts = add.NewCounterVec(prometheus.CounterOpts{Name: "ringward_commit_attempts_total", Help: "Attempts to commit, by outcome."}, []string{"outcome"})
	// A series that appears with its first event hides that event from rate().
	for _, outcome := range []store.AttemptOutcome{store.Committed, store.Unwritten, store.Conflicted, store.Failed} {
		m.attempts.WithLabelValues(string(outcome))
	}
	return m
}

func (m *metrics) noteAttempt(a store.Attempt) {
	m.attempts.WithLabelValues(string(a.Outcome)).Inc()
	for _, caller := range a.Callers {
		m.queueing.Observe(a.Began.Sub(caller.Queued).Seconds())
	}
	if a.Outcome == store.Committed {
		m.allocation.Observe(a.Built.Sub(a.Began).Seconds())
		m.commit.Observe(a.Ended.Sub(a.Built).Seconds())
		m.batch.Observe(float64(a.Changes))
	}
}

func (m *metrics) notePropagation(delay time.Duration) { m.propagation.Observe(delay.Seconds()) }

// gauge adds a series that is read at each scrape.
func (m *metrics) gauge(name, help string, read func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

// exportState adds what is read from memory when scraped. A scrape never waits for etcd.
func (s *Server) exportState() {
	m := s.metrics
	m.registry.MustRegister(&ringCollector{store: s.store, hub: &s.hub}, loadCollector{s.store, s.control})
	m.gauge("ringward_store_age_seconds", "Time since etcd last confirmed the coordinator's rings.",
		func() float64 { return time.Duration(s.store.Age()).Seconds() })
	m.gauge("ringward_store_lost", "1 while etcd has lost a store whose rings some coordinator still holds.",
		func() float64 { return oneIf(len(s.store.Lost()) > 0) })
	m.gauge("ringward_store_bytes", "What the rings take in etcd, with their history.",
		func() float64 { return float64(s.store.Usage().Bytes) })
	m.gauge("ringward_store_history_bytes", "The stored bytes that would be given up before a change is refused.",
		func() float64 { return float64(s.store.Usage().HistoryBytes) })
	m.gauge("ringward_store_limit_bytes", "The most that the rings may take in etcd.",
		func() float64 { return float64(s.store.Usage().LimitBytes) })
	m.gauge("ringward_coordinators", "Coordinators that this one last saw standing for election.",
		func() float64 { return float64(len(s.control.Coordinators())) })
	m.gauge("ringward_leader", "1 while this coordinator leads and is in touch with etcd.", func() float64 {
		listed := s.control.Coordinators()
		return oneIf(len(listed) > 0 && listed[0].GetSelf() && !s.store.Age().Stale())
	})
}
