package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// answerEncoder gives the line that writeJSON would. Nearly all of a line is its nodes, so
// it has writeJSON encode each node once, and only joins the parts itself.
type answerEncoder struct {
	nodes map[*pb.Node][]byte
	ids   map[string][]byte
	line  []byte
	err   error
}

func newAnswerEncoder() *answerEncoder {
	return &answerEncoder{nodes: map[*pb.Node][]byte{}, ids: map[string][]byte{}}
}

// encode reuses its result in the next call.
func (e *answerEncoder) encode(answer *pb.LookupResponse) ([]byte, error) {
	line := e.appendNodes(append(e.line[:0], `{"nodes":`...), answer.GetNodes())
	line = appendUint64(append(line, `,"position":`...), answer.GetPosition())
	if answer.Shard != nil {
		line = strconv.AppendUint(append(line, `,"shard":`...), uint64(answer.GetShard()), 10)
	}
	line = appendUint64(append(line, `,"version":`...), answer.GetVersion())
	line = strconv.AppendBool(append(line, `,"stale":`...), answer.GetStale())
	line = e.appendNodes(append(line, `,"passedOver":`...), answer.GetPassedOver())
	line = appendList(append(line, `,"standIns":`...), answer.GetStandIns(), e.appendStandIn)
	line = appendUint64(append(line, `,"token":`...), answer.GetToken())
	line = strconv.AppendBool(append(line, `,"pinned":`...), answer.GetPinned())
	line = e.appendNodes(append(line, `,"readers":`...), answer.GetReaders())
	line = append(line, "}\n"...)
	e.line = line
	return line, e.err
}

func (e *answerEncoder) appendNodes(line []byte, nodes []*pb.Node) []byte {
	return appendList(line, nodes, e.appendNode)
}

func (e *answerEncoder) appendNode(line []byte, node *pb.Node) []byte {
	encoded, known := e.nodes[node]
	if !known {
		encoded = e.part(node)
		e.nodes[node] = encoded
	}
	return append(line, encoded...)
}

func (e *answerEncoder) appendStandIn(line []byte, standIn *pb.StandIn) []byte {
	id := standIn.GetForId()
	if e.ids[id] == nil {
		e.ids[id] = e.part(wrapperspb.String(id))
	}
	line = e.appendNode(append(line, `{"node":`...), standIn.GetNode())
	return append(append(append(line, `,"forId":`...), e.ids[id]...), '}')
}

func (e *answerEncoder) part(m proto.Message) []byte {
	var out bytes.Buffer
	e.err = cmp.Or(e.err, writeJSON(&out, m, json.Compact))
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

func appendList[T any](line []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	line = append(line, '[')
	for i, item := range items {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendItem(line, item)
	}
	return append(line, ']')
}

// appendUint64 quotes the number, as protojson does.
func appendUint64(line []byte, number uint64) []byte {
	return append(strconv.AppendUint(append(line, '"'), number, 10), '"')
}
