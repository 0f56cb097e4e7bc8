package member_test

import (
	"context"
	"log/slog"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/logtest"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/member"
)

const (
	patience = 30 * time.Second
	shards   = 240
)

// Only members that are meant to lapse or renew get the short lease, so that a busy
// machine fails no test.
var shortLease, longLease = member.WithLease(2 * time.Second), member.WithLease(time.Hour)

const (
	up       = pb.DownCause_DOWN_CAUSE_UNSPECIFIED
	lapsed   = pb.DownCause_DOWN_CAUSE_LAPSED
	stopped  = pb.DownCause_DOWN_CAUSE_STOPPED
	notReady = pb.DownCause_DOWN_CAUSE_NOT_READY
)

// causes describes a ring by why each node is down.
type causes = map[string]pb.DownCause

// cluster is a coordinator whose default ring has the test's settings.
type cluster struct {
	*coordinatortest.Coordinator
	t      *testing.T
	client *client.Client
}

func newCluster(t *testing.T, settings *pb.Settings) cluster {
	t.Helper()
	coordinator := coordinatortest.Embedded(t)
	_, err := coordinator.API.DeleteRing(t.Context(), &pb.DeleteRingRequest{Ring: "default"})
	require.NoError(t, err)
	return clusterOn(t, coordinator, settings)
}

func clusterOn(t *testing.T, coordinator *coordinatortest.Coordinator, settings *pb.Settings) cluster {
	t.Helper()
	c := cluster{Coordinator: coordinator, t: t}
	c.client = c.connect(c.Addr)
	if settings == nil {
		settings = &pb.Settings{Shards: new(uint32(shards))}
	}
	_, err := c.API.CreateRing(t.Context(), &pb.CreateRingRequest{Ring: "default", Settings: settings})
	require.NoError(t, err)
	return c
}

func (c cluster) connect(servers string, interceptors ...grpc.UnaryClientInterceptor) *client.Client {
	c.t.Helper()
	connected := coordinatortest.Client(c.t, servers, client.WithDialOptions(grpc.WithChainUnaryInterceptor(interceptors...)))
	return connected
}

// behindProxy gives a client that can be cut off.
func (c cluster) behindProxy() (*client.Client, *nettest.Proxy) {
	proxy := nettest.NewProxy(c.t, c.Addr)
	return c.connect(proxy.Addr), proxy
}

func (c cluster) join(id string, options ...member.Option) *member.Member {
	c.t.Helper()
	return c.joinVia(c.client, id, options...)
}

func (c cluster) joinVia(via *client.Client, id string, options ...member.Option) *member.Member {
	c.t.Helper()
	m, err := member.Join(within(c.t, patience), via, "", client.Node{ID: id, Address: id + ":1"}, append([]member.Option{longLease}, options...)...)
	require.NoError(c.t, err)
	// The test's context has ended by then, so this only ends the member's goroutines.
	c.t.Cleanup(func() { _ = m.Stop(c.t.Context()) })
	return m
}

func (c cluster) ring() *pb.Ring {
	response, err := c.API.GetRing(c.t.Context(), &pb.GetRingRequest{})
	if err != nil {
		c.t.Error(err) // not Fatal: conditions are checked on other goroutines
	}
	return response.GetRing()
}

func (c cluster) causes() causes {
	found := causes{}
	for _, node := range c.ring().GetNodes() {
		found[node.GetId()] = node.GetDownCause()
	}
	return found
}

func (c cluster) await(want causes) {
	c.t.Helper()
	// Not eventually: causes may fail the test, so it must run on the test's goroutine.
	for ctx := within(c.t, patience); !maps.Equal(want, c.causes()); time.Sleep(20 * time.Millisecond) {
		require.NoError(c.t, ctx.Err(), "want %v, have %v", want, c.causes())
	}
}

// view is the ring's latest version.
func (c cluster) view() *client.View {
	c.t.Helper()
	r, err := c.client.Watch(within(c.t, patience), "")
	require.NoError(c.t, err)
	require.NoError(c.t, r.Close())
	return r.Snapshot()
}

func (c cluster) requirePlacement(want *client.View) {
	c.t.Helper()
	for move := range (client.Change{Before: want, After: c.view()}).Moves() {
		require.Fail(c.t, "a range moved", "%+v", move)
	}
}

func within(t *testing.T, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, 20*time.Millisecond)
}

func awaitEnd(t *testing.T, m *member.Member, want error) {
	t.Helper()
	select {
	case <-m.Done():
		require.ErrorIs(t, m.Err(), want)
	case <-time.After(patience):
		require.Fail(t, "the member did not end")
	}
}

// logbook is a log that a test can read while it is being written.
type logbook struct{ logtest.Buffer }

func (l *logbook) option() member.Option {
	return member.WithLogger(slog.New(slog.NewTextHandler(l, nil)))
}

func (l *logbook) await(t *testing.T, text string) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) { assert.Contains(t, l.String(), text) })
}

// onCall runs around in place of each call that has a request of this type.
func onCall[Request any](around func(ctx context.Context, request Request, send func() error) error) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		send := func() error { return invoke(ctx, method, request, reply, conn, options...) }
		if typed, ok := request.(Request); ok {
			return around(ctx, typed, send)
		}
		return send()
	}
}
