package load

// amounts sums the costs of calls, and their squares. Whatever the unit, a load divided by
// its grain is the number of equal calls that chance would vary as much.
type amounts struct{ sum, squares float64 }

func (a *amounts) add(other amounts) { a.sum, a.squares = a.sum+other.sum, a.squares+other.squares }

// grain is 0 if there is no load.
func (a amounts) grain() float64 {
	if a.sum <= 0 {
		return 0
	}
	return a.squares / a.sum
}

// fade makes a the mean of so many, of which latest is the last.
func (a *amounts) fade(latest amounts, count int) {
	part := 1 / float64(count)
	*a = amounts{(1-part)*a.sum + part*latest.sum, (1-part)*a.squares + part*latest.squares}
}

func (m *Model) learnGrain() {
	var all amounts
	for i := range m.nodes {
		if n := &m.nodes[i]; n.up {
			all.add(n.usual)
		}
	}
	if all.sum > 0 {
		m.grain = all.grain()
	}
}

// calls is how many calls a node's load amounts to. The coarsest grain counts: a costly
// call stays in the estimates for a while, and the next may come to any node.
func (m *Model) calls(n *node, load float64) float64 {
	return load / m.grainOf(n)
}

func (m *Model) grainOf(n *node) float64 {
	return max(1, m.grain, n.grain, n.window.grain(), n.usual.grain())
}
