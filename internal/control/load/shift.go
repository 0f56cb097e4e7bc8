package load

import (
	"slices"

	"github.com/ringward/ringward/internal/ring/scheme"
)

func (b *balancer) row(i int) []uint16 { return b.ring.Placement().ShardRow(i / b.width) }

// moved is the load that passes to a node with cell i. One in its row gives its own cell back.
func (b *balancer) moved(i int, to uint16) float64 {
	if column := slices.Index(b.row(i), to); column >= 0 {
		return float64(b.loads[i] - b.loads[i-i%b.width+column])
	}
	return float64(b.loads[i])
}

func (b *balancer) allows(i int, to uint16) bool {
	n, row := &b.burdens[to], b.row(i)
	return n.doubt == 0 && !b.reading[shardOnNode{i / b.width, to}] &&
		(n.room > 0 || slices.Contains(row, to)) && b.ring.Placement().Allows(row, b.table[i], to)
}

// shift gives cell i to a node.
func (b *balancer) shift(i int, to uint16) {
	from, moved := b.table[i], b.moved(i, to)
	if !slices.Contains(b.row(i), to) {
		b.burdens[from].room++
		b.burdens[to].room--
	}
	b.stays[i/b.width] = true
	b.shifts = append(b.shifts, scheme.Shift{Shard: i / b.width, From: from, To: to})
	b.add(from, -moved)
	b.add(to, moved)
}

func (b *balancer) add(slot uint16, load float64) {
	n := &b.burdens[slot]
	was := n.ratio()
	if n.load += load; b.byRatio != nil {
		b.byRatio.rescore(slot, was, n.ratio())
		b.byZone[slot].rescore(slot, was, n.ratio())
	}
}

// margin is the least gain for which a shift may overfill its receiver. It is wider at
// rest, so that one which just missed it is not made by chance long after.
func (b *balancer) margin(donor *burden) float64 {
	margin := max(leastGain, significant*donor.uncertainty)
	if !b.balancing {
		margin += leastGain
	}
	return margin
}

// separate moves bulky cells off the nodes that they alone overload. The receiver need
// not have room: it has small cells to shed, which the donor lacks.
func (b *balancer) separate(threshold func(*burden) float64) {
	firmness := func(slot uint16) float64 { return b.burdens[slot].firm / b.burdens[slot].due }
	softest := newRanking(b.up, firmness)
	largest := slices.MaxFunc(b.up, func(x, y uint16) int { return int(1e6 * (b.burdens[x].due - b.burdens[y].due) / b.mean) })
	for _, r := range slices.Backward(slices.Clone(softest)) {
		donor := &b.burdens[r.slot]
		for donor.doubt == 0 && firmness(r.slot) > threshold(donor) && len(b.shifts) < b.budget {
			i, to, found := b.bestSeparation(donor, softest, largest)
			if !found {
				break
			}
			receiver, moved, was := &b.burdens[to], b.moved(i, to), [2]float64{firmness(r.slot), firmness(to)}
			b.shift(i, to)
			donor.cells = slices.DeleteFunc(donor.cells, func(j int32) bool { return int(j) == i })
			donor.fixed += float64(b.loads[i]) - moved
			receiver.fixed += moved
			b.weigh(donor)
			b.weigh(receiver)
			softest.rescore(r.slot, was[0], firmness(r.slot))
			softest.rescore(to, was[1], firmness(to))
		}
	}
}

// bestSeparation finds the shift that leaves the firmer of the two nodes least so.
func (b *balancer) bestSeparation(donor *burden, softest ranking, largest uint16) (cell int, receiver uint16, found bool) {
	before, margin := donor.firm/donor.due, b.margin(donor)
	least := before - leastGain
	for _, index := range donor.cells {
		i, load := int(index), float64(b.loads[index])
		if load <= bulky*donor.due || b.stays[i/b.width] {
			continue
		}
		// consider tells whether the node could take the cell at all.
		consider := func(to uint16) bool {
			n, moved := &b.burdens[to], b.moved(i, to)
			// A shard that fills a node by itself is no better off on another of that size.
			if load == donor.anchor && load > 0.9*donor.due && n.due < 1.1*donor.due || !b.allows(i, to) {
				return false
			}
			taken := (n.firm + moved) / n.due
			if worse := max(taken, (donor.firm-moved)/donor.due); worse < least && taken < before*(1-margin) {
				cell, receiver, found, least = i, to, true, worse
			}
			return true
		}
		consider(largest)
		asked := 0
		for _, c := range softest {
			if c.score >= least || asked == tries {
				break
			}
			if consider(c.slot) {
				asked++
			}
		}
	}
	return cell, receiver, found
}
