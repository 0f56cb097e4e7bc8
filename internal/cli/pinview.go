package cli

import (
	"fmt"
	"strings"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// pinnedShard is empty for a pin of a position, and pinnedPosition for one of a shard.
func pinnedShard(pin *pb.Pin) string {
	if target, ok := pin.GetTarget().(*pb.Pin_Shard); ok {
		return fmt.Sprint(target.Shard)
	}
	return ""
}

func pinnedPosition(pin *pb.Pin) string {
	if target, ok := pin.GetTarget().(*pb.Pin_Position); ok {
		return fmt.Sprint(target.Position)
	}
	return ""
}

func pinTable(pins []*pb.Pin, nodes []*pb.Node) string {
	byID := make(map[string]*pb.Node, len(nodes))
	for _, n := range nodes {
		byID[n.GetId()] = n
	}
	rows := [][]string{{"SHARD", "POSITION", "NODES", "IN EFFECT", "KEY"}}
	for _, pin := range pins {
		rows = append(rows, []string{pinnedShard(pin), pinnedPosition(pin), strings.Join(pin.GetNodeIds(), ","), pinEffect(pin, byID), clipKey(pin.GetKey())})
	}
	return table(rows)
}

func pinEffect(pin *pb.Pin, byID map[string]*pb.Node) string {
	var unusable []string
	for _, id := range pin.GetNodeIds() {
		switch n := byID[id]; {
		case n == nil:
			unusable = append(unusable, id+" is not in the ring")
		case n.GetState() != pb.NodeState_NODE_STATE_UP || n.GetDeparture() != pb.Departure_DEPARTURE_UNSPECIFIED:
			unusable = append(unusable, id+" is "+describeState(n))
		}
	}
	switch len(unusable) {
	case 0:
		return "yes"
	case len(pin.GetNodeIds()):
		return "no (" + strings.Join(unusable, "; ") + ")"
	}
	return "partly (" + strings.Join(unusable, "; ") + ")"
}

// firstPins is for the end of "ring show".
func firstPins(r *pb.Ring) string {
	shown, rest := abridge(r.GetPins())
	if len(shown) == 0 {
		return ""
	}
	text := "\nPins:\n" + pinTable(shown, r.GetNodes())
	if len(rest) > 0 {
		text += fmt.Sprintf("and %d more; \"pin --list\" lists all\n", len(rest))
	}
	return text
}
