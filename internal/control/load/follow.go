package load

import (
	"slices"

	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// follow brings the model to r, unless it has seen a later version, and gives the one it is at.
func (m *Model) follow(r *ring.Ring) *ring.Ring {
	before := m.ring
	if before != nil && before.Stamp().StoreID == r.Stamp().StoreID && before.Stamp().Covers(r.Stamp()) {
		return before
	}
	if before == nil || !m.fits(r) {
		m.reset(r)
		before = nil
	}
	m.ring, m.settings = r, r.Settings()
	m.followNodes(before != nil)
	if before != nil && before.Placement() != r.Placement() {
		m.followTable(before)
	}
	m.followKeys()
	return r
}

// fits tells whether cells and positions mean in r what they did.
func (m *Model) fits(r *ring.Ring) bool {
	was, is := m.settings, r.Settings()
	return m.ring.Stamp().Epoch == r.Stamp().Epoch && m.width == r.Placement().Width() && was.GetShards() == is.GetShards() &&
		was.GetScheme() == is.GetScheme() && was.GetHash() == is.GetHash() && was.GetHashTag() == is.GetHashTag()
}

func (m *Model) reset(r *ring.Ring) {
	*m = Model{
		cells:          make([]cell, len(r.Placement().Cells())),
		width:          r.Placement().Width(),
		keys:           map[uint64]*key{},
		shardValidFrom: make([]uint64, r.Settings().GetShards()),
		handingOff:     r.Progress("").GetMovesLeft() > 0,
	}
}

func (m *Model) followNodes(known bool) {
	r, rerouted := m.ring, false
	m.nodes = append(m.nodes, make([]node, max(0, r.Slots()-len(m.nodes)))...)
	for slot := range m.nodes {
		n, id, up := &m.nodes[slot], "", false
		if slot < r.Slots() {
			id = r.Node(uint16(slot)).GetId()
			up = id != "" && r.Routable(uint16(slot))
		}
		if n.id == id {
			rerouted = rerouted || n.up != up
		} else {
			rerouted = rerouted || n.id != "" && !n.up
			*n = node{id: id, age: unheard}
		}
		n.up = up
	}
	if known && rerouted {
		m.relearn()
	}
}

// relearn is for a change after which load goes where the estimates cannot tell.
func (m *Model) relearn() {
	m.validFrom = m.ring.Stamp().Version
	for i := range m.nodes {
		n := &m.nodes[i]
		n.age, n.drift, n.stray.age = unheard, 0, 0
	}
	for i := range m.cells {
		m.cells[i].age = 0
	}
}

func (m *Model) followTable(before *ring.Ring) {
	if len(m.cells) == 0 {
		if before.Len() != m.ring.Len() {
			m.relearn()
		}
		return
	}
	for i := range scheme.ChangedCells(before.Placement().Cells(), m.ring.Placement().Cells()) {
		m.shardValidFrom[i/m.width] = m.ring.Stamp().Version
		m.handingOff = m.ring.Handoff() != nil
	}
}

// followKeys takes a newly published key's load out of its home, and returns a withdrawn one's.
func (m *Model) followKeys() {
	r := m.ring
	for _, hot := range r.HotKeys() {
		if m.keys[hot.GetPosition()] == nil {
			m.keys[hot.GetPosition()] = &key{position: hot.GetPosition()}
		}
	}
	for position, k := range m.keys {
		owner, err := r.Primary(position)
		if err != nil {
			delete(m.keys, position)
			continue
		}
		readers := slices.DeleteFunc(slices.Clone(r.Readers(position)), func(slot uint16) bool { return slot == owner })
		if home := m.home(position, owner); k.published != r.IsHot(position) {
			home.rate, home.age = home.rate+k.spread.rate, 0
			if k.published, k.spread = !k.published, (estimate{}); k.published {
				k.spread.rate = k.load.rate
				home.rate -= k.spread.rate
			}
		}
		shard, sharded := r.Placement().Shard(position)
		changed := k.owner != owner || !slices.Equal(k.readers, readers) || sharded && m.shardValidFrom[shard] == r.Stamp().Version
		// On a model's first version there is nothing to have changed from.
		if changed && k.load.age > 0 {
			k.validFrom = r.Stamp().Version
			if sharded {
				m.shardValidFrom[shard] = k.validFrom
			} else {
				m.nodes[owner].strayValidFrom = k.validFrom
			}
			for _, slot := range slices.Concat(k.readers, readers) {
				m.nodes[slot].strayValidFrom = k.validFrom
			}
		}
		k.owner, k.readers = owner, readers
	}
}

// cellOf gives the index of a node's cell of a position's shard, or -1.
func (m *Model) cellOf(position uint64, slot uint16) int {
	if shard, sharded := m.ring.Placement().Shard(position); sharded {
		if column := slices.Index(m.ring.Placement().ShardRow(int(shard)), slot); column >= 0 {
			return int(shard)*m.width + column
		}
	}
	return -1
}

// home is the estimate that holds what a node serves of a position.
func (m *Model) home(position uint64, slot uint16) *estimate {
	if i := m.cellOf(position, slot); i >= 0 {
		return &m.cells[i].estimate
	}
	return &m.nodes[slot].stray
}
