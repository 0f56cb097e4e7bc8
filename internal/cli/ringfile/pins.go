package ringfile

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

type exportedPin struct {
	Shard *uint32 `json:"shard,omitempty" yaml:"shard,omitempty"`
	Key   pinKey  `json:"key,omitempty" yaml:"key,omitempty"`
	// Position is text, as many readers of JSON round a number of 64 bits.
	Position string   `json:"position,omitempty" yaml:"position,omitempty"`
	Nodes    []string `json:"nodes" yaml:"nodes,flow"`
}

// pinKey is the only text of a ring that may be unprintable.
type pinKey string

// MarshalYAML quotes such a key, so that its characters can be written as escapes.
func (k pinKey) MarshalYAML() (any, error) {
	if strings.ContainsFunc(string(k), func(r rune) bool { return !strconv.IsPrint(r) }) {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(k)}, nil
	}
	return string(k), nil
}

// exportPins never gives nil: a file must also undo the pins that were made after it.
func exportPins(pins []*pb.Pin) []exportedPin {
	all := make([]exportedPin, len(pins))
	for i, pin := range pins {
		all[i] = exportedPin{Key: pinKey(pin.GetKey()), Nodes: pin.GetNodeIds()}
		if target, ofShard := pin.GetTarget().(*pb.Pin_Shard); ofShard {
			all[i].Shard = &target.Shard
		} else if pin.GetKey() == "" {
			all[i].Position = strconv.FormatUint(pin.GetPosition(), 10)
		}
	}
	return all
}

func (r *reader) pins(f field) (*pb.Pins, error) {
	items, err := list(f)
	if err != nil {
		return nil, err
	}
	pins, size := &pb.Pins{}, 0
	lines := map[string]int{}
	for _, item := range items {
		pin, name, err := r.pin(item)
		if err != nil {
			return nil, err
		}
		if first, seen := lines[name]; seen {
			return nil, errorAt(item, "duplicate pin of %.80s, first on line %d; list each once", name, first)
		}
		if size += proto.Size(pin); size > ring.MaxPinBytes {
			return nil, errorAt(item, "the pins are over the limit of %d KiB a ring", ring.MaxPinBytes>>10)
		}
		lines[name], pins.Pins = item.Line, append(pins.Pins, pin)
	}
	return pins, nil
}

// pin also gives a name that tells its target from others.
func (r *reader) pin(item *yaml.Node) (pin *pb.Pin, name string, err error) {
	pin = &pb.Pin{}
	var shard *uint32
	var position *uint64
	err = r.expanded.read(item, "a pin", schema{
		"key":      into(&pin.Key, text),
		"shard":    intoOptional(&shard, func(f field) (uint32, error) { return parsed(f, ParseShard) }),
		"position": intoOptional(&position, func(f field) (uint64, error) { return parsed(f, ParsePosition) }),
		"nodes":    into(&pin.NodeIds, pinNodes),
	})
	switch hasKey, hasShard, hasPosition := pin.GetKey() != "", shard != nil, position != nil; {
	case err != nil:
	case len(pin.GetNodeIds()) == 0:
		err = errorAt(item, "a pin needs nodes, such as nodes: [a, b]")
	case hasKey && !hasShard && !hasPosition:
		name, err = "key "+strconv.Quote(pin.GetKey()), locate(item, ring.CheckKey(len(pin.GetKey())))
	case hasShard && !hasKey && !hasPosition:
		name, pin.Target = "shard "+strconv.Itoa(int(*shard)), &pb.Pin_Shard{Shard: *shard}
	case hasPosition && !hasKey && !hasShard:
		name, pin.Target = "position "+strconv.FormatUint(*position, 10), &pb.Pin_Position{Position: *position}
	default:
		err = errorAt(item, "a pin needs exactly one of: key, shard or position")
	}
	return pin, name, err
}

func pinNodes(f field) ([]string, error) {
	items, err := list(f)
	if err != nil {
		return nil, err
	}
	if len(items) > scheme.MaxReplicas {
		return nil, errorAt(f.key, "a pin of %d nodes is over the limit of %d replicas", len(items), scheme.MaxReplicas)
	}
	ids := make([]string, len(items))
	for i, item := range items {
		if ids[i], err = text(field{f.key, resolve(item)}); err != nil {
			return nil, err
		}
		if err := ring.CheckNode(&pb.Node{Id: ids[i]}); err != nil {
			return nil, locate(item, err)
		}
	}
	return ids, nil
}
