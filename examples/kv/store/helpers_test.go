package store

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

const (
	ringName = "kv"
	shards   = 8
	tick     = 10 * time.Millisecond
)

// cluster runs its nodes in this process, and repairs nothing unless a test asks.
type cluster struct {
	t           *testing.T
	coordinator *client.Client
	nodes       map[string]*testNode
}

type testNode struct {
	*Node
	// cutOff breaks the connection of every call to the node. Its lease goes on.
	cutOff atomic.Bool
}

// newCluster has the nodes a, b and c, so each of them holds every key.
func newCluster(t *testing.T) (cl cluster, a, b, c *testNode) {
	t.Parallel()
	coordinator := coordinatortest.Client(t, coordinatortest.Embedded(t).Addr)
	settings := &pb.Settings{Shards: new(uint32(shards)), Replicas: new(uint32(Replicas)), Handoff: new(true)}
	_, err := coordinator.API().CreateRing(t.Context(), &pb.CreateRingRequest{Ring: ringName, Settings: settings})
	require.NoError(t, err)
	cl = cluster{t, coordinator, map[string]*testNode{}}
	a, b, c = cl.join("a"), cl.join("b"), cl.join("c")
	cl.settle()
	return cl, a, b, c
}

// join starts a node on a new disk.
func (cl cluster) join(id string) *testNode { return cl.joinLogging(id, slog.DiscardHandler) }

func (cl cluster) joinLogging(id string, log slog.Handler) *testNode {
	n := &testNode{}
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n.cutOff.Load() {
			panic(http.ErrAbortHandler)
		}
		n.ServeHTTP(w, r)
	}))
	config := Config{Ring: ringName, ID: id, Address: web.Listener.Addr().String(), Path: filepath.Join(cl.t.TempDir(), "db"), Log: slog.New(log)}
	var err error
	n.Node, err = Join(cl.t.Context(), cl.coordinator, config)
	require.NoError(cl.t, err)
	web.Start()
	cl.t.Cleanup(func() {
		assert.NoError(cl.t, n.Close(context.WithoutCancel(cl.t.Context())))
		web.Close()
	})
	cl.nodes[id] = n
	return n
}

// settle waits until nothing moves, and every node's view and guard know it.
func (cl cluster) settle() {
	require.EventuallyWithT(cl.t, func(t *assert.CollectT) {
		response, err := cl.coordinator.API().GetRing(cl.t.Context(), &pb.GetRingRequest{Ring: ringName})
		require.NoError(t, err)
		ring := response.GetRing()
		require.Zero(t, ring.GetProgress().GetMovesLeft()+ring.GetProgress().GetStepsPending())
		for _, n := range cl.nodes {
			require.Equal(t, ring.GetVersion(), n.ring.Version())
			for _, r := range n.records("probe", 100) {
				if n.serves(n.id, r) {
					a, err := n.read(cl.t.Context(), r)
					require.NoError(t, err)
					require.Equal(t, ring.GetVersion(), a.RingVersion)
				}
			}
		}
	}, patience, tick)
}

func (n *testNode) record(key string, version uint64, value string) record {
	return record{n.ring.Snapshot().Position(key), key, version, []byte(value)}
}

func (n *testNode) records(prefix string, count int) (records []record) {
	for i := range count {
		records = append(records, n.record(fmt.Sprint(prefix, i), 1, prefix))
	}
	return records
}

func (n *testNode) peer() *client.Node {
	for _, node := range n.ring.Snapshot().Nodes() {
		if node.ID == n.id {
			return node
		}
	}
	return nil
}

func contents(t require.TestingT, of table) []record {
	records, err := of.scan(everything)
	require.NoError(t, err)
	return records
}

// onLog is a log handler that calls a function with each message.
type onLog struct {
	slog.Handler
	hear func(message string)
}

func (onLog) Enabled(context.Context, slog.Level) bool { return true }

func (l onLog) Handle(_ context.Context, r slog.Record) error {
	l.hear(r.Message)
	return nil
}
