package scheme

// Effort is, in cells of a table, about how much work it is to lay nodes out and to
// compare the result with previous. It is 0 if Place can keep the layout of previous.
func Effort(c Config, nodes []*Node, previous *Placement) int {
	def := definitions[c.Scheme]
	switch {
	case len(nodes) == 0 || previous != nil && previous.config == c && def.placedAlike(nodes, previous.nodes):
		return 0
	case def.layout == byPoints:
		_, _, total := def.countPoints(c, nodes)
		return total * c.Replicas
	case def.layout.scans():
		// Sample scores each node for every key, and a cell costs as much as this many scores.
		const scoresPerCell = 64
		return len(nodes) * maxSampleSize / scoresPerCell
	default:
		return max(c.Shards*c.Replicas, c.TableSize, len(nodes))
	}
}
