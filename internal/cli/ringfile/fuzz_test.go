package ringfile

import (
	"strings"
	"testing"

	"github.com/ringward/ringward/internal/ring/ringtest"
)

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"name: cache\nshards: 16\nreplicas: 2\ngrace: 1m\nnodes:\n- &a {id: 007, address: 'a:1', weight: 2, zone: z, rack: r}\n- {<<: *a, id: b}\n",
		"shards: 4\nreplicas: 2\nnodes: [{id: a}, {id: b}, {id: c}]\ntable: |\n  0-1 a,b\n  2 c,a\n  3 b,c\n",
		"shards: 8\nhandoff: true\nmax_moves: 2\nnodes: [{id: a}, {id: b}]\npins: [{shard: 1, nodes: [a]}]\n",
		"shards: 8\nbalance_load: true\nhot_keys: true\nload_interval: 20s\nnodes: [{id: a}]\npins: [{key: k, nodes: [a]}, {position: 0x9e, nodes: [b]}]\n",
		"scheme: cassandra\ndatacenters: {dc: 2}\nnodes: [{id: a, zone: dc, tokens: [-5, 7]}, {id: b, zone: dc, tokens: '9,11'}]\n",
		`{"scheme": "vnodes", "vnodes": 4, "hash_tag": "{}", "nodes": [{"id": "a", "hash_name": "x", "weight": 0.5}]}`,
		"scheme: maglev\ntable_size: 13\nnodes: [{id: a}, {id: b}]\n",
		"shards: 2\nreplicas: 1\nnodes: [{id: a}]\npacked_table: AAAA\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := Read(strings.NewReader(text)); err == nil {
			ringtest.ExerciseRequest(t, file.Request)
		}
	})
}
