// Package loadtest drives a load.Model and a real ring on simulated time.
package loadtest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// Key is a key with its fraction of all requests.
type Key struct {
	Position uint64
	Share    float64
}

// Traffic is where requests go. Its shares sum to 1.
type Traffic struct {
	// Heavy are the keys that are routed one by one, heaviest first.
	Heavy []Key
	// light has the others, and byShard their sum for each shard, if the scheme has any.
	light   []Key
	byShard []float64
}

// Zipf hashes so many keys as r does. The kth has a share in proportion to k^-exponent,
// and each seed makes other keys popular. Before them come keys with the extra shares.
func Zipf(r *ring.Ring, keys int, exponent float64, seed uint64, extra ...Key) *Traffic {
	all, sum, left := make([]Key, keys), 0.0, 1.0
	first := rand.New(rand.NewPCG(seed, 0)).IntN(keys)
	for rank := range all {
		all[rank] = Key{r.Placement().Position("key:" + strconv.Itoa((first+rank)%keys)), math.Pow(float64(rank+1), -exponent)}
		sum += all[rank].Share
	}
	for _, k := range extra {
		left -= k.Share
	}
	for rank := range all {
		all[rank].Share *= left / sum
	}
	heavy := min(keys, ring.MaxReportedKeys*r.Len())
	t := &Traffic{Heavy: slices.Concat(extra, all[:heavy]), light: all[heavy:]}
	slices.SortStableFunc(t.Heavy, func(a, b Key) int { return cmp.Compare(b.Share, a.Share) })
	if shards := r.Settings().GetShards(); shards > 0 {
		t.byShard = make([]float64, shards)
		for _, k := range t.light {
			shard, _ := r.Placement().Shard(k.Position)
			t.byShard[shard] += k.Share
		}
		t.light = nil
	}
	return t
}

// served is one node's true load, in shares of all requests.
type served struct {
	total float64
	// shards are in order; keys are the heaviest.
	shards []shardShare
	keys   []Key
}

type shardShare struct {
	shard uint32
	share float64
}

// route gives each slot's true load.
func (s *Sim) route() []served {
	r, t := s.Ring, s.traffic
	nodes := make([]served, r.Slots())
	var room scheme.Row
	send := func(position uint64, share float64, readers []uint16, serve func(slot uint16, share float64)) {
		replicas, _ := r.Route(position, &room)
		if len(replicas) == 0 {
			return
		}
		readers = slices.DeleteFunc(slices.Clone(readers), func(slot uint16) bool { return slot == replicas[0] })
		piece := share * (1 - s.Unspread) / float64(1+len(readers))
		serve(replicas[0], share-piece*float64(len(readers)))
		for _, slot := range readers {
			serve(slot, piece)
		}
		for _, slot := range replicas[1:] {
			serve(slot, share*s.Replicated)
		}
	}
	type landed struct {
		slot  uint16
		share float64
	}
	heavyByShard := make([][]landed, len(t.byShard))
	for _, k := range t.Heavy {
		shard, sharded := r.Placement().Shard(k.Position)
		send(k.Position, k.Share, r.Readers(k.Position), func(slot uint16, share float64) {
			n := &nodes[slot]
			if last := len(n.keys) - 1; last >= 0 && n.keys[last].Position == k.Position {
				n.keys[last].Share += share
			} else if last+1 < ring.MaxReportedKeys && share > 0 {
				n.keys = append(n.keys, Key{k.Position, share})
			}
			if n.total += share; sharded {
				heavyByShard[shard] = append(heavyByShard[shard], landed{slot, share})
			}
		})
	}
	for _, k := range t.light {
		send(k.Position, k.Share, nil, func(slot uint16, share float64) { nodes[slot].total += share })
	}
	for shard, share := range t.byShard {
		first, _ := r.Placement().ShardRange(shard)
		send(first, share, nil, func(slot uint16, share float64) {
			nodes[slot].total += share
			nodes[slot].add(uint32(shard), share)
		})
		for _, l := range heavyByShard[shard] {
			nodes[l.slot].add(uint32(shard), l.share)
		}
	}
	return nodes
}

func (n *served) add(shard uint32, share float64) {
	if last := len(n.shards) - 1; last >= 0 && n.shards[last].shard == shard {
		n.shards[last].share += share
	} else if share > 0 {
		n.shards = append(n.shards, shardShare{shard, share})
	}
}
