package server

import (
	"bytes"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const (
	// maxRequestBytes fits the largest legal ApplyRing.
	maxRequestBytes = 80 << 20
	// usualRequestBytes fits a node with the most tokens.
	usualRequestBytes = 1 << 20
	// maxDecodedBytes fits the largest legal ApplyRing once decoded.
	maxDecodedBytes = 128 << 20
	// A method's requests of more than smallBytes share its budgetBytes until they are answered.
	smallBytes, budgetBytes = 64 << 10, 256 << 20
	// receiveTimeout keeps a slow sender from holding the budget.
	receiveTimeout = time.Minute
	// About this much memory is taken by a decoded message, and by any other item of a list.
	messageBytes, itemBytes = 192, 8
)

// largeRequests lists the methods that need more than usualRequestBytes.
var largeRequests = []struct {
	method, pathEnd string
	bytes           int
}{
	{"ApplyRing", "/apply", maxRequestBytes},
	{"Restore", "/v1/restore", maxRequestBytes}, // over HTTP; gRPC streams it
	{"LookupBatch", "/lookup-batch", 6 << 20},
	{"RemoveNode", "/nodes/remove", 6 << 20},
	{"ReportLoad", "/members/report-load", 6 << 20},
	{"ConfirmMoves", "/moves/confirm", 16 << 20}, // a step for every shard
	{"ClaimShards", "/moves/claim", 6 << 20},
}

// sizeLimit bounds the requests of one method, each and together.
type sizeLimit struct {
	method string
	bytes  int
	budget *semaphore.Weighted
}

func newSizeLimit(method string, bytes int) *sizeLimit {
	return &sizeLimit{method, bytes, semaphore.NewWeighted(budgetBytes)}
}

// claim is one request's part of the budget.
type claim struct {
	*sizeLimit
	held int
}

// admit judges a request by its size as sent.
func (c *claim) admit(size int) error {
	if size > c.bytes {
		return ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "the request is over the limit of %d MiB for %s; send less in one call", c.bytes>>20, c.method)
	}
	return c.grow(size)
}

// admitDecoded judges a request by the memory that decoding it would take.
func (c *claim) admitDecoded(size int) error {
	if limit := min(8*c.bytes, maxDecodedBytes); size > limit {
		return ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "the request has so many items that it would take %d MiB decoded, over the limit of %d MiB for %s; send fewer in one call",
			size>>20, limit>>20, c.method)
	}
	return c.grow(size)
}

func (c *claim) grow(size int) error {
	if size <= max(smallBytes, c.held) {
		return nil
	}
	if !c.budget.TryAcquire(int64(size - c.held)) {
		return ring.Errorf(pb.Reason_REASON_OVERLOADED, "the coordinator is at its limit of %d MiB of requests under way for %s; try again shortly", budgetBytes>>20, c.method)
	}
	c.held = size
	return nil
}

func (c *claim) release() {
	if c.held > 0 {
		c.budget.Release(int64(c.held))
	}
}

var errSlowSender = ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "the request did not arrive within the limit of %v; send less, or over a faster link", receiveTimeout)

// wireOverhead estimates what decoding adds to the size of a message: two bytes can
// stand for a whole node. It stops at damage, which the decoder then reports.
// No request's type contains itself, so the recursion is shallow.
func wireOverhead(wire []byte, message protoreflect.MessageDescriptor) (overhead int) {
	for len(wire) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(wire)
		if tagSize < 0 {
			break
		}
		valueSize := protowire.ConsumeFieldValue(number, kind, wire[tagSize:])
		if valueSize < 0 {
			break
		}
		overhead += 2 * itemBytes
		if field := message.Fields().ByNumber(number); field != nil && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(wire[tagSize:])
			switch field.Kind() {
			case protoreflect.MessageKind:
				overhead += messageBytes + wireOverhead(value, field.Message())
			case protoreflect.Uint32Kind, protoreflect.Uint64Kind:
				overhead += itemBytes * countVarints(value)
			default:
			}
		}
		wire = wire[tagSize+valueSize:]
	}
	return overhead
}

func countVarints(packed []byte) (count int) {
	for _, b := range packed {
		if b < 0x80 {
			count++
		}
	}
	return count
}

// jsonOverhead is wireOverhead for JSON.
func jsonOverhead(text []byte) (overhead int) {
	// Only UTF-16 has zero bytes, and there a byte may look like a quote without being one.
	quotesAreSure, quoted := bytes.IndexByte(text, 0) < 0, false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			quoted = quotesAreSure && !quoted
		case quoted && b == '\\':
			i++
		case !quoted && b == '{':
			overhead += messageBytes
		case !quoted && b == ',':
			overhead += itemBytes
		}
	}
	return overhead
}
