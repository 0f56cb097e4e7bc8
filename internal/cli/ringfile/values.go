package ringfile

import (
	"fmt"

	"go.yaml.in/yaml/v4"
	"google.golang.org/protobuf/types/known/durationpb"
)

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	default:
		return fmt.Sprintf("%.64q", n.Value)
	}
}

// text is a scalar as it is written, whatever type YAML would give it.
func text(f field) (string, error) {
	if f.value.Kind != yaml.ScalarNode {
		return "", errorAt(f.value, "%s must be text, not %s; put it in quotes", f.name(), describe(f.value))
	}
	return f.value.Value, nil
}

func list(f field) ([]*yaml.Node, error) {
	if f.value.Kind != yaml.SequenceNode {
		return nil, errorAt(f.value, "%s must be a list, not %s", f.name(), describe(f.value))
	}
	return f.value.Content, nil
}

func count(f field) (uint32, error)    { return parsed(f, ParseCount) }
func decimal(f field) (float64, error) { return parsed(f, ParseDecimal) }

func countUpTo(limit uint32) func(field) (uint32, error) {
	return func(f field) (uint32, error) { return parsed(f, CountUpTo(limit)) }
}

func boolean(f field) (bool, error) { return parsed(f, ParseBool) }

func grace(f field) (*durationpb.Duration, error) { return parsed(f, ParseGrace) }

func interval(f field) (*durationpb.Duration, error) { return parsed(f, ParseInterval) }

// parsed takes quoted digits too, for that is how JSON carries 64 bits.
func parsed[T any](f field, parse func(string) (T, error)) (T, error) {
	value, err := parse(f.value.Value)
	if err != nil {
		return value, errorAt(f.value, "%s cannot be %s; %w", f.name(), describe(f.value), err)
	}
	return value, nil
}
