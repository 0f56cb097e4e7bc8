package allocate

import "slices"

// The cheapest result can take very long to find, above all in a table where
// each node shares shards only with its neighbours. Past either of these limits
// the balancer stops weighing costs, and takes the shortest chains.
const (
	// maxEffort counts seats and vertices looked at, so it is the same on every machine.
	maxEffort = 1 << 24
	// maxPrice is the most that one chain may cost.
	maxPrice = 64
)

// balancer passes seats between nodes until each has the floor or the ceiling
// of its ideal number. It is a primal-dual minimum-cost flow whose edges are
// read off the table instead of being stored.
//
// A seat costs 1 unless its node had one in that shard before. Every node has
// a price, and a seat passes only where the difference in price equals the
// difference in cost. That keeps the table the cheapest one with its counts.
// When no such chain of passes leads from a surplus to a shortage, prices rise
// beyond where the chains end.
//
// One extra vertex, the hub, stands for rounding. A node passes to the hub by
// rounding its target up, and takes from it by rounding down.
type balancer struct {
	*layout
	seats           seats
	previousColumns int
	holdings        *holdings

	hub    uint16
	bounds []bounds
	// target is, for now, the one of its bounds that each node aims for.
	target []int
	// surplus is seats held less target. With the hub's, the sum is zero.
	surplus []int

	price []int
	// topPrice is at least every price.
	topPrice int
	// costless is set once a limit is reached. All prices are then 0.
	costless bool

	// depth is the length of the shortest chain from a surplus to each vertex.
	// It is unreached for those that the present round has no use for.
	depth []int
	// layers holds the nodes of each depth and price.
	layers [][]pool
	// hubUntried has the nodes that the hub may yet pass to in this round.
	hubUntried []uint16
	// redraws counts the passes turned down in the hope of a better one.
	redraws int

	namedBuffer []uint16
	spanBuffer  [maxWidth]span
	// prefetched only keeps the compiler from dropping the reads of prefetch.
	prefetched uint16
}

// balance brings every node's number of seats within its bounds. Every row must
// be valid and as cheap as it can be, and changed must list those that differ
// from the previous table. It returns that list with the rows it changed added.
func balance(s seats, changed []int32) []int32 {
	b := newBalancer(s, changed)
	for slices.Max(b.surplus) > 0 {
		if b.effort > b.budget || b.topPrice > maxPrice {
			b.costless, b.topPrice = true, 0
			clear(b.price)
		}
		if b.survey() {
			b.drain()
		} else {
			b.raisePrices()
		}
	}
	return b.holdings.changed
}

func newBalancer(s seats, changed []int32) *balancer {
	l, columns, previousColumns := s.view()
	nodes := len(l.ideal.nodes)
	b := &balancer{
		layout:          l,
		seats:           s,
		previousColumns: previousColumns,
		holdings:        newHoldings(l.table, columns, nodes, changed),
		hub:             uint16(nodes),
		bounds:          make([]bounds, nodes),
		target:          make([]int, nodes),
		surplus:         make([]int, nodes+1),
		price:           make([]int, nodes+1),
		depth:           make([]int, nodes+1),
		namedBuffer:     make([]uint16, 0, max(maxWidth, previousColumns)),
	}
	stride := l.table.Width / columns
	for node, held := range countCells(l.table.Cells, stride, nodes) {
		limits := l.ideal.nodes[node].replicaBounds
		if stride > 1 {
			limits = l.ideal.nodes[node].primaryBounds
		}
		b.bounds[node] = limits
		b.target[node] = min(max(held, limits.floor), limits.ceiling)
		b.surplus[node] = held - b.target[node]
		b.surplus[b.hub] -= b.surplus[node]
	}
	return b
}

// raisePrices makes it worth one more unit of cost to leave the surveyed vertices.
func (b *balancer) raisePrices() {
	if b.costless {
		panic("allocate: no table meets the ideal shares")
	}
	b.topPrice++
	for vertex, depth := range b.depth {
		if depth == unreached {
			b.price[vertex]++
		}
	}
}

// discount is 1 if a seat in a shard is cheaper for the node than for a newcomer.
func (b *balancer) discount(shard int, node uint16) int {
	if !b.costless && slices.Contains(b.previous.Row(shard)[:b.previousColumns], b.ideal.nodes[node].slot) {
		return 1
	}
	return 0
}

// worth is the node's price plus its discount. A seat passes only between
// nodes to which it has the same worth.
func (b *balancer) worth(shard int, node uint16) int {
	return b.price[node] + b.discount(shard, node)
}

func (b *balancer) canRoundUp(node uint16) bool {
	return b.target[node] < b.bounds[node].ceiling && b.price[node] == b.price[b.hub]
}

func (b *balancer) canRoundDown(node uint16) bool {
	return b.target[node] > b.bounds[node].floor && b.price[node] == b.price[b.hub]
}

// worthTrying returns a list with all the seats that from might pass to the
// takers, which are pooled by price, or nil if there can be no such seat.
func (b *balancer) worthTrying(from uint16, takers []pool) *shardList {
	price := b.price[from]
	// A row that has not changed can only pass to a newcomer, at full cost.
	newcomerPrice := price + 1
	if b.costless {
		newcomerPrice = price
	}
	if b.seats.mayPass(from, takers[newcomerPrice]) {
		if b.holdings.inAll == nil {
			b.holdings.listAll(b.held())
		}
		return &b.holdings.inAll[from]
	}
	if b.seats.mayPass(from, takers[price]) || price > 0 && b.seats.mayPass(from, takers[price-1]) {
		return &b.holdings.inChanged[from]
	}
	return nil
}

// held returns each node's number of seats.
func (b *balancer) held() []int {
	held := slices.Clone(b.target)
	for node := range held {
		held[node] += b.surplus[node]
	}
	return held
}

// newPools returns an empty pool for every worth that a seat can have.
func (b *balancer) newPools() []pool { return make([]pool, b.topPrice+2) }

// prefetch brings the rows of some shards into the cache. Its reads wait side by side,
// where a search, which branches on each row, would wait for them one by one.
func (b *balancer) prefetch(shards []int32) {
	var sum uint16
	for _, table := range [...]Table{b.table, b.previous} {
		for i := 0; i < len(shards) && table.Width > 0; i++ {
			sum += table.Cells[int(shards[i])*table.Width]
		}
	}
	b.prefetched = sum
}

// holds checks an entry of a node's list, which may be out of date.
func (b *balancer) holds(shard int, node uint16) bool {
	b.effort++
	return slices.Contains(b.holdings.seated(shard), node)
}

// namedTakers returns the named nodes at a depth that can take from's seat in
// a shard. The next call overwrites them.
func (b *balancer) namedTakers(shard int, from uint16, worth, depth int) []uint16 {
	named := b.seats.named(b.namedBuffer, shard)
	takers := named[:0]
	for _, to := range named {
		if b.depth[to] == depth && b.worth(shard, to) == worth && b.seats.fits(shard, from, to) {
			takers = append(takers, to)
		}
	}
	return takers
}
