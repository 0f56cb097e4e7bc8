package server

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const (
	maxHTTPConnections = 10_000
	maxHeaderBytes     = 512 << 10 // fits the longest key, percent-encoded
	// jsonFactor is how much longer than protobuf a request may be as JSON.
	jsonFactor = 4
	// replyTimeout frees what a caller that has stopped reading holds.
	replyTimeout = 5 * time.Minute
)

// httpLimits bounds connections, and the size and duration of requests.
type httpLimits struct {
	next           http.Handler
	maxConnections int64
	connections    atomic.Int64
	usual          *sizeLimit
	byPathEnd      map[string]*sizeLimit
}

func newHTTPLimits(next http.Handler) *httpLimits {
	h := &httpLimits{
		next: next, maxConnections: maxHTTPConnections,
		usual: newSizeLimit("this call", jsonFactor*usualRequestBytes), byPathEnd: map[string]*sizeLimit{},
	}
	for _, large := range largeRequests {
		h.byPathEnd[large.pathEnd] = newSizeLimit(large.method, min(jsonFactor*large.bytes, maxRequestBytes))
	}
	return h
}

// limitHTTP puts the limits before a server's handler.
func limitHTTP(server *http.Server) *httpLimits {
	h := newHTTPLimits(server.Handler)
	server.Handler, server.ConnState, server.MaxHeaderBytes = h, h.count, maxHeaderBytes
	// This ends with the body, so it cuts no watch short.
	server.ReadTimeout = receiveTimeout
	return h
}

func (h *httpLimits) count(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		h.connections.Add(1)
	case http.StateClosed, http.StateHijacked:
		h.connections.Add(-1)
	default:
	}
}

func (h *httpLimits) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/watch") {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(replyTimeout)) // the caller has gone
	}
	// A probe that failed would have a busy coordinator restarted.
	if h.connections.Load() > h.maxConnections && r.URL.Path != "/healthz" && r.URL.Path != "/readyz" {
		refuseHTTP(w, ring.Errorf(pb.Reason_REASON_OVERLOADED, "the coordinator is at its limit of %d HTTP connections; try again shortly", h.maxConnections))
		return
	}
	if r.ContentLength != 0 {
		c := claim{sizeLimit: h.limitOf(r.URL.Path)}
		defer c.release()
		body, err := c.readBody(r)
		if err != nil {
			refuseHTTP(w, err)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	h.next.ServeHTTP(w, r)
}

func (h *httpLimits) limitOf(path string) *sizeLimit {
	for end, limit := range h.byPathEnd {
		if strings.HasSuffix(path, end) {
			return limit
		}
	}
	return h.usual
}

func (c *claim) readBody(r *http.Request) ([]byte, error) {
	// Short of that, room is claimed only as bytes arrive: announcing them costs nothing.
	if r.ContentLength > int64(c.bytes) {
		return nil, c.admit(c.bytes + 1)
	}
	body, err := c.readAll(r.Body)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, errSlowSender
	}
	if err != nil {
		return nil, unreadable(err)
	}
	return body, c.admitDecoded(len(body) + jsonOverhead(body))
}

// refuseHTTP answers as the gateway would, and ends the connection with what is unread on it.
func refuseHTTP(w http.ResponseWriter, err error) {
	refusal := status.Convert(err)
	body, _ := protojson.Marshal(refusal.Proto()) // its text is the coordinator's own
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Connection", "close")
	w.WriteHeader(runtime.HTTPStatusFromCode(refusal.Code()))
	_, _ = w.Write(body) // the caller has gone
}
