package load

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringward/ringward/internal/ring/scheme"
)

// The thresholds for moving shards, as ratios of a node's load to its level.
const (
	// Balancing starts when a node passes startRatio. It then trims each node over
	// trimRatio to aimRatio, until none is left and the estimates have settled.
	startRatio, trimRatio, aimRatio = 1.04, 1.02, 1.01
	// significant is by how many standard errors a node must also be over trimRatio to start it.
	significant = 4.5
	// settledAge is how many reports make an estimate settled. One that is then less
	// certain than settledError takes more, up to all that it remembers.
	settledAge, settledError = 12, 0.007
	// leastGain is by how much a shift that overfills its receiver must lower the worse of the two.
	leastGain = 0.02
	// tries is how many of the lightest nodes are asked to take a cell.
	tries = 12
)

// balancer chooses one round's shifts.
type balancer struct {
	*prediction
	shifts []scheme.Shift
	budget int
	// stays marks the shards that are not to move, or not again.
	stays []bool
	// byRatio ranks the nodes that take part; byZone ranks them within the zone of each slot,
	// as the zone rules often allow no other.
	byRatio ranking
	byZone  []ranking
}

func (p *prediction) balance() []scheme.Shift {
	b := p.newBalancer()
	start := func(n *burden) float64 { return max(startRatio, trimRatio+significant*n.uncertainty) }
	b.separate(start)
	b.setLevels()
	b.rank()
	// A node that nothing can help starts nothing.
	if !p.balancing {
		b.trim(start)
	}
	if p.balancing || len(b.shifts) > 0 {
		b.trim(func(n *burden) float64 { return max(trimRatio, 1+2*n.uncertainty) })
		p.balancing = len(b.shifts) > 0 || slices.ContainsFunc(p.up, p.unsettled)
	}
	return b.shifts
}

func (p *prediction) unsettled(slot uint16) bool {
	age := p.nodes[slot].age
	return age < settledAge || age < memory && p.burdens[slot].uncertainty > settledError
}

func (p *prediction) newBalancer() *balancer {
	b := &balancer{prediction: p, stays: make([]bool, len(p.shardValidFrom))}
	b.budget = max(1, int(p.settings.GetMaxChurn()*float64(len(p.table))))
	for _, pin := range p.ring.Pins() {
		if shard := int(pin.GetShard()); shard < len(b.stays) {
			b.stays[shard] = p.ring.ShardPinned(shard)
		}
	}
	held := make([]int, len(p.burdens))
	for i, slot := range p.table {
		// Who serves the columns of a row with a node that is down is not what the table says.
		if held[slot]++; p.burdens[slot].due == 0 {
			b.stays[i/p.width] = true
		}
	}
	indexes := make([]int32, len(p.table))
	for _, slot := range p.up {
		n := &p.burdens[slot]
		n.cells, indexes = indexes[:0:held[slot]], indexes[held[slot]:]
		n.room = int(p.settings.GetMaxOverload()*p.ring.Placement().IdealShare(slot)*float64(len(p.table))) - held[slot]
	}
	// Moving a cell far lighter than most is not worth a version.
	slight := float32(0.01 * p.mean * float64(len(p.up)) / float64(len(p.table)))
	for i, slot := range p.table {
		if n := &p.burdens[slot]; b.stays[i/p.width] {
			n.fixed += float64(p.loads[i])
		} else if p.loads[i] > slight {
			n.cells = append(n.cells, int32(i))
		}
	}
	for _, slot := range p.up {
		b.weigh(&p.burdens[slot])
	}
	return b
}

func (b *balancer) weigh(n *burden) {
	n.firm, n.anchor = n.fixed, 0
	for _, i := range n.cells {
		if load := float64(b.loads[i]); load > bulky*n.due {
			n.firm, n.anchor = n.firm+load, max(n.anchor, load)
		}
	}
}

