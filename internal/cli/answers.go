package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// pageRows bounds a table's memory. Each page aligns its own columns.
const pageRows = 1000

// extraColumns are chosen before the first answer, so that all lines have the same.
type extraColumns struct{ passedOver, standIns, pinned, readers bool }

// answerWriter prints lookups in one of the output formats.
type answerWriter struct {
	out    *bufio.Writer
	format string
	extra  extraColumns
	// page is the rows of a table that have yet to be aligned.
	page [][]string
	json *answerEncoder
	// withoutNode counts the answers that name no node to call.
	withoutNode int
	// noPrimary, on a ring with handoff, is why the first of them has none.
	noPrimary error
}

func newAnswerWriter(out io.Writer, format string, extra extraColumns) *answerWriter {
	w := &answerWriter{out: bufio.NewWriterSize(out, 64<<10), format: format, extra: extra, json: newAnswerEncoder()}
	if format == formatTable {
		w.page = [][]string{extra.appendTo([]string{"KEY", "POSITION", "SHARD", "NODES", "ADDRESSES"}, "PASSED OVER", "STAND-INS", "PINNED", "READERS")}
	}
	return w
}

func (w *answerWriter) write(key string, answer *pb.LookupResponse) error {
	if len(answer.GetNodes())+len(answer.GetStandIns()) == 0 {
		w.withoutNode++
	}
	switch w.format {
	case formatTSV:
		line := appendIDs(append(w.out.AvailableBuffer(), key...), answer.GetNodes())
		if w.extra.standIns {
			line = appendIDs(appendIDs(line, standInNodes(answer)), answer.GetPassedOver())
		}
		_, err := w.out.Write(append(line, '\n'))
		return err
	case formatJSON:
		line, err := w.json.encode(answer)
		if err == nil {
			_, err = w.out.Write(line)
		}
		return err
	default:
		row := w.extra.appendTo(answerRow(key, answer), passedOverCell(answer), standInsCell(answer),
			yesIf(answer.GetPinned()), shortList(nodeIDs(answer.GetReaders())))
		if w.page = append(w.page, row); len(w.page) < pageRows {
			return nil
		}
		return w.flush()
	}
}

func (w *answerWriter) flush() error {
	fmt.Fprint(w.out, table(w.page))
	w.page = w.page[:0]
	return w.out.Flush()
}

// unrouted is the error of a run in which some keys had no node.
func (w *answerWriter) unrouted() error {
	if w.withoutNode == 0 {
		return nil
	}
	if w.noPrimary != nil {
		// Only the text is kept, as its status would read as a coordinator's outage.
		return fmt.Errorf("there is no primary for %s; for the first: %s", plural(w.withoutNode, "key"), w.noPrimary.Error())
	}
	return fmt.Errorf(`no node is up for %s; "node list" shows which are down or drained`, plural(w.withoutNode, "key"))
}

// appendIDs adds a field to a line of TSV.
func appendIDs(line []byte, nodes []*pb.Node) []byte {
	line = append(line, '\t')
	for i, node := range nodes {
		if i > 0 {
			line = append(line, ',')
		}
		line = append(line, node.GetId()...)
	}
	return line
}

func nodeIDs(nodes []*pb.Node) []string {
	ids := make([]string, len(nodes))
	for i, node := range nodes {
		ids[i] = node.GetId()
	}
	return ids
}

// standInNodes are in the order of the replicas that they stand in for.
func standInNodes(answer *pb.LookupResponse) []*pb.Node {
	var nodes []*pb.Node
	for _, standIn := range answer.GetStandIns() {
		nodes = append(nodes, standIn.GetNode())
	}
	return nodes
}

func (c extraColumns) appendTo(row []string, passedOver, standIns, pinned, readers string) []string {
	if c.passedOver {
		row = append(row, passedOver)
	}
	if c.standIns {
		row = append(row, standIns)
	}
	if c.pinned {
		row = append(row, pinned)
	}
	if c.readers {
		row = append(row, readers)
	}
	return row
}

func passedOverCell(answer *pb.LookupResponse) string {
	var items []string
	for _, node := range answer.GetPassedOver() {
		items = append(items, node.GetId()+" ("+describeState(node)+")")
	}
	return strings.Join(items, ", ")
}

func standInsCell(answer *pb.LookupResponse) string {
	var items []string
	for _, standIn := range answer.GetStandIns() {
		items = append(items, standIn.GetNode().GetId()+" for "+standIn.GetForId())
	}
	return strings.Join(items, ", ")
}

func answerRow(key string, answer *pb.LookupResponse) []string {
	shard := ""
	if answer.Shard != nil {
		shard = strconv.Itoa(int(answer.GetShard()))
	}
	var addresses []string
	for _, node := range answer.GetNodes() {
		addresses = append(addresses, cmp.Or(node.GetAddress(), "-"))
	}
	return []string{cmp.Or(clipKey(key), `""`), strconv.FormatUint(answer.GetPosition(), 10), shard, strings.Join(nodeIDs(answer.GetNodes()), ","), strings.Join(addresses, ",")}
}

// flushingBefore gives a reader that sends finished lines on before it may
// block, so a program can write a key and wait for its answer.
func (w *answerWriter) flushingBefore(in io.Reader) io.Reader {
	return bufio.NewReaderSize(flushingReader{in, w.out}, 64<<10)
}

type flushingReader struct {
	in  io.Reader
	out *bufio.Writer
}

func (r flushingReader) Read(buffer []byte) (int, error) {
	// The writer keeps its error for the next write. Failing the read instead would
	// pass half a line off as a key.
	_ = r.out.Flush()
	return r.in.Read(buffer)
}
