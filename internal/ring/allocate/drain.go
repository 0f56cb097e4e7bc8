package allocate

import "slices"

// A node looks for a pass that it favours, but only so many times for one seat,
// and only so many times in all, before any will do.
const (
	maxRedrawsPerSeat = 16
	maxRedraws        = 1 << 20
)

// drain is one round: it passes surplus seats along the surveyed layers until
// no chain is left. The vertices take turns, so that no taker gets all its
// seats from the same giver.
func (b *balancer) drain() {
	b.holdings.rewind()
	b.random.shuffle(b.hubUntried)
	var givers []uint16
	for vertex, surplus := range b.surplus {
		if surplus > 0 {
			givers = append(givers, uint16(vertex))
		}
	}
	b.random.shuffle(givers)
	for len(givers) > 0 {
		givers = slices.DeleteFunc(givers, func(giver uint16) bool {
			if !b.shed(giver) {
				return true
			}
			b.surplus[giver]--
			return b.surplus[giver] == 0
		})
	}
}

// absorb has a vertex keep a seat it was just given, or else pass one on. If it
// can do neither, it takes no more part in the round.
func (b *balancer) absorb(vertex uint16) bool {
	if b.surplus[vertex] < 0 {
		b.surplus[vertex]++
		return true
	}
	if b.shed(vertex) {
		return true
	}
	b.layers[b.depth[vertex]][b.price[vertex]].remove(vertex)
	b.depth[vertex] = unreached
	return false
}

// shed passes one seat from a vertex to the next layer, and on to a shortage.
func (b *balancer) shed(from uint16) bool {
	if from == b.hub {
		return b.shedFromHub()
	}
	next := b.depth[from] + 1
	if b.depth[b.hub] == next && b.canRoundUp(from) && b.absorb(b.hub) {
		b.target[from]++
		return true
	}
	return b.shedToNode(from)
}

func (b *balancer) shedToNode(from uint16) bool {
	takers := b.layers[b.depth[from]+1]
	patience := min(b.redraws+maxRedrawsPerSeat, maxRedraws)
	for list, draws := b.worthTrying(from, takers), 0; list != nil; draws++ {
		// Draws cannot be foreseen. Once they have cost as much as prefetching all would, do that.
		if draws == 1+len(list.shards)/prefetchRows {
			b.prefetch(list.shards[list.tried:])
		}
		shard, ok := list.draw(b.random)
		if !ok {
			break
		}
		if !b.holds(int(shard), from) {
			list.dropDrawn()
			continue
		}
		to := b.taker(int(shard), from)
		if to == Vacant {
			continue
		}
		if b.redraws < patience && !b.favours(int(shard), from, to) {
			b.redraws++
			list.putBack()
			continue
		}
		// A chain may pass two seats of one row. That is safe because it is a
		// shortest chain: had they clashed, the first giver would have had a
		// shortcut to the second taker.
		if b.absorb(to) {
			b.seats.pass(int(shard), from, to)
			list.dropDrawn()
			b.holdings.gained(to, shard)
			return true
		}
		list.putBack() // another node may take this seat
		list = b.worthTrying(from, takers)
	}
	return false
}

func (b *balancer) shedFromHub() bool {
	for len(b.hubUntried) > 0 {
		to := b.hubUntried[0]
		b.hubUntried = b.hubUntried[1:]
		if b.depth[to] == b.depth[b.hub]+1 && b.absorb(to) {
			// Only a skewed node has room to round down again. A round for each seat would take hours.
			if b.target[to]--; b.canRoundDown(to) {
				b.hubUntried = append(b.hubUntried, to)
			}
			return true
		}
	}
	return false
}

// favours reports whether a pass is a good one among those of equal cost. It
// tries one more random newcomer, so that a seat's chance is in proportion to
// the number that could take it. Otherwise nodes that join together would
// share too many shards.
func (b *balancer) favours(shard int, from, to uint16) bool {
	if !b.seats.suits(shard, from, to) {
		return false
	}
	newcomers := b.layers[b.depth[to]][b.worth(shard, from)]
	other := newcomers.draw([]span{b.seats.enclosure(from)}, b.random)
	return other == Vacant || b.seats.fits(shard, from, other)
}

// taker returns a random node of the next layer that can take from's seat in a
// shard, or Vacant.
func (b *balancer) taker(shard int, from uint16) uint16 {
	next, worth := b.depth[from]+1, b.worth(shard, from)
	if named := b.namedTakers(shard, from, worth, next); len(named) > 0 {
		return named[b.random.index(len(named))]
	}
	if newcomers := b.layers[next][worth]; len(newcomers) > 0 {
		return newcomers.draw(b.seats.open(b.spanBuffer[:0], shard, from), b.random)
	}
	return Vacant
}
