// Package ringfile reads and writes a ring's description, in YAML or JSON.
//
// Reading walks YAML's syntax tree instead of decoding into structs, so that an id
// such as 007 keeps its text and every error has a line.
package ringfile

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v4"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// maxBytes holds the largest export: 4 million tokens of 21 bytes, and 20,000 nodes
// whose 1,783 bytes of text all need escaping, which YAML does to four-byte
// characters in ten bytes.
const maxBytes = 192 << 20

var errEmpty = errors.New("the file is empty; give it a ring's name, settings or nodes")

// Read makes the checks that need no coordinator.
func Read(file io.Reader) (*File, error) {
	content, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxBytes {
		return nil, fmt.Errorf("the file is over the limit of %d MiB", maxBytes>>20)
	}
	root, err := parse(content)
	if err != nil {
		return nil, err
	}
	r := reader{expanded: expansions{}, emptied: map[string][]field{}}
	request, err := r.ring(root)
	if err != nil {
		return nil, err
	}
	return &File{Request: request, fields: r.expanded[root], emptied: r.emptied}, nil
}

type reader struct {
	// These two keep aliases from making a small file costly.
	expanded   expansions
	tokenCount int

	emptied map[string][]field
}

func (r *reader) ring(root *yaml.Node) (*pb.ApplyRingRequest, error) {
	if root.Kind == yaml.MappingNode && len(root.Content) == 0 {
		return nil, errEmpty
	}
	settings := &pb.Settings{}
	request := &pb.ApplyRingRequest{Settings: settings}
	// A table is read last, as it depends on the other fields.
	var table, packedTable *field
	later := func(f field) (field, error) { return f, nil }
	err := r.expanded.read(root, "a ring", schema{
		"name":          intoRingName(&request.Ring),
		"scheme":        into(&settings.Scheme, text),
		"replicas":      intoOptional(&settings.Replicas, countUpTo(scheme.MaxReplicas)),
		"shards":        intoOptional(&settings.Shards, countUpTo(scheme.MaxShards)),
		"vnodes":        intoOptional(&settings.Vnodes, countUpTo(scheme.MaxPoints)),
		"hash":          into(&settings.Hash, text),
		"hash_tag":      intoOptional(&settings.HashTag, text),
		"max_overload":  intoOptional(&settings.MaxOverload, decimal),
		"datacenters":   into(&settings.Datacenters, datacenters),
		"min_ring_size": intoOptional(&settings.MinRingSize, count),
		"max_ring_size": intoOptional(&settings.MaxRingSize, count),
		"table_size":    intoOptional(&settings.TableSize, countUpTo(scheme.MaxTableSize)),
		"on_down":       into(&settings.OnDown, text),
		"grace":         into(&settings.Grace, grace),
		"handoff":       intoOptional(&settings.Handoff, boolean),
		"max_moves":     intoOptional(&settings.MaxMoves, count),
		"on_loss":       into(&settings.OnLoss, text),
		"balance_load":  intoOptional(&settings.BalanceLoad, boolean),
		"max_churn":     intoOptional(&settings.MaxChurn, decimal),
		"hot_keys":      intoOptional(&settings.HotKeys, boolean),
		"load_interval": into(&settings.LoadInterval, interval),
		"nodes":         into(&request.Nodes, r.nodes),
		"pins":          into(&request.Pins, r.pins),
		"table":         intoOptional(&table, later),
		"packed_table":  intoOptional(&packedTable, later),
	})
	switch {
	case err != nil:
	case table != nil && packedTable != nil:
		err = errorAt(packedTable.key, "there is a table on line %d too; keep one", table.key.Line)
	case table != nil:
		request.Table, err = readTable(*table, request)
	case packedTable != nil:
		request.Table, err = readPackedTable(*packedTable, request)
	}
	if err != nil {
		return nil, err
	}
	return request, nil
}

