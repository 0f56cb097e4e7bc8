package load

import "math"

// How reports that disagree with the estimates are told from noise, in standard deviations.
const (
	// One report this far off shows that its node's load has changed.
	surprise = 6
	// So does a run of reports that lean this far to one side.
	leaning, leanGain = 2.0, 0.3
	// If upheavalShare of the nodes, and upheavalNodes, are this far off, all load has changed.
	upheaval, upheavalShare, upheavalNodes = 3.5, 0.1, 3
)

// comparison sets a node's window beside what the estimates foretold for the same cells.
type comparison struct {
	reported, foretold float64
	// keepAge is the most that the node's estimates may count for.
	keepAge uint8
	// replaced is set if the window may span the change that it shows, so that the next one replaces it.
	replaced bool
}

func (m *Model) heardSince(slot uint16, version uint64) bool {
	w := &m.nodes[slot].window
	return w.seconds > 0 && w.version >= max(version, m.validFrom)
}

// eachObserved visits the estimates that this round has a report on, with the rate reported.
func (m *Model) eachObserved(visit func(slot uint16, e *estimate, rate float64)) {
	for i, slot := range m.ring.Placement().Cells() {
		if c := &m.cells[i]; m.heardSince(slot, m.shardValidFrom[i/m.width]) {
			visit(slot, &c.estimate, float64(c.count)/m.nodes[slot].window.seconds)
		}
	}
	for slot := range m.nodes {
		if n := &m.nodes[slot]; m.heardSince(uint16(slot), n.strayValidFrom) {
			visit(uint16(slot), &n.stray, n.window.stray/n.window.seconds)
		}
	}
}

// deductPieces takes the hot keys' spread reads out of the windows.
func (m *Model) deductPieces() {
	for _, k := range m.keys {
		for slot := range k.servers {
			w := &m.nodes[slot].window
			if count, i := k.piece()*w.seconds, m.cellOf(k.position, slot); i >= 0 {
				m.cells[i].count -= float32(count)
			} else {
				w.stray -= count
			}
		}
	}
}

// learn folds the windows into the estimates, and empties them.
func (m *Model) learn() {
	compared := m.compare()
	scale, upheaved := m.judge(compared)
	// Traffic that rises or falls everywhere alike is no news about where it goes.
	for i := range m.cells {
		m.cells[i].rate *= float32(scale)
	}
	for i := range m.nodes {
		m.nodes[i].stray.rate *= float32(scale)
	}
	m.learnKeys(scale, upheaved)
	m.deductPieces()
	m.eachObserved(func(slot uint16, e *estimate, rate float64) {
		e.age = min(e.age, compared[slot].keepAge)
		if e.observe(rate); compared[slot].replaced {
			e.age = 0
		}
	})
	for slot, c := range compared {
		n := &m.nodes[slot]
		if m.heardSince(uint16(slot), 0) {
			n.age = min(max(n.age, 0), int(c.keepAge)) + 1
			if n.usual.fade(n.window.amounts, n.age); c.replaced {
				n.age = 0
			}
		}
		n.window = window{}
	}
	m.learnGrain()
	for i := range m.cells {
		m.cells[i].count = 0
	}
}

func (m *Model) compare() []comparison {
	compared := make([]comparison, len(m.nodes))
	m.eachObserved(func(slot uint16, e *estimate, rate float64) {
		compared[slot].reported += rate
		compared[slot].foretold += float64(e.rate)
	})
	for _, k := range m.keys {
		for slot := range k.servers {
			from := m.nodes[slot].strayValidFrom
			if i := m.cellOf(k.position, slot); i >= 0 {
				from = m.shardValidFrom[i/m.width]
			}
			if m.heardSince(slot, from) {
				compared[slot].foretold += k.piece()
			}
		}
	}
	return compared
}

// mostScale keeps any estimate from being scaled past the whole ring's load. A ratio to a
// forecast near zero can be anything, and estimates without a report would keep the result.
func (m *Model) mostScale() float64 {
	var largest float64
	consider := func(e estimate) {
		if size := math.Abs(float64(e.rate)); size > largest {
			largest = size
		}
	}
	for i := range m.cells {
		consider(m.cells[i].estimate)
	}
	for i := range m.nodes {
		consider(m.nodes[i].stray)
	}
	for _, k := range m.keys {
		consider(k.load)
		consider(k.spread)
	}
	if total, _ := m.reported(); total > largest {
		return total / largest
	}
	return 1
}

// judge measures the noise, and decides for each node how much of the past still holds.
// scale is the factor by which all traffic has changed.
func (m *Model) judge(compared []comparison) (scale float64, upheaved bool) {
	var ratios, misses []float64
	for slot, c := range compared {
		if compared[slot].keepAge = memory - 1; c.reported > 0 && c.foretold > 0 && m.nodes[slot].age > 0 {
			ratios = append(ratios, c.reported/c.foretold)
		}
	}
	if scale = 1; len(ratios) > 0 {
		scale = min(quantile(ratios, 0.5), m.mostScale())
	}
	mean, far := m.reportedMean(), 0
	for slot := range compared {
		n, c := &m.nodes[slot], &compared[slot]
		if !m.heardSince(uint16(slot), 0) || n.age <= 0 {
			continue
		}
		size := max(scale*c.foretold, mean, m.grainOf(n)/n.window.seconds)
		miss := (c.reported - scale*c.foretold) / size / math.Sqrt(1+1/float64(n.age))
		// The step from one miss to the next leaves out what the estimates have yet to catch up with.
		step := miss
		if n.age > 1 {
			step = (miss - n.miss) / math.Sqrt2
		}
		if n.miss, misses = miss, append(misses, math.Abs(step)); len(m.scatter) == 0 {
			continue
		}
		deviations := miss / m.noise(m.calls(n, size*n.window.seconds))
		if n.drift += leanGain * (deviations - n.drift); math.Abs(deviations) > upheaval {
			far++
		}
		switch {
		case math.Abs(deviations) > surprise:
			c.keepAge, c.replaced, n.drift = 0, true, 0
		case math.Abs(n.drift) > leaning:
			c.keepAge, n.drift = 1, 0
		}
	}
	if len(misses) == 0 {
		return scale, false
	}
	// Of a normal distribution, 68% lies within one standard deviation.
	m.scatter = append(m.scatter[max(0, len(m.scatter)+1-scatterRounds):], quantile(misses, 0.68))
	if upheaved = far >= upheavalNodes && float64(far) >= upheavalShare*float64(len(misses)); upheaved {
		for slot := range compared {
			compared[slot].keepAge, compared[slot].replaced, m.nodes[slot].drift = 0, true, 0
		}
	}
	return scale, upheaved
}