// setLevels divides among the other nodes what is left by those whose floor is above their level.
func (p *prediction) setLevels() {
	highest := newRanking(p.up, func(slot uint16) float64 { return -p.burdens[slot].floor() / p.burdens[slot].due })
	load := p.mean * float64(len(p.up))
	due := load
	for _, r := range highest[:max(0, len(highest)-1)] {
		n := &p.burdens[r.slot]
		if n.floor() <= n.due*load/due {
			break
		}
		load, due = load-n.floor(), due-n.due
	}
	for _, slot := range p.up {
		// Where a few shards have nearly all the load, evening out the crumbs helps nobody.
		p.burdens[slot].level = p.burdens[slot].due * max(load/due, 0.5)
	}
}

func (b *balancer) rank() {
	ratio := func(slot uint16) float64 { return b.burdens[slot].ratio() }
	sure := slices.DeleteFunc(slices.Clone(b.up), func(slot uint16) bool { return b.burdens[slot].doubt > 0 })
	zones := map[string][]uint16{}
	for _, slot := range sure {
		zone := b.ring.Node(slot).GetZone()
		zones[zone] = append(zones[zone], slot)
	}
	b.byRatio, b.byZone = newRanking(sure, ratio), make([]ranking, len(b.burdens))
	if len(zones) == 1 {
		return
	}
	for _, slots := range zones {
		zone := newRanking(slots, ratio)
		for _, slot := range slots {
			b.byZone[slot] = zone
		}
	}
}

// trim sheds cells from the nodes over a threshold, always from the busiest.
func (b *balancer) trim(threshold func(*burden) float64) {
	donors := slices.DeleteFunc(slices.Clone(b.byRatio), func(r ranked) bool { return r.score <= threshold(&b.burdens[r.slot]) })
	// untried has each donor's cells that may yet fit somewhere, heaviest first.
	untried := make([][]int32, len(b.burdens))
	for _, donor := range donors {
		cells := b.burdens[donor.slot].cells
		slices.SortFunc(cells, func(i, j int32) int { return cmp.Or(cmp.Compare(b.loads[j], b.loads[i]), cmp.Compare(i, j)) })
		untried[donor.slot] = cells
	}
	for len(donors) > 0 && len(b.shifts) < b.budget {
		busiest := donors[len(donors)-1]
		from, n := busiest.slot, &b.burdens[busiest.slot]
		aim, shed := max(aimRatio, 1+n.uncertainty), false
		for !shed && n.ratio() > aim && len(untried[from]) > 0 {
			shed = b.offer(int(untried[from][0]), aim)
			untried[from] = untried[from][1:]
		}
		// Where shards are coarse, no gap fits one, and a lesser overload is the best to be had.
		if worse := n.ratio() - b.margin(n); !shed && worse > aim {
			for _, i := range slices.Backward(n.cells) {
				if shed = b.offer(int(i), worse); shed {
					break
				}
			}
		}
		if shed {
			donors.rescore(from, busiest.score, n.ratio())
		} else {
			donors = donors[:len(donors)-1]
		}
	}
}

// offer gives a cell to the node that is then the lightest, if that is within limit.
func (b *balancer) offer(i int, limit float64) bool {
	from, load := b.table[i], float64(b.loads[i])
	donor := &b.burdens[from]
	if b.stays[i/b.width] || load == donor.anchor && donor.floor() > donor.level {
		return false
	}
	best, least := from, math.Nextafter(limit, math.Inf(1))
	consider := func(to uint16) {
		n, moved := &b.burdens[to], b.moved(i, to)
		// A donor that ended below where the receiver began would only have changed places with it.
		after, gentle := (n.load+moved)/n.level, (donor.load-moved)/donor.level > n.load/n.level
		if after < least && moved > load/2 && gentle && b.allows(i, to) {
			best, least = to, after
		}
	}
	for _, to := range b.row(i) {
		consider(to)
	}
	for _, candidates := range []ranking{b.byRatio, b.byZone[from]} {
		asked := 0
		for _, c := range candidates {
			if c.score >= least || asked == tries {
				break
			}
			if b.burdens[c.slot].room > 0 {
				consider(c.slot)
				asked++
			}
		}
	}
	if best != from {
		b.shift(i, best)
	}
	return best != from
}
