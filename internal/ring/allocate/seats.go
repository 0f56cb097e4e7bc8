package allocate

import "slices"

// seats is a kind of place in a row that balance can pass between nodes.
type seats interface {
	// view returns the layout, and how many leading cells of its rows, and of
	// its previous rows, are such seats.
	view() (l *layout, columns, previousColumns int)

	// named appends nodes to be asked one by one, with fits, whether they can
	// take a seat in a shard. It includes any that can and had one there before.
	named(dst []uint16, shard int) []uint16
	fits(shard int, from, to uint16) bool
	// open appends spans of nodes that can take from's seat. They include any
	// that named leaves out.
	open(dst []span, shard int, from uint16) []span
	// enclosure contains all the nodes that could take any of from's seats.
	enclosure(from uint16) span
	// mayPass is false only if none of the takers could take any of from's seats.
	mayPass(from uint16, takers pool) bool

	// suits reports whether a pass leaves no extra work for later steps.
	suits(shard int, from, to uint16) bool
	pass(shard int, from, to uint16)
}

// replicaSeats is all the cells of a row. Passing one on moves data.
type replicaSeats struct {
	*layout
	// primaries counts each node's cells in the first column.
	primaries []int
}

func newReplicaSeats(l *layout) *replicaSeats {
	return &replicaSeats{l, countCells(l.table.Cells, l.table.Width, len(l.ideal.nodes))}
}

func (r *replicaSeats) view() (*layout, int, int) { return r.layout, r.table.Width, r.previous.Width }

func (r *replicaSeats) named(dst []uint16, shard int) []uint16 {
	for _, slot := range r.previous.Row(shard) {
		if node := r.ideal.indexOf(slot); node != Vacant {
			dst = append(dst, node)
		}
	}
	return dst
}

func (r *replicaSeats) fits(shard int, from, to uint16) bool {
	return r.ideal.allowsSwap(r.table.Row(shard), from, to)
}

func (r *replicaSeats) open(dst []span, shard int, from uint16) []span {
	var buffer [maxWidth]uint16
	others := buffer[:0]
	for _, node := range r.table.Row(shard) {
		if node != from {
			others = insertSorted(others, node)
		}
	}
	return r.ideal.openings(dst, others)
}

func (r *replicaSeats) enclosure(from uint16) span { return r.ideal.enclosure(from) }

func (r *replicaSeats) mayPass(from uint16, takers pool) bool {
	return takers.overlaps(r.enclosure(from))
}

// suits has a node shed the primaries it has too many of along with its
// replicas, and keep those it needs, so that few have to change afterwards.
func (r *replicaSeats) suits(shard int, from, to uint16) bool {
	limits := func(node uint16) bounds { return r.ideal.nodes[node].primaryBounds }
	if r.table.Row(shard)[0] == from {
		return r.primaries[from] > limits(from).floor && r.primaries[to] < limits(to).ceiling
	}
	return r.primaries[from] <= limits(from).ceiling
}

func (r *replicaSeats) pass(shard int, from, to uint16) {
	row := r.table.Row(shard)
	if row[0] == from {
		r.primaries[from]--
		r.primaries[to]++
	}
	row[slices.Index(row, from)] = to
}

// primarySeats is the first cell of a row. It passes only among the row's
// nodes. That is always enough: a kth of each node's replicas is a fractional
// solution within its bounds, so a whole one exists too.
type primarySeats struct {
	*layout
	// partners is nil until the search has proved long.
	partners partners
}

func (p *primarySeats) view() (*layout, int, int) { return p.layout, 1, min(1, p.previous.Width) }

func (p *primarySeats) named(dst []uint16, shard int) []uint16 {
	return append(dst, p.table.Row(shard)[1:]...)
}

func (*primarySeats) fits(int, uint16, uint16) bool { return true }

func (*primarySeats) open(dst []span, _ int, _ uint16) []span { return dst }

func (p *primarySeats) enclosure(uint16) span { return p.ideal.root.span }

// mayPass matters where nodes share shards only with their neighbours. Chains are then long
// and rounds many, so a round must not look at every seat.
func (p *primarySeats) mayPass(from uint16, takers pool) bool {
	if p.partners == nil && p.effort > p.budget {
		p.partners = findPartners(p.table, len(p.ideal.nodes))
	}
	return len(takers) > 0 && (p.partners == nil || p.partners.among(from, takers))
}

func (*primarySeats) suits(int, uint16, uint16) bool { return true }

func (p *primarySeats) pass(shard int, from, to uint16) {
	row := p.table.Row(shard)
	row[slices.Index(row, to)] = from
	row[0] = to
}
