// Package clientmetrics exports the state of a Ringward client's rings to Prometheus.
//
//	prometheus.MustRegister(clientmetrics.NewCollector(c))
//
// It does its work when scraped, and adds nothing to a lookup.
package clientmetrics

import (
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/ringward/ringward/client"
)

// NewCollector reports on each ring that c has open, including those of its members and
// gRPC connections. To register two clients' collectors, give each a label with
// [prometheus.WrapRegistererWith].
func NewCollector(c *client.Client) prometheus.Collector { return collector{c} }

type gauge struct {
	description *prometheus.Desc
	value       func(client.Watched) float64
	// worse chooses between two copies of one ring.
	worse func(a, b float64) float64
}

var gauges = []gauge{
	{describe("version", "The version that lookups use."), func(w client.Watched) float64 { return float64(w.Version) }, math.Min},
	{describe("age_seconds", "Time since the store last showed that version to be current."), age, math.Max},
	flag("stale", "1 while there may be a later version.", func(w client.Watched) bool { return w.Stale }),
	flag("cache_failing", "1 if the last write of the cache file failed.", func(w client.Watched) bool { return w.CacheErr != nil }),
}

func describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("ringward_client_ring_"+name, help, []string{"ring"}, nil)
}

func flag(name, help string, raised func(client.Watched) bool) gauge {
	return gauge{describe(name, help), func(w client.Watched) float64 {
		if raised(w) {
			return 1
		}
		return 0
	}, math.Max}
}

func age(w client.Watched) float64 {
	if w.Confirmed.IsZero() {
		return math.Inf(1)
	}
	return time.Since(w.Confirmed).Seconds()
}

type collector struct{ client *client.Client }

func (collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, g := range gauges {
		descriptions <- g.description
	}
}

func (c collector) Collect(samples chan<- prometheus.Metric) {
	watched := c.client.Watched()
	for _, g := range gauges {
		byRing := map[string]float64{}
		for _, w := range watched {
			value := g.value(w)
			if other, twice := byRing[w.Ring]; twice {
				value = g.worse(value, other)
			}
			byRing[w.Ring] = value
		}
		for name, value := range byRing {
			samples <- prometheus.MustNewConstMetric(g.description, prometheus.GaugeValue, value, name)
		}
	}
}
