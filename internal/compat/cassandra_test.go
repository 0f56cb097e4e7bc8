package compat

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/tooltest"
)

// debianPython is the one that sees Debian's modules.
const debianPython = "/usr/bin/python3"

type cassandraNode struct {
	Address    string  `json:"address"`
	Datacenter string  `json:"datacenter"`
	Rack       string  `json:"rack"`
	Tokens     []int64 `json:"tokens"`
}

// cluster is a Cassandra cluster with one keyspace.
type cluster struct {
	name  string
	nodes []cassandraNode
	// replicas is for SimpleStrategy, and datacenters for NetworkTopologyStrategy.
	replicas    int
	datacenters map[string]int
	keys        []string
}

// The keys are never empty: Cassandra gives that key the lowest token and the driver gives it 0.
func TestCassandra(t *testing.T) {
	t.Parallel()
	random := Random(t)
	var clusters []cluster
	for _, count := range NodeCounts() {
		clusters = append(clusters, simpleCluster(random, count), topologyCluster(random, count))
	}
	answers, rig := askDriver(t, clusters...), NewRig(t)
	for i, c := range clusters {
		t.Run(c.name, func(t *testing.T) { c.agree(t, answers[i], rig.Apply(t, c.settings(), c.ringNodes())) })
	}
}

func TestCassandraImportedFromNodetool(t *testing.T) {
	t.Parallel()
	random := Random(t)
	simple, topology := simpleCluster(random, 12), topologyCluster(random, 30)
	answers, rig := askDriver(t, simple, topology), NewRig(t)
	for i, c := range []cluster{simple, topology} {
		t.Run(c.name, func(t *testing.T) {
			ring := rig.NewName()
			rig.run(t, append([]string{"ring", "import", ring, "--from", "nodetool", "--file", writeFile(t, c.nodetoolRing())}, c.replicationFlags()...)...)
			c.agree(t, answers[i], rig.View(t, ring))
		})
	}
}

func randomCluster(random *rand.Rand, kind string, count, mostTokens int) cluster {
	c := cluster{name: fmt.Sprint(count, " ", kind), keys: BinaryKeys(random)}
	datacenters, racks := 1+random.IntN(3), 1+random.IntN(4)
	for i := range count {
		node := cassandraNode{
			Address:    loopbackHost(1 + i),
			Datacenter: fmt.Sprint("dc", random.IntN(datacenters)),
			Rack:       fmt.Sprint("rack", random.IntN(racks)),
		}
		for range 1 + random.IntN(mostTokens) {
			node.Tokens = append(node.Tokens, int64(random.Uint64()))
		}
		c.nodes = append(c.nodes, node)
	}
	return c
}

func simpleCluster(random *rand.Rand, count int) cluster {
	c := randomCluster(random, "simple", count, 16)
	c.replicas = 1 + random.IntN(5)
	return c
}

// topologyCluster may ask a datacentre for more replicas than it has racks or
// nodes, and may leave one that has nodes without replicas.
func topologyCluster(random *rand.Rand, count int) cluster {
	const mostReplicas = 9
	mostTokens := []int{1, 16}[random.IntN(2)]
	c := randomCluster(random, "topology", count, mostTokens)
	racks := map[string][]string{}
	for _, node := range c.nodes {
		if !slices.Contains(racks[node.Datacenter], node.Rack) {
			racks[node.Datacenter] = append(racks[node.Datacenter], node.Rack)
		}
	}
	c.datacenters = map[string]int{}
	for i, name := range slices.Sorted(maps.Keys(racks)) {
		if i > 0 && random.IntN(5) == 0 {
			continue
		}
		most := mostReplicas / len(racks)
		if mostTokens > 1 {
			// Beyond this the driver errs: it can name a node twice, once for each token that it skipped.
			most = min(most, len(racks[name])+1)
		}
		c.datacenters[name] = 1 + random.IntN(most)
	}
	return c
}

