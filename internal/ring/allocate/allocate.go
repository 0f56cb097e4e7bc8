// Package allocate assigns the shards of a ring to its nodes.
//
// [NewIdeal] works out what every node, rack and zone should hold, and
// [Allocate] turns any table into one where:
//
//   - a shard's replicas are distinct nodes;
//   - each zone and rack holds the floor or the ceiling of its quota of every shard;
//   - each node holds the floor or the ceiling of its ideal number of replicas,
//     and of primaries.
//
// It gets there by moving as few replicas as possible, and then as few
// primaries, unless that search would take seconds. The result depends on the arguments alone, on every architecture.
package allocate

import "slices"

// Allocate returns the table that meets ideal and is nearest to previous.
//
// Previous is not modified. It is either empty or has one row per shard, of any
// width and with any content. If it meets ideal already, the result is equal
// to it. The seed decides between equally good results.
func Allocate(ideal *Ideal, previous Table, seed uint64) Table {
	return newLayout(maxEffort, ideal, previous, seed).complete()
}

func newLayout(budget int, ideal *Ideal, previous Table, seed uint64) *layout {
	if previous.Rows() == 0 {
		previous = Table{}
	}
	return &layout{
		ideal:    ideal,
		previous: previous,
		table:    Table{Width: ideal.width, Cells: make([]uint16, ideal.shards*ideal.width)},
		random:   newRandom(seed),
		budget:   budget,
	}
}

func (l *layout) complete() Table {
	broken := l.inherit()
	l.repair(broken)
	changed := balance(newReplicaSeats(l), broken)
	l.restorePrimaries(changed)
	return l.finish(balance(&primarySeats{layout: l}, changed))
}

// layout is a table under construction.
type layout struct {
	ideal *Ideal
	// previous holds slots. It has no columns on a first fill.
	previous Table
	// table holds node indexes until finish turns them into slots.
	table  Table
	random *random
	// budget is the effort that may go into finding the cheapest result, and effort what has.
	budget, effort int
}

// inherit copies the previous table, and returns the shards that need repair.
func (l *layout) inherit() []int32 {
	if l.previous.Width == l.table.Width {
		return newRowChecker(l.ideal).translate(l.table.Cells, l.previous)
	}
	all := make([]int32, l.ideal.shards)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// previousPrimary returns the index of a shard's previous primary, or Vacant.
func (l *layout) previousPrimary(shard int) uint16 {
	if l.previous.Width == 0 {
		return Vacant
	}
	return l.ideal.indexOf(l.previous.Row(shard)[0])
}

// restorePrimaries puts the previous primary first again in any row that lost
// it and then took it back in another column.
func (l *layout) restorePrimaries(changed []int32) {
	for _, shard := range changed {
		row := l.table.Row(int(shard))
		if at := slices.Index(row, l.previousPrimary(int(shard))); at > 0 {
			row[0], row[at] = row[at], row[0]
		}
	}
}

// finish orders the rows that may have changed and returns the table in slots.
func (l *layout) finish(changed []int32) Table {
	slots := make([]uint16, len(l.ideal.nodes))
	for i := range slots {
		slots[i] = l.ideal.nodes[i].slot
	}
	for i, node := range l.table.Cells {
		l.table.Cells[i] = slots[node]
	}
	for _, shard := range changed {
		l.orderBackups(l.table.Row(int(shard))[1:], l.previous.Row(int(shard)))
	}
	return l.table
}

// orderBackups puts the replicas after the primary in random order, so that a
// dead node's keys scatter, but leaves survivors in their columns, so that the
// delta is small. When the width changes that would put every new replica
// last, so then none keeps its column.
func (l *layout) orderBackups(backups, previous []uint16) {
	l.random.shuffle(backups)
	if len(previous) != l.table.Width {
		return
	}
	for column, slot := range previous[1:] {
		if at := slices.Index(backups, slot); at >= 0 {
			backups[column], backups[at] = backups[at], backups[column]
		}
	}
}
