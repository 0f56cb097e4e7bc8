package scheme

import "slices"

// Shift gives one node's replica of a shard to another. If that one has a replica
// already, the two change places in the row.
type Shift struct {
	Shard    int
	From, To uint16
}

// ShardRow gives a shard's slots, primary first. The caller must not change them.
func (p *Placement) ShardRow(shard int) []uint16 { return p.table.Row(shard) }

// Allows tells whether a row, which need not be p's own, stays spread over zones and
// racks if from gives its replica to the node in slot to.
func (p *Placement) Allows(row []uint16, from, to uint16) bool {
	return from != to && slices.Contains(row, from) && (slices.Contains(row, to) || p.ideal().AllowsSwap(row, from, to))
}

// ApplyTo makes the shift in its shard's row.
func (s Shift) ApplyTo(row []uint16) {
	from := slices.Index(row, s.From)
	if to := slices.Index(row, s.To); to >= 0 {
		row[to] = s.From
	}
	row[from] = s.To
}

// Shifted makes, in order, those of the shifts that Allows permits, and counts them.
func (p *Placement) Shifted(shifts []Shift) (shifted *Placement, count int) {
	shifted = p.withOwnTable()
	for _, s := range shifts {
		if row := shifted.ShardRow(s.Shard); p.Allows(row, s.From, s.To) {
			s.ApplyTo(row)
			count++
		}
	}
	return shifted, count
}

// WithRows is p with other nodes for some shards. It gives previous, which may be nil,
// if that is the same.
func (p *Placement) WithRows(rows map[int][]uint16, previous *Placement) *Placement {
	if len(rows) == 0 {
		return p
	}
	changed := p.withOwnTable()
	for shard, row := range rows {
		copy(changed.ShardRow(shard), row)
	}
	if previous.isOf(p.config, p.nodes) && slices.Equal(previous.Cells(), changed.Cells()) {
		return previous
	}
	return changed
}

func (p *Placement) withOwnTable() *Placement {
	own := newPlacement(p.config, p.nodes)
	own.table.Cells, own.ideal, own.idealShares = slices.Clone(p.table.Cells), p.ideal, p.idealShares
	return own
}
