package allocate

import "slices"

// maxPartners is where a list of partners ends. Chains among nodes that have more are short.
const maxPartners = 32

// partners lists, for each node, the nodes that share a row with it, itself included.
type partners [][]uint16

func findPartners(table Table, nodes int) partners {
	p := make(partners, nodes)
	for shard := range table.Rows() {
		row := table.Row(shard)
		for _, node := range row {
			for i := 0; i < len(row) && len(p[node]) < maxPartners; i++ {
				if !slices.Contains(p[node], row[i]) {
					p[node] = append(p[node], row[i])
				}
			}
		}
	}
	return p
}

// among is false only if no node of a pool shares a row with node.
func (p partners) among(node uint16, others pool) bool {
	return len(p[node]) == maxPartners || slices.ContainsFunc(p[node], func(partner uint16) bool {
		_, found := slices.BinarySearch(others, partner)
		return found
	})
}
