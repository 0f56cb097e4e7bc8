package scheme

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/ringward/ringward/internal/ring/allocate"
)

// Vacant is the slot of no node.
const Vacant = allocate.Vacant

// Placement answers lookups for one set of nodes. It is immutable.
//
// Where the layout has ranges, the circle is cut into arcs, equal shards or the
// gaps between points, and row i of the table names the nodes of arc i. Elsewhere
// a row is one of the outcomes that the layout chooses among.
type Placement struct {
	layout layout
	table  allocate.Table
	// Each of these four is set only under its own layout. A race takes the place of the table's cells.
	shards uint64
	points *points
	seeds  []uint64
	race   race

	// plain marks the default hash without tags, which lookups call directly.
	plain      bool
	hash       hash
	unusedBits uint8

	config Config
	nodes  []*Node
	// These wait until they are needed: most clients never ask.
	ideal               func() *allocate.Ideal
	shares, idealShares func() []float64
	deck                func() *deck
	direct              func() Direct
}

// Place lays nodes out, moving as little of previous as the scheme allows.
// previous may be nil. The nodes must have passed Check.
func Place(c Config, nodes []*Node, previous *Placement, seed uint64) *Placement {
	return layOut(c, nodes, previous, seed, false)
}

// PlaceSkewed is Place for a shard table that is uneven on purpose, and is to stay so.
func PlaceSkewed(c Config, nodes []*Node, previous *Placement, seed uint64) *Placement {
	return layOut(c, nodes, previous, seed, true)
}

func layOut(c Config, nodes []*Node, previous *Placement, seed uint64, skewed bool) *Placement {
	if previous.isOf(c, nodes) {
		return previous
	}
	p := newPlacement(c, nodes)
	switch {
	case len(nodes) == 0:
	case c.Shards > 0:
		p.assignShards(previous, seed, skewed)
	default:
		p.compute(previous)
	}
	return p
}

// Load rebuilds what Place gave from its Cells, which it keeps. previous may be
// nil, and only saves work. The nodes must have passed Check.
func Load(c Config, nodes []*Node, cells []uint16, previous *Placement) (*Placement, error) {
	if previous.isOf(c, nodes) && slices.Equal(cells, previous.Cells()) {
		return previous, nil
	}
	p := newPlacement(c, nodes)
	if err := p.checkCells(cells); err != nil {
		return nil, err
	}
	switch {
	case len(nodes) == 0:
	case c.Shards > 0:
		p.table.Cells = cells
	default:
		p.compute(previous)
	}
	return p, nil
}

// isOf tells whether p, which may be nil, places the same nodes, and so can serve
// again with all that it has worked out.
func (p *Placement) isOf(c Config, nodes []*Node) bool {
	return p != nil && p.config == c && slices.EqualFunc(p.nodes, nodes, (*Node).Equal)
}

func newPlacement(c Config, nodes []*Node) *Placement {
	keyHash, _ := hashNamed(c.Hash)
	p := &Placement{
		table:      allocate.Table{Width: min(c.Replicas, len(nodes))},
		shards:     uint64(c.Shards),
		plain:      keyHash == hashXXH3 && c.HashTag == "",
		hash:       keyHash,
		unusedBits: keyHash.unusedBits(),
		config:     c,
		nodes:      nodes,
	}
	// The placement of a ring that does not exist has no scheme.
	if def := definitions[c.Scheme]; def != nil {
		p.layout = def.layout
	}
	p.ideal = sync.OnceValue(p.computeIdeal)
	p.shares = sync.OnceValue(p.computeShares)
	p.idealShares = sync.OnceValue(p.computeIdealShares)
	p.deck = sync.OnceValue(p.computeDeck)
	p.direct = sync.OnceValue(p.computeDirect)
	return p
}

