package scheme

import (
	"slices"
	"strconv"
	"unsafe"

	"github.com/ringward/ringward/internal/ring/allocate"
)

// pointRule is what tells one point ring from another.
type pointRule struct {
	// arrange orders the nodes; of equal points, the earlier node's owns the arc.
	// If it is nil they stay as listed.
	arrange func(nodes []namedNode)
	// counts gives each arranged node's number of points. Tokens overrule it.
	counts func(c Config, nodes []namedNode) []int
	// appendPoints makes the points of a node without tokens.
	appendPoints func(dst []uint64, keyHash hash, name string, count int) []uint64
	// fewer tells how to get under the limit on points.
	fewer string
}

// label appends the text that is hashed for a node's ith point.
type label func(dst []byte, name string, i int) []byte

func suffixed(separator byte) label {
	return func(dst []byte, name string, i int) []byte {
		return strconv.AppendInt(append(append(dst, name...), separator), int64(i), 10)
	}
}

// hashedLabels makes each point by hashing its label as if it were a key.
func hashedLabels(format label) func([]uint64, hash, string, int) []uint64 {
	return func(dst []uint64, keyHash hash, name string, count int) []uint64 {
		var text []byte
		for i := range count {
			text = format(text[:0], name, i)
			dst = append(dst, keyHash.position(unsafe.String(&text[0], len(text))))
		}
		return dst
	}
}

// countPoints arranges the nodes and counts their points. It stops adding up once past the limit.
func (def *definition) countPoints(c Config, nodes []*Node) (arranged []namedNode, counts []int, total int) {
	arranged = def.named(nodes)
	if def.points.arrange != nil {
		def.points.arrange(arranged)
	}
	counts = def.points.counts(c, arranged)
	for i, n := range arranged {
		if len(n.Tokens) > 0 {
			counts[i] = len(n.Tokens)
		}
		total = min(total+counts[i], MaxPoints+1)
	}
	return arranged, counts, total
}

// layPoints gives the same result whatever previous is, even nil.
func (p *Placement) layPoints(def *definition, previous *Placement) {
	nodes, counts, total := def.countPoints(p.config, p.nodes)
	inherited := p.inherit(def, nodes, counts, previous)
	// One more for the arc that wraps round.
	positions, owners := make([]uint64, 0, total+1), make([]uint16, 0, total+1)
	for i, n := range nodes {
		switch {
		case inherited.kept[n.Slot]:
		case len(n.Tokens) > 0:
			positions = append(positions, n.Tokens...)
		default:
			positions = def.points.appendPoints(positions, p.hash, n.name, counts[i])
		}
		for len(owners) < len(positions) {
			owners = append(owners, n.Slot)
		}
	}
	ranks := ranksOf(nodes, slotCount(p.nodes))
	var stretches []stretch
	p.points, stretches = inherited.merge(sortPoints(positions, owners, ranks), ranks, positions[:0], owners[:0])
	switch owners = p.points.owners[:total]; {
	case def.replicas == cassandraReplicas:
		strategy := newStrategy(p.config, p.nodes)
		p.table = replicaRows(owners, strategy.width, strategy.choose, nil, nil)
	case p.table.Width == 1:
		p.table.Cells = p.points.owners
	case len(stretches) > 0 && p.ideal().ChoosesLike(previous.ideal()):
		p.table = replicaRows(owners, p.table.Width, p.ideal().Choose, stretches, previous.table.Cells)
	default:
		p.table = replicaRows(owners, p.table.Width, p.ideal().Choose, nil, nil)
	}
}

// replicaRows gives each arc the nodes that a clockwise walk would choose, so
// that no lookup has to walk. The last row, of the arc that wraps round, repeats
// the first. Any stretches come from the cells of former, which were chosen by the same rule.
func replicaRows(owners []uint16, width int, choose func(dst, candidates []uint16) []uint16, stretches []stretch, former []uint16) allocate.Table {
	table := allocate.Table{Width: width, Cells: make([]uint16, (len(owners)+1)*width)}
	choose(table.Row(len(owners))[:0], owners)
	// The choice is a matroid's greedy one: whatever a walk from the next point
	// passed over, a walk from this point passes over too.
	candidates := make([]uint16, width+1)
	for arc := len(owners) - 1; arc >= 0; arc-- {
		candidates[0] = owners[arc]
		copy(candidates[1:], table.Row(arc+1))
		choose(table.Row(arc)[:0], candidates)
		if len(stretches) == 0 {
			continue
		}
		// So once a row comes out as it was, the earlier ones of its stretch do too.
		s := stretches[len(stretches)-1]
		if left := arc - s.at; left < s.length && slices.Equal(table.Row(arc), former[(s.from+left)*width:][:width]) {
			copy(table.Cells[s.at*width:], former[s.from*width:][:left*width])
			arc = s.at
		}
		if arc == s.at {
			stretches = stretches[:len(stretches)-1]
		}
	}
	return table
}
