package load

import (
	"math"
	"slices"
)

const (
	// memory is about how many reports an estimate rests on while the load is steady.
	memory = 32
	// unheard is the age of a node that has no report in the estimates.
	unheard = -1
	// scatterRounds is how many rounds the measure of noise looks back.
	scatterRounds = 7
	// leastCount is how many calls a node's estimate must rest on, on average, for shards to move.
	leastCount = 200
)

// estimate is a load per second: the mean of the reports since it last changed, fading
// once there are many. It may be slightly negative, where it makes up for a key's sampled load.
type estimate struct {
	rate float32
	// At age 0, the next report replaces the rate.
	age uint8
}

func (e *estimate) observe(rate float64) {
	e.age = min(e.age+1, memory)
	e.rate += (float32(rate) - e.rate) / float32(e.age)
}

// quantile sorts the values, of which there must be some.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(math.Ceil(q*float64(len(values))))-1]
}

// noise is the standard deviation of one report, as a fraction of its load. It is at
// least that of counting so many calls.
func (m *Model) noise(calls float64) float64 {
	noise := 1 / math.Sqrt(max(calls, 1))
	if len(m.scatter) > 0 {
		var room [scatterRounds]float64
		noise = max(noise, quantile(append(room[:0], m.scatter...), 0.5))
	}
	return noise
}

// reported sums the load per second in the latest reports of the nodes that are up.
func (m *Model) reported() (total, count float64) {
	for i := range m.nodes {
		if n := &m.nodes[i]; n.up && n.period > 0 {
			total, count = total+n.rate, count+1
		}
	}
	return total, count
}

func (m *Model) reportedMean() float64 {
	total, count := m.reported()
	return total / max(count, 1)
}

func (m *Model) enoughTraffic() bool {
	var reports, count float64
	for i := range m.nodes {
		if n := &m.nodes[i]; n.up {
			reports, count = reports+float64(max(n.age, 1)), count+1
		}
	}
	return m.reportedMean()*m.ring.LoadInterval().Seconds()*reports >= leastCount*count*max(m.grain, 1)
}
