package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// Describe lists every reporting node, and limit shards and keys. The loads of nodes and
// keys are those of the latest reports; those of shards are smoothed.
func (m *Model) Describe(r *ring.Ring, limit int, now time.Time) *pb.Load {
	if m.ring == nil {
		// Enough of a model to count the silent nodes, with no table.
		m = &Model{ring: r, settings: r.Settings()}
		m.followNodes(false)
	} else {
		m.follow(r)
	}
	load := &pb.Load{}
	load.ReportingCount, load.SilentCount = m.attendance(now)
	if m.steers() {
		if load.Resting = m.resting(now); load.Resting == "" && !m.enoughTraffic() {
			load.Resting = "there is too little traffic to tell load from noise"
		}
	}
	if load.ReportingCount == 0 {
		return load
	}
	dues := m.describeNodes(load, now)
	m.describeShards(load, dues, limit, now)
	if limit > 0 {
		load.Keys = m.describeKeys(limit, now)
	}
	return load
}

// describeNodes gives each slot's due load.
func (m *Model) describeNodes(load *pb.Load, now time.Time) []float64 {
	for i := range m.nodes {
		if n := &m.nodes[i]; m.recent(n, now) {
			load.Total += n.rate
		}
	}
	dues := m.shares(func(n *node) bool { return n.up && m.recent(n, now) })
	for slot := range m.nodes {
		if n := &m.nodes[slot]; m.recent(n, now) {
			described := &pb.NodeLoad{Id: n.id, Load: n.rate}
			if dues[slot] *= load.Total; dues[slot] > 0 {
				described.Ratio = n.rate / dues[slot]
			}
			load.Nodes, load.Imbalance = append(load.Nodes, described), max(load.Imbalance, described.Ratio)
		}
	}
	slices.SortFunc(load.Nodes, func(a, b *pb.NodeLoad) int { return cmp.Or(cmp.Compare(b.Load, a.Load), cmp.Compare(a.Id, b.Id)) })
	return dues
}

// cellRate also knows of reports that no round has seen yet, where there is nothing better.
func (m *Model) cellRate(i int, slot uint16, now time.Time) float64 {
	switch n := &m.nodes[slot]; {
	case !m.recent(n, now):
		return 0
	case n.age <= 0 && m.heardSince(slot, m.shardValidFrom[i/m.width]):
		return float64(m.cells[i].count) / n.window.seconds
	}
	return float64(m.cells[i].rate)
}

func (m *Model) describeShards(load *pb.Load, dues []float64, limit int, now time.Time) {
	if len(m.cells) == 0 {
		return
	}
	spread := map[uint32]float64{}
	for position, k := range m.keys {
		if shard, _ := m.ring.Placement().Shard(position); k.published {
			spread[shard] += float64(k.spread.rate)
		}
	}
	isolating := m.settings.GetBalanceLoad() && m.enoughTraffic()
	var isolated int
	var worst struct {
		shard int
		ratio float64
	}
	for shard := range m.shardValidFrom {
		sum, most, busiest := spread[uint32(shard)], 0.0, uint16(0)
		for column, slot := range m.ring.Placement().ShardRow(shard) {
			rate := m.cellRate(shard*m.width+column, slot, now)
			if sum += rate; column == 0 || rate > most {
				most, busiest = rate, slot
			}
		}
		alone := isolating && dues[busiest] > 0 && most > dues[busiest]
		if alone {
			if isolated++; most/dues[busiest] > worst.ratio {
				worst.shard, worst.ratio = shard, most/dues[busiest]
			}
		}
		if listed := load.Shards; sum > 0 && limit > 0 && (len(listed) < limit || sum > listed[limit-1].Load) {
			at, _ := slices.BinarySearchFunc(listed, sum, func(s *pb.ShardLoad, sum float64) int { return cmp.Or(cmp.Compare(sum, s.Load), -1) })
			listed = slices.Insert(listed, at, &pb.ShardLoad{Shard: uint32(shard), Load: sum, NodeId: m.nodes[busiest].id, Isolated: alone})
			load.Shards = listed[:min(limit, len(listed))]
		}
	}
	if isolated > 0 {
		load.Warnings = append(load.Warnings, fmt.Sprintf(
			"shard %d alone has %.1f times its node's part of the load, so other shards keep away from that node (isolated shards: %d); spread its reads with hot_keys, split its heaviest key, or use more shards",
			worst.shard, worst.ratio, isolated))
	}
}

func (m *Model) describeKeys(limit int, now time.Time) []*pb.KeyLoad {
	sums := map[uint64]sighting{}
	for i := range m.nodes {
		if n := &m.nodes[i]; m.recent(n, now) {
			for _, s := range n.keys {
				s.rate += sums[s.position].rate
				sums[s.position] = s
			}
		}
	}
	heaviest := slices.SortedFunc(maps.Values(sums), func(a, b sighting) int {
		return cmp.Or(cmp.Compare(b.rate, a.rate), cmp.Compare(a.position, b.position))
	})
	var keys []*pb.KeyLoad
	for _, s := range heaviest[:min(limit, len(heaviest))] {
		described := &pb.KeyLoad{Key: strings.ToValidUTF8(string(s.name), "\uFFFD"), Position: s.position, Load: s.rate}
		if owner, err := m.ring.Primary(s.position); err == nil {
			described.NodeId = m.nodes[owner].id
		}
		for _, slot := range m.ring.Readers(s.position) {
			if id := m.nodes[slot].id; id != described.NodeId {
				described.ReaderIds = append(described.ReaderIds, id)
			}
		}
		keys = append(keys, described)
	}
	return keys
}
