package scheme

import "github.com/cespare/xxhash/v2"

// goRedis is the rendezvous hashing of go-redis's Ring.
var goRedis = definition{
	defaults: Config{Hash: hashes[hashXXH64].name, HashTag: "{}", Replicas: 1},
	hashes:   []hash{hashXXH64},
	replicas: oneReplica,
	weights:  noWeights,
	nameOf:   verbatim,
	layout:   byGoRedis,
}

// xorshift distributes over XOR, so go-redis's xorshift(key ^ name) is done once
// for each name and once for each key, not for each pair.
func xorshift(x uint64) uint64 {
	x ^= x >> 12
	x ^= x << 25
	return x ^ x>>27
}

func goRedisSeeds(nodes []namedNode) []uint64 {
	seeds := make([]uint64, len(nodes))
	for i, n := range nodes {
		seeds[i] = xorshift(xxhash.Sum64String(n.name))
	}
	return seeds
}

func goRedisScore(key, seed uint64) uint64 { return (key ^ seed) * 2685821657736338717 }

// goRedisWinner is the index of the first seed with the highest score.
func goRedisWinner(seeds []uint64, position uint64) int {
	key := xorshift(position)
	var winner int
	var highest uint64
	for i, seed := range seeds {
		if score := goRedisScore(key, seed); score > highest {
			winner, highest = i, score
		}
	}
	return winner
}

// goRedisRank fills best with the highest scores. slots are those of the seeds.
func goRedisRank(seeds []uint64, slots []uint16, position uint64, best podium) {
	best.reset()
	key := xorshift(position)
	for i, seed := range seeds {
		if score := goRedisScore(key, seed); score >= best[len(best)-1].score {
			best.admit(runner{score: score, slot: slots[i]})
		}
	}
}
