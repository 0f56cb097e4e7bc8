package ringfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// exported is a ring as a file holds it. It leaves out only the settings that the ring cannot
// have, as apply keeps whatever a file does not mention.
type exported struct {
	Name        string            `json:"name" yaml:"name"`
	Scheme      string            `json:"scheme" yaml:"scheme"`
	Replicas    uint32            `json:"replicas,omitempty" yaml:"replicas,omitempty"`
	Datacenters map[string]uint32 `json:"datacenters,omitempty" yaml:"datacenters,omitempty"`
	Shards      uint32            `json:"shards,omitempty" yaml:"shards,omitempty"`
	Vnodes      uint32            `json:"vnodes,omitempty" yaml:"vnodes,omitempty"`
	MinRingSize uint32            `json:"min_ring_size,omitempty" yaml:"min_ring_size,omitempty"`
	MaxRingSize uint32            `json:"max_ring_size,omitempty" yaml:"max_ring_size,omitempty"`
	TableSize   uint32            `json:"table_size,omitempty" yaml:"table_size,omitempty"`
	Hash        string            `json:"hash,omitempty" yaml:"hash,omitempty"`
	// HashTag is written even if empty, for some schemes have one by default.
	HashTag      string         `json:"hash_tag" yaml:"hash_tag"`
	MaxOverload  float64        `json:"max_overload,omitempty" yaml:"max_overload,omitempty"`
	OnDown       string         `json:"on_down" yaml:"on_down"`
	Grace        string         `json:"grace" yaml:"grace"`
	Handoff      bool           `json:"handoff" yaml:"handoff"`
	MaxMoves     uint32         `json:"max_moves,omitempty" yaml:"max_moves,omitempty"`
	OnLoss       string         `json:"on_loss,omitempty" yaml:"on_loss,omitempty"`
	BalanceLoad  bool           `json:"balance_load" yaml:"balance_load"`
	MaxChurn     float64        `json:"max_churn,omitempty" yaml:"max_churn,omitempty"`
	HotKeys      bool           `json:"hot_keys" yaml:"hot_keys"`
	LoadInterval string         `json:"load_interval" yaml:"load_interval"`
	Nodes        []exportedNode `json:"nodes" yaml:"nodes"`
	Pins         []exportedPin  `json:"pins" yaml:"pins"`
	Table        rowList        `json:"table,omitempty" yaml:"table,omitempty"`
	PackedTable  string         `json:"packed_table,omitempty" yaml:"packed_table,omitempty"`
}

type exportedNode struct {
	ID      string  `json:"id" yaml:"id"`
	Address string  `json:"address,omitempty" yaml:"address,omitempty"`
	Weight  float64 `json:"weight" yaml:"weight"`
	Zone    string  `json:"zone,omitempty" yaml:"zone,omitempty"`
	Rack    string  `json:"rack,omitempty" yaml:"rack,omitempty"`
	// HashName and Tokens are set, if only to "", wherever the scheme has them: left
	// out, they would let those of the ring that the file is applied to show through.
	HashName *string `json:"hash_name,omitempty" yaml:"hash_name,omitempty"`
	// Adoptable is also set for a member: a file makes static nodes, and its process must get this one back.
	Adoptable bool `json:"adoptable,omitempty" yaml:"adoptable,omitempty"`
	// Tokens are one text, as a ring may have millions.
	Tokens *string `json:"tokens,omitempty" yaml:"tokens,omitempty"`
}

type rowList []string

func (rows rowList) MarshalYAML() (any, error) { return strings.Join(rows, "\n") + "\n", nil }

// YAML gives a file that places every key as r does.
func YAML(r *ring.Ring) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(export(r)), encoder.Close())
	return out.Bytes(), err
}

// JSON is as YAML.
func JSON(r *ring.Ring) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(export(r))
	return out.Bytes(), err
}

func export(r *ring.Ring) exported {
	s := r.Settings()
	d := exported{
		Name: r.Name(), Scheme: s.GetScheme(), Replicas: s.GetReplicas(), Datacenters: map[string]uint32{},
		Shards: s.GetShards(), Vnodes: s.GetVnodes(), MinRingSize: s.GetMinRingSize(), MaxRingSize: s.GetMaxRingSize(),
		TableSize: s.GetTableSize(), Hash: s.GetHash(), HashTag: s.GetHashTag(), MaxOverload: s.GetMaxOverload(),
		OnDown: s.GetOnDown(), Grace: FormatGrace(s.GetGrace()), Nodes: make([]exportedNode, 0, r.Len()),
		Handoff: s.GetHandoff(), MaxMoves: s.GetMaxMoves(), OnLoss: s.GetOnLoss(),
		BalanceLoad: s.GetBalanceLoad(), MaxChurn: s.GetMaxChurn(), HotKeys: s.GetHotKeys(), Pins: exportPins(r.Pins()),
		LoadInterval: r.LoadInterval().String(),
	}
	for _, datacenter := range s.GetDatacenters() {
		d.Datacenters[datacenter.GetName()] = datacenter.GetReplicas()
	}
	info := scheme.InfoOf(s.GetScheme())
	var ids []string
	indexOf := make([]uint16, r.Slots())
	for slot, n := range r.Nodes() {
		// Applying a file that lists a departing node would bring it back.
		if n.GetDeparture() != pb.Departure_DEPARTURE_UNSPECIFIED {
			continue
		}
		indexOf[slot], ids = uint16(len(ids)), append(ids, n.GetId())
		var tokens *string
		if info.Tokens {
			tokens = new(formatTokens(n.GetTokens(), info.SignedTokens))
		}
		d.Nodes = append(d.Nodes, exportedNode{
			ID: n.GetId(), Address: n.GetAddress(), Weight: n.GetWeight(), Zone: n.GetZone(), Rack: n.GetRack(),
			HashName: hashName(n, info.Name), Tokens: tokens,
			Adoptable: n.GetAdoptable() || n.GetMembership() != nil,
		})
	}
	// With handoff, drained nodes can leave the table too narrow for the nodes listed.
	if slots := r.Allocated().Cells(); len(slots) > 0 && r.Allocated().Width() == min(int(s.GetReplicas()), len(ids)) {
		cells := make([]uint16, len(slots))
		for i, slot := range slots {
			cells[i] = indexOf[slot]
		}
		if d.Table = tableRows(cells, r.Allocated().Width(), ids); d.Table == nil {
			d.PackedTable = packTable(cells, ids)
		}
	}
	return d
}

func hashName(n *pb.Node, schemeName string) *string {
	name := scheme.Config{Scheme: schemeName}.HashedName(n.GetId(), n.GetHashName())
	if name == "" {
		return nil
	}
	// What a scheme derives from an id, as by cutting a port off, may not be valid as a name.
	if ring.CheckNode(&pb.Node{Id: n.GetId(), HashName: name}) != nil {
		return new("")
	}
	return &name
}

func formatTokens(tokens []uint64, signed bool) string {
	texts := make([]string, len(tokens))
	for i, token := range tokens {
		if signed {
			texts[i] = strconv.FormatInt(int64(token), 10)
		} else {
			texts[i] = strconv.FormatUint(token, 10)
		}
	}
	return strings.Join(texts, ",")
}