// askDriver gives, for each cluster and key, the token and the replicas.
func askDriver(t *testing.T, clusters ...cluster) [][]string {
	tooltest.Need(t, "the Debian package python3-cassandra", exec.CommandContext(t.Context(), debianPython, "-I", "-c", "import cassandra").Run())
	var input strings.Builder
	for _, c := range clusters {
		strategy, options := "SimpleStrategy", map[string]int{"replication_factor": c.replicas}
		if c.datacenters != nil {
			strategy, options = "NetworkTopologyStrategy", c.datacenters
		}
		keys := Answers(c.keys, func(key string) string { return hex.EncodeToString([]byte(key)) })
		require.NoError(t, json.NewEncoder(&input).Encode(map[string]any{
			"nodes": c.nodes, "strategy": strategy, "options": options, "keys": keys,
		}))
	}
	lines := outputLines(t, input.String(), debianPython, "-I", "testdata/cassandra_replicas.py")
	answers := slices.Collect(slices.Chunk(lines, len(clusters[0].keys)))
	require.Len(t, answers, len(clusters))
	return answers
}

func (c cluster) agree(t *testing.T, driver []string, view *client.View) {
	// The driver lists one datacentre after another, where Cassandra interleaves them.
	inOrder := func(words []string) string {
		if c.datacenters != nil {
			slices.Sort(words[1:])
		}
		return strings.Join(words, " ")
	}
	theirs := Answers(driver, func(line string) string { return inOrder(strings.Fields(line)) })
	Agree(t, c.keys, theirs, func(key string) string {
		replicas, err := view.AppendReplicas(nil, key)
		require.NoError(t, err)
		words := []string{strconv.FormatInt(int64(view.Position(key)), 10)}
		for _, node := range replicas {
			words = append(words, node.ID)
		}
		return inOrder(words)
	})
}

func (c cluster) settings() *pb.Settings {
	settings := &pb.Settings{Scheme: "cassandra"}
	if c.datacenters == nil {
		settings.Replicas = new(uint32(c.replicas))
	}
	for name, replicas := range c.datacenters {
		settings.Datacenters = append(settings.Datacenters, &pb.Datacenter{Name: name, Replicas: uint32(replicas)})
	}
	return settings
}

func (c cluster) replicationFlags() []string {
	if c.datacenters == nil {
		return []string{"--replicas", strconv.Itoa(c.replicas)}
	}
	var flags []string
	for name, replicas := range c.datacenters {
		flags = append(flags, "--datacenter", fmt.Sprint(name, "=", replicas))
	}
	return flags
}

func (c cluster) ringNodes() []*pb.Node {
	nodes := make([]*pb.Node, len(c.nodes))
	for i, node := range c.nodes {
		nodes[i] = &pb.Node{Id: node.Address, Zone: node.Datacenter, Rack: node.Rack}
		for _, token := range node.Tokens {
			nodes[i].Tokens = append(nodes[i].Tokens, uint64(token))
		}
	}
	return nodes
}

// nodetoolRing is the cluster in the layout of "nodetool ring": a table for each
// datacentre, by rising token, under a line that repeats the last token.
func (c cluster) nodetoolRing() string {
	type row struct {
		node  cassandraNode
		token int64
	}
	tables := map[string][]row{}
	for _, node := range c.nodes {
		for _, token := range node.Tokens {
			tables[node.Datacenter] = append(tables[node.Datacenter], row{node, token})
		}
	}
	const format = "%-12s  %-12s%-7s%-8s%-16s%-20s%-44v\n"
	var text strings.Builder
	for _, datacenter := range slices.Sorted(maps.Keys(tables)) {
		rows := tables[datacenter]
		slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.token, b.token) })
		fmt.Fprintf(&text, "\nDatacenter: %s\n==========\n", datacenter)
		fmt.Fprintf(&text, format, "Address", "Rack", "Status", "State", "Load", "Owns", "Token")
		fmt.Fprintf(&text, format, "", "", "", "", "", "", rows[len(rows)-1].token)
		for _, r := range rows {
			fmt.Fprintf(&text, format, r.node.Address, r.node.Rack, "Up", "Normal", "1.21 GiB", "?", r.token)
		}
	}
	return text.String()
}