// compute lays out a scheme whose nodes alone determine its placement.
func (p *Placement) compute(previous *Placement) {
	def := definitions[p.config.Scheme]
	if previous != nil && previous.config == p.config && def.placedAlike(p.nodes, previous.nodes) {
		p.table, p.points, p.seeds, p.race = previous.table, previous.points, previous.seeds, previous.race
		return
	}
	switch p.layout {
	case byPoints:
		p.layPoints(def, previous)
	case byMaglev:
		p.table.Cells = maglevTable(def.named(p.nodes), p.config.TableSize)
	case byRendezvous:
		p.race = newRace(def.named(p.nodes))
	case byGoRedis:
		nodes := def.named(p.nodes)
		sortByName(nodes)
		p.table.Cells, p.seeds = slotsOf(nodes), goRedisSeeds(nodes)
	default:
		p.table.Cells = slotsOf(def.named(p.nodes))
	}
}

func slotsOf(nodes []namedNode) []uint16 {
	slots := make([]uint16, len(nodes))
	for i, n := range nodes {
		slots[i] = n.Slot
	}
	return slots
}

// slotCount is one more than the highest slot in use.
func slotCount(nodes []*Node) int {
	count := 0
	for _, n := range nodes {
		count = max(count, int(n.Slot)+1)
	}
	return count
}

// Width is the number of nodes that each key has; 0 if the ring is empty.
func (p *Placement) Width() int { return p.table.Width }

// Cells is the part of a placement that its nodes do not determine: the shard
// table, row by row. The caller must not change it.
func (p *Placement) Cells() []uint16 {
	if p.shards == 0 {
		return nil
	}
	return p.table.Cells
}

// Position hashes a key.
func (p *Placement) Position(key string) uint64 {
	if p.plain {
		return xxh3.HashString(key)
	}
	if p.config.HashTag != "" {
		key = tagged(key, p.config.HashTag)
	}
	return p.hash.position(key)
}

// Shard gives the shard of a position, if the scheme has shards.
func (p *Placement) Shard(position uint64) (shard uint32, ok bool) {
	index, _ := bits.Mul64(position, p.shards)
	return uint32(index), p.shards > 0
}

// Primary gives the slot of a key's first node. The ring must not be empty.
func (p *Placement) Primary(key string) uint16 { return p.PrimaryAt(p.Position(key)) }

// PrimaryAt is Primary for a position.
func (p *Placement) PrimaryAt(position uint64) uint16 {
	if p.layout.hasRanges() {
		return p.table.Cells[p.arcAt(position)*p.table.Width]
	}
	return p.computePrimary(position)
}

func (p *Placement) computePrimary(position uint64) uint16 {
	// Arithmetic needs a narrow hash's own value, not its place on the circle.
	number, cells := position>>p.unusedBits, p.table.Cells
	switch p.layout {
	case byJump:
		return cells[jumpBucket(number, len(cells))]
	case byGoRedis:
		return cells[goRedisWinner(p.seeds, position)]
	case byRendezvous:
		return p.race.winner(position)
	default:
		return cells[number%uint64(len(cells))]
	}
}

// Row is room for the slots of one position.
type Row [MaxReplicas]uint16

// At gives the slots of a position's nodes, primary first. The result may lie in
// room, and the caller must not change it. The ring must not be empty.
func (p *Placement) At(position uint64, room *Row) []uint16 {
	if p.layout.hasRanges() {
		return p.table.Row(p.arcAt(position))
	}
	slots := room[:p.table.Width]
	if len(slots) > 1 {
		p.race.place(position, slots)
	} else {
		slots[0] = p.computePrimary(position)
	}
	return slots
}

func (p *Placement) arcAt(position uint64) int {
	if p.points != nil {
		return p.points.successor(position)
	}
	shard, _ := bits.Mul64(position, p.shards)
	return int(shard)
}

// arcEnd is the last position of an arc. An arc between equal points is empty,
// and ends where the one before it does.
func (p *Placement) arcEnd(arc int) uint64 {
	if p.points != nil {
		return p.points.positions[arc]
	}
	next := uint64(arc) + 1
	if next == p.shards {
		return math.MaxUint64
	}
	// ceil(next × 2^64 ÷ shards) − 1
	end, _ := bits.Div64(next-1, math.MaxUint64, p.shards)
	return end
}
