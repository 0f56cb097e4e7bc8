package scheme

// Point is one point of a point ring.
type Point struct {
	Position uint64
	Slot     uint16
	// First marks the first point that was made or given for its node.
	First bool
}

// Points lists a point ring's points in order of position. Other schemes have none.
func (p *Placement) Points() []Point {
	if p.points == nil {
		return nil
	}
	def := definitions[p.config.Scheme]
	nodes, counts, total := def.countPoints(p.config, p.nodes)
	firsts := make(map[uint16]uint64, len(nodes))
	for i, n := range nodes {
		own := n.Tokens
		if len(own) == 0 {
			own = def.points.appendPoints(nil, p.hash, n.name, counts[i])
		}
		if len(own) > 0 {
			firsts[n.Slot] = own[0]
		}
	}
	points := make([]Point, 0, total)
	for arc, position := range p.points.positions[:len(p.points.positions)-1] {
		slot := p.table.Row(arc)[0]
		points = append(points, Point{position, slot, firsts[slot] == position})
	}
	return points
}

// Arc gives the index of a position's shard, or of the point where its clockwise
// walk ends, if the scheme has either. The ring must not be empty.
func (p *Placement) Arc(position uint64) (index int, ok bool) {
	if p.points != nil {
		return p.points.successor(position) % (len(p.points.positions) - 1), true
	}
	shard, ok := p.Shard(position)
	return int(shard), ok
}
