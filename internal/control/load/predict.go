package load

import (
	"math"
	"slices"

	"github.com/ringward/ringward/internal/ring/scheme"
)

// bulky is the part of a node's due from which a cell is too large to fit into just any gap.
const bulky = 0.05

// prediction is the estimates laid on the ring, and on the changes of one round so far.
type prediction struct {
	*Model
	table []uint16
	// loads is by cell, and burdens by slot.
	loads   []float32
	burdens []burden
	// reading has the nodes that read a hot key of a shard, and so are not to be given that shard.
	reading map[shardOnNode]bool
	// up lists the slots that take part, and mean is their mean load.
	up   []uint16
	mean float64
}

type shardOnNode struct {
	shard int
	slot  uint16
}

// burden is one node's part in a prediction.
type burden struct {
	// due is the load that its weight calls for; level is that, less its part of what
	// isolated nodes take off the others.
	load, due, level float64
	// fixed is the load that no shift takes away; firm is that plus its bulky cells, the
	// heaviest of which is anchor.
	fixed, firm, anchor float64
	// doubt is load that it has if a newly published key turns out not to spread.
	doubt float64
	// uncertainty is the standard error of load ÷ due.
	uncertainty float64
	// cells are the indexes of those that may move.
	cells []int32
	// room is how many more cells it may hold.
	room int
}

// floor is the least load to which shedding shards brings the node.
func (b *burden) floor() float64 { return b.fixed + b.anchor }

// ratio is 1 for a node at its level, or at its floor if that is higher.
func (b *burden) ratio() float64 { return 1 + (b.load-max(b.level, b.floor()))/b.level }

func (m *Model) isReplica(position uint64, slot uint16) bool {
	var room scheme.Row
	return slices.Contains(m.ring.Owners(position, &room), slot)
}

// shares gives each slot's part of the load among the nodes that count.
func (m *Model) shares(counts func(*node) bool) []float64 {
	shares, sum := make([]float64, len(m.nodes)), 0.0
	for slot := range m.nodes {
		if m.width > 0 && counts(&m.nodes[slot]) {
			shares[slot] = m.ring.Placement().IdealShare(uint16(slot))
			sum += shares[slot]
		}
	}
	for slot, share := range shares {
		if share > 0 {
			shares[slot] = share / sum
		}
	}
	return shares
}

func (m *Model) predict() *prediction {
	p := &prediction{Model: m, table: m.ring.Placement().Cells(), loads: make([]float32, len(m.cells)), burdens: make([]burden, len(m.nodes)), reading: map[shardOnNode]bool{}}
	for i, slot := range p.table {
		p.loads[i] = m.cells[i].rate
		p.burdens[slot].load += float64(p.loads[i])
	}
	for _, k := range m.keys {
		if k.published {
			p.addHome(k, k.piece())
			p.noteReaders(k, k.readers)
		}
		for _, slot := range k.readers {
			p.addFixed(slot, k.piece())
		}
		if k.published && (k.spread.age == 0 && len(k.readers) > 0 || m.home(k.position, k.owner).age == 0) {
			p.burdens[k.owner].doubt += float64(k.load.rate)
		}
	}
	shares, total := m.shares(func(n *node) bool { return n.up }), 0.0
	for slot, share := range shares {
		if p.addFixed(uint16(slot), float64(m.nodes[slot].stray.rate)); share > 0 {
			p.up = append(p.up, uint16(slot))
			total += p.burdens[slot].load
		}
	}
	// An idle ring still needs dues to divide by.
	total = max(total, 1e-9)
	p.mean = total / float64(max(len(p.up), 1))
	for _, slot := range p.up {
		b := &p.burdens[slot]
		b.due = total * shares[slot]
		b.level = b.due
		b.uncertainty = m.noise(m.calls(&m.nodes[slot], b.due*m.ring.LoadInterval().Seconds())) / math.Sqrt(float64(max(m.nodes[slot].age, 1)))
	}
	return p
}

func (p *prediction) addFixed(slot uint16, load float64) {
	p.burdens[slot].load += load
	p.burdens[slot].fixed += load
}

// addHome adds to what a key's owner serves of it, which goes where its shard does.
func (p *prediction) addHome(k *key, load float64) {
	if i := p.cellOf(k.position, k.owner); i >= 0 {
		p.loads[i] += float32(load)
		p.burdens[k.owner].load += load
	} else {
		p.addFixed(k.owner, load)
	}
}

func (p *prediction) noteReaders(k *key, readers []uint16) {
	shard, _ := p.ring.Placement().Shard(k.position)
	for _, slot := range readers {
		p.reading[shardOnNode{int(shard), slot}] = true
	}
}