// intoRingName refuses a null: a template that lost its name must not change another ring.
func intoRingName(target *string) func(field) error {
	return func(f field) error {
		if err := into(target, text)(f); err != nil {
			return err
		}
		return locate(f.key, ring.CheckName(*target))
	}
}

func (r *reader) nodes(f field) ([]*pb.Node, error) {
	items, err := list(f)
	if err != nil {
		return nil, err
	}
	if len(items) > ring.MaxNodes {
		return nil, errorAt(f.key, "%d nodes are over the limit of %d a ring", len(items), ring.MaxNodes)
	}
	nodes := make([]*pb.Node, len(items))
	lines := make(map[string]int, len(items))
	for i, item := range items {
		if nodes[i], err = r.node(item); err != nil {
			return nil, err
		}
		id := nodes[i].GetId()
		if first, seen := lines[id]; seen {
			return nil, errorAt(item, "duplicate node id %q, first used on line %d; list each node once", id, first)
		}
		lines[id] = item.Line
		for _, given := range r.expanded[resolve(item)] {
			if isEmpty(given) {
				r.emptied[id] = append(r.emptied[id], given)
			}
		}
	}
	return nodes, nil
}

func (r *reader) node(item *yaml.Node) (*pb.Node, error) {
	node := &pb.Node{}
	fields := schema{
		"id":        into(&node.Id, text),
		"address":   into(&node.Address, text),
		"weight":    intoOptional(&node.Weight, decimal),
		"zone":      into(&node.Zone, text),
		"rack":      into(&node.Rack, text),
		"tokens":    into(&node.Tokens, r.tokens),
		"hash_name": into(&node.HashName, text),
		"adoptable": into(&node.Adoptable, boolean),
	}
	if err := r.expanded.read(item, "a node", fields); err != nil {
		return nil, err
	}
	if ring.CheckNode(node) == nil {
		return node, nil
	}
	// Build the node again, checking after each field, to learn whose line to give.
	*node = pb.Node{Id: node.GetId()}
	culprit := item
	for _, f := range r.expanded[resolve(item)] {
		if ring.CheckNode(node) != nil {
			break
		}
		if err := fields.set(f); err != nil {
			return nil, err
		}
		culprit = f.key
	}
	return nil, locate(culprit, ring.CheckNode(node))
}

// tokens takes a list, or one text as --tokens does.
func (r *reader) tokens(f field) ([]uint64, error) {
	tokens, err := readTokens(f)
	if r.tokenCount += len(tokens); r.tokenCount > scheme.MaxPoints {
		return nil, errorAt(f.key, "the tokens are over the limit of %d a ring", scheme.MaxPoints)
	}
	return tokens, err
}

func readTokens(f field) ([]uint64, error) {
	if f.value.Kind == yaml.ScalarNode {
		tokens, err := ParseTokens(f.value.Value)
		return tokens, locate(f.value, err)
	}
	items, err := list(f)
	if err != nil {
		return nil, err
	}
	tokens := make([]uint64, len(items))
	for i, item := range items {
		if tokens[i], err = parsed(field{f.key, resolve(item)}, ParsePosition); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

func datacenters(f field) ([]*pb.Datacenter, error) {
	if f.value.Kind != yaml.MappingNode {
		return nil, errorAt(f.value, "datacenters must map names to replicas, as {dc1: 3} does, and not be %s", describe(f.value))
	}
	var all []*pb.Datacenter
	lines := map[string]int{}
	for pair := range slices.Chunk(f.value.Content, 2) {
		entry := field{resolve(pair[0]), resolve(pair[1])}
		if first, seen := lines[entry.name()]; seen {
			return nil, errorAt(entry.key, "duplicate datacentre %q, first set on line %d; remove one", entry.name(), first)
		}
		lines[entry.name()] = entry.key.Line
		replicas, err := countUpTo(scheme.MaxReplicas)(entry)
		if err != nil {
			return nil, err
		}
		all = append(all, &pb.Datacenter{Name: entry.name(), Replicas: replicas})
	}
	return all, nil
}
