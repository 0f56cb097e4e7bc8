package allocate

import "slices"

// repair makes the rows of the given shards valid. Each keeps as many of its
// previous nodes as it can, and draws the rest, favouring nodes that are short.
func (l *layout) repair(broken []int32) {
	if len(broken) == 0 {
		return
	}
	for _, shard := range broken {
		l.keepSurvivors(int(shard))
	}
	shortfalls := l.shortfalls()
	for _, shard := range broken {
		l.fill(int(shard), shortfalls)
	}
}

// keepSurvivors starts a row with the previous nodes that can stay, the primary
// before any other, and leaves the rest of it Vacant.
func (l *layout) keepSurvivors(shard int) {
	var buffer [maxWidth]uint16
	candidates := append(buffer[:0], l.previous.Row(shard)...)
	if len(candidates) > 0 {
		l.random.shuffle(candidates[1:])
	}
	row := l.table.Row(shard)
	kept := len(l.ideal.Choose(row[:0], candidates))
	for i := range row {
		if i < kept {
			row[i] = l.ideal.indexOf(row[i])
		} else {
			row[i] = Vacant
		}
	}
}

// lottery has, for each node index and one past the last, the tickets of all the nodes before it.
type lottery []uint64

// shortfalls gives each node tickets for what it lacks, and at least one.
func (l *layout) shortfalls() lottery {
	tickets := make(lottery, len(l.ideal.nodes)+1)
	for i, held := range countCells(l.table.Cells, 1, len(l.ideal.nodes)) {
		ideal := uint64(l.ideal.nodes[i].aim)
		tickets[i+1] = tickets[i] + ideal - min(ideal, uint64(held)<<amountBits) + 1
	}
	return tickets
}

// fill draws a node for each Vacant cell at the end of a row. If the primary
// has gone, one of those nodes takes its place, which rewrites the fewest cells.
func (l *layout) fill(shard int, tickets lottery) {
	row := l.table.Row(shard)
	kept := slices.Index(row, Vacant)
	if kept < 0 {
		return
	}
	var sorted [maxWidth]uint16
	var spans [maxWidth]span
	for i := range row {
		if i >= kept {
			row[i] = tickets.draw(l.ideal.openings(spans[:0], sorted[:i]), l.random)
		}
		insertSorted(sorted[:i], row[i])
	}
	if row[0] != l.previousPrimary(shard) {
		heir := kept + l.random.index(len(row)-kept)
		row[0], row[heir] = row[heir], row[0]
	}
}

func (t lottery) draw(among []span, r *random) uint16 {
	var total uint64
	for _, s := range among {
		total += t[s.end] - t[s.start]
	}
	winner := r.below(total)
	for winner >= t[among[0].end]-t[among[0].start] {
		winner -= t[among[0].end] - t[among[0].start]
		among = among[1:]
	}
	s := among[0]
	after, _ := slices.BinarySearch(t[s.start:s.end], t[s.start]+winner+1)
	return uint16(s.start + after - 1)
}

// insertSorted adds a node to a short sorted list that has room for it.
func insertSorted(nodes []uint16, node uint16) []uint16 {
	i := len(nodes)
	nodes = nodes[:i+1]
	for ; i > 0 && nodes[i-1] > node; i-- {
		nodes[i] = nodes[i-1]
	}
	nodes[i] = node
	return nodes
}

// countCells returns how often each node appears in every stride-th cell.
func countCells(cells []uint16, stride, nodes int) []int {
	counts := make([]int, nodes)
	for i := 0; i < len(cells); i += stride {
		if node := cells[i]; int(node) < len(counts) {
			counts[node]++
		}
	}
	return counts
}
