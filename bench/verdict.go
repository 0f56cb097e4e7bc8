package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// unit says how to print a value, and which way is better.
type unit struct {
	format         string
	higherIsBetter bool
}

var (
	nanoseconds        = unit{format: "%.1f ns"}
	milliseconds       = unit{format: "%.2f ms"}
	kilobytes          = unit{format: "%.2f KB"}
	megabytes          = unit{format: "%.2f MB"}
	allocations        = unit{format: "%.0f"}
	ofMean             = unit{format: "%.4f"}
	thousandsPerSecond = unit{format: "%.1f k/s", higherIsBetter: true}
)

// anyTime is nanoseconds, shown in the unit that suits each value.
var anyTime = unit{format: "%.3g %s"}

func (u unit) show(value float64) string {
	if u != anyTime {
		return fmt.Sprintf(u.format, value)
	}
	names := []string{"ns", "µs", "ms", "s"}
	for len(names) > 1 && value >= 999.5 {
		value, names = value/1000, names[1:]
	}
	return fmt.Sprintf(u.format, value, names[0])
}

func inMilliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// comparison sets Ringward's figure beside the best of its peers.
type comparison struct {
	measure string
	unit    unit
	ours    float64
	peer    figure
}

func byValue(a, b figure) int { return cmp.Compare(a.value, b.value) }

func compare(measure string, u unit, ours figure, peers ...figure) comparison {
	best := slices.MinFunc(peers, byValue)
	if u.higherIsBetter {
		best = slices.MaxFunc(peers, byValue)
	}
	return comparison{measure, u, ours.value, best}
}

// unrivalled is a figure that no peer has a counterpart of.
func unrivalled(measure string, u unit, ours float64) comparison {
	return comparison{measure: measure, unit: u, ours: ours}
}

// ratio is above 1 where Ringward is the better.
func (c comparison) ratio() float64 {
	if c.unit.higherIsBetter {
		return c.ours / c.peer.value
	}
	return c.peer.value / c.ours
}

// verdict holds a comparison against its target.
type verdict struct {
	comparison
	target string
	met    bool
}

func (c comparison) ratioAtLeast(least float64) verdict {
	return verdict{c, fmt.Sprintf("ratio ≥ %v×", least), c.ratio() >= least}
}

// orNear also accepts a time within a factor of the bare hash's, which no lookup can beat.
func (v verdict) orNear(hash comparison, factor float64) verdict {
	v.target += fmt.Sprintf(", or ≤ %v × %s (%s)", factor, hash.unit.show(hash.peer.value), hash.peer.name)
	v.met = v.met || hash.ours <= factor*hash.peer.value
	return v
}

func (c comparison) atMost(limit float64) verdict {
	return verdict{c, "≤ " + c.unit.show(limit), c.ours <= limit}
}

func (c comparison) atLeast(limit float64) verdict {
	return verdict{c, "≥ " + c.unit.show(limit), c.ours >= limit}
}

func (c comparison) within(margin float64) verdict {
	return verdict{c, "within " + c.unit.show(margin), c.ours-c.peer.value <= margin}
}
