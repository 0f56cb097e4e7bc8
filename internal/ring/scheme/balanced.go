package scheme

import (
	"fmt"
	"math"

	"github.com/ringward/ringward/internal/ring/allocate"
)

const defaultShards = 1 << 16

var balanced = definition{defaults: common(Config{Shards: defaultShards})}

func (p *Placement) assignShards(previous *Placement, seed uint64, skewed bool) {
	var held allocate.Table
	ideal := p.ideal
	if previous != nil && len(previous.Cells()) > 0 && p.shards%previous.shards == 0 {
		held = splitRows(previous.table, int(p.shards/previous.shards))
		// Finer shards alone are no reason to move a key.
		unsplit := p.config
		unsplit.Shards = previous.config.Shards
		if unsplit == previous.config && balanced.placedAlike(p.nodes, previous.nodes) {
			p.table = held
			return
		}
		if skewed {
			ideal = func() *allocate.Ideal { return p.ideal().Skewed(previous.ideal(), held) }
		}
	} else if previous != nil && previous.Width() > 0 && previous.config.IsPointRing() {
		held = p.majorityTable(previous)
	}
	p.table = allocate.Allocate(ideal(), held, seed)
}

// Rebalanced evens out a shard table that Place kept as it was.
func (p *Placement) Rebalanced(seed uint64) *Placement {
	even := newPlacement(p.config, p.nodes)
	if len(p.nodes) > 0 {
		even.table = allocate.Allocate(even.ideal(), p.table, seed)
	}
	return even
}

// Excess is the fraction of a shard table that lies more than a shard from ideal.
// It is 0 unless the table was given or split.
func (p *Placement) Excess() float64 {
	if len(p.Cells()) == 0 {
		return 0
	}
	cells := float64(len(p.Cells()))
	var over, under float64
	for _, n := range p.nodes {
		off := (p.Share(n.Slot) - p.ideal().Share(n.Slot)) * cells
		over, under = over+max(math.Floor(off), 0), under+max(math.Floor(-off), 0)
	}
	return max(over, under) / cells
}

// splitRows cuts each shard into equal parts that keep its nodes.
func splitRows(t allocate.Table, parts int) allocate.Table {
	if parts == 1 {
		return t
	}
	cells := make([]uint16, 0, len(t.Cells)*parts)
	for shard := range t.Rows() {
		for range parts {
			cells = append(cells, t.Row(shard)...)
		}
	}
	return allocate.Table{Width: t.Width, Cells: cells}
}

// checkCells makes sure that no lookup in cells can miss a node.
func (p *Placement) checkCells(cells []uint16) error {
	if want := p.config.Shards * p.table.Width; len(cells) != want {
		return fmt.Errorf("the shard table has %d cells, not %d", len(cells), want)
	}
	var present [1 << 16]bool
	for _, n := range p.nodes {
		present[n.Slot] = true
	}
	for _, slot := range cells {
		if !present[slot] {
			return fmt.Errorf("the shard table names slot %d, which holds no node", slot)
		}
	}
	return nil
}

// ShardRange gives a shard's positions, both ends included.
func (p *Placement) ShardRange(shard int) (first, last uint64) {
	if shard > 0 {
		first = p.arcEnd(shard-1) + 1
	}
	return first, p.arcEnd(shard)
}
