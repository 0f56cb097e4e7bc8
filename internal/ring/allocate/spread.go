package allocate

import "slices"

// The rows that respect every domain's bounds are the bases of a matroid. That
// is why a greedy pass keeps as many of a row's nodes as can be kept, and why
// swapping one node at a time can reach every valid row.

// Choose appends to dst, in order, the first Width distinct candidates that
// leave it possible to meet the bounds of every zone and rack. Candidates are
// slots; unknown ones are passed over, and the first known one is always taken.
// It allocates only if dst has no room, and is safe for concurrent use.
func (d *Ideal) Choose(dst, candidates []uint16) []uint16 {
	var (
		chosen [maxWidth]*idealNode
		// onZone marks the chosen nodes that their rack's floor did not account for.
		onZone [maxWidth]bool
		count  int
	)
	spare := d.width - d.root.reserved
	for _, slot := range candidates {
		index := d.indexOf(slot)
		if index == Vacant {
			continue
		}
		node := &d.nodes[index]
		inRack, inZone := 0, node.zone.reserved
		for i, other := range chosen[:count] {
			if other == node {
				inRack = maxWidth
			}
			if other.rack == node.rack {
				inRack++
			}
			if other.zone == node.zone && onZone[i] {
				inZone++
			}
		}

		// The node takes a place reserved for its rack, or else one reserved
		// for its zone, or else a spare one.
		if inRack >= node.rack.floor {
			if inRack >= node.rack.ceiling || inZone >= node.zone.ceiling {
				continue
			}
			if inZone >= node.zone.floor {
				if spare == 0 {
					continue
				}
				spare--
			}
			onZone[count] = true
		}
		chosen[count] = node
		dst = append(dst, slot)
		if count++; count == d.width {
			break
		}
	}
	return dst
}

// ChoosesLike tells whether Choose must agree with other's on candidates that both know.
func (d *Ideal) ChoosesLike(other *Ideal) bool {
	alike := func(a, b *domain) bool { return a.label == b.label && a.bounds == b.bounds && a.reserved == b.reserved }
	for i := range d.nodes {
		node := &d.nodes[i]
		if j := other.indexOf(node.slot); j != Vacant && (!alike(node.zone, other.nodes[j].zone) || !alike(node.rack, other.nodes[j].rack)) {
			return false
		}
	}
	return d.width == other.width && d.root.reserved == other.root.reserved
}

// openings appends, in order, spans of the nodes that may take the next place
// in a partial row, whose nodes are sorted. With one place left, they are all such nodes.
func (d *Ideal) openings(dst []span, row []uint16) []span {
	scope := &d.root
	for _, required := range d.required {
		if required.count(row) < required.floor {
			scope = required
			break
		}
	}

	from := scope.start
	for i, member := range row {
		if int(member) < from || int(member) >= scope.end {
			continue
		}
		// A full domain is met at its first member, and the others follow it.
		closed := span{int(member), int(member) + 1}
		if node := &d.nodes[member]; node.zone.filledBy(row[i:]) {
			closed = node.zone.span
		} else if node.rack.filledBy(row[i:]) {
			closed = node.rack.span
		}
		if from < closed.start {
			dst = append(dst, span{from, closed.start})
		}
		from = closed.end
	}
	if from < scope.end {
		dst = append(dst, span{from, scope.end})
	}
	return dst
}

// allowsSwap reports whether a valid row stays valid if to replaces from.
func (d *Ideal) allowsSwap(row []uint16, from, to uint16) bool {
	allows := func(loses, gains *domain) bool {
		return loses == gains || gains.count(row) < gains.ceiling && loses.count(row) > loses.floor
	}
	giver, taker := &d.nodes[from], &d.nodes[to]
	return !slices.Contains(row, to) && allows(giver.zone, taker.zone) && allows(giver.rack, taker.rack)
}

func (m *domain) count(row []uint16) int {
	n := 0
	for _, node := range row {
		if m.contains(node) {
			n++
		}
	}
	return n
}

// filledBy reports whether sorted nodes, the first of them in m, reach m's ceiling.
func (m *domain) filledBy(nodes []uint16) bool {
	return len(nodes) >= m.ceiling && m.contains(nodes[m.ceiling-1])
}

// enclosure returns the nodes that could ever replace one in a row: a domain
// whose count is fixed must keep each of its cells.
func (d *Ideal) enclosure(node uint16) span {
	for _, m := range [...]*domain{d.nodes[node].rack, d.nodes[node].zone} {
		if m.floor == m.ceiling {
			return m.span
		}
	}
	return d.root.span
}
