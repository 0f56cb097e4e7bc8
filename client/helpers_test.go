package client_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/logtest"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

// patience is only ever used up by a test that fails.
const patience = time.Minute

func TestMain(m *testing.M) {
	// These tests wait far more than they compute.
	if err := flag.Set("test.parallel", "10"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t testing.TB, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, 5*time.Millisecond)
}

var newClient = coordinatortest.Client

func watch(t testing.TB, c *client.Client, name string, options ...client.WatchOption) *client.Ring {
	t.Helper()
	r, err := c.Watch(bounded(t), name, options...)
	require.NoError(t, err)
	return r
}

// add puts nodes in the default ring, one version each, and gives the last stamp.
func add(t testing.TB, c *client.Client, ids ...string) (stamp *pb.Stamp) {
	t.Helper()
	for _, id := range ids {
		result, err := c.AddNode(bounded(t), "", client.Node{ID: id})
		require.NoError(t, err)
		stamp = result.GetStamp()
	}
	return stamp
}

// apply makes a ring of count nodes in three zones.
func apply(t testing.TB, c *client.Client, name string, settings *pb.Settings, count int) *pb.Stamp {
	t.Helper()
	request := &pb.ApplyRingRequest{Ring: name, Settings: settings}
	for i := range count {
		request.Nodes = append(request.Nodes, &pb.Node{
			Id: fmt.Sprint("node-", i), Address: fmt.Sprintf("10.0.%d.%d:11211", i/256, i%256), Zone: fmt.Sprint("zone-", i%3),
		})
	}
	response, err := c.API().ApplyRing(bounded(t), request)
	require.NoError(t, err)
	return response.GetResult().GetStamp()
}

func ids(nodes []*client.Node) (ids []string) {
	for _, node := range nodes {
		ids = append(ids, node.ID)
	}
	return ids
}

// converges waits until r has exactly these nodes, and knows itself current.
func converges(t testing.TB, r *client.Ring, want ...string) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, want, ids(r.Snapshot().Nodes()))
		status := r.Status()
		assert.False(t, status.Stale)
		assert.NoError(t, status.Err)
	})
}

// reports waits until r is stale because of want.
func reports(t testing.TB, r *client.Ring, want error) (status client.Status) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) {
		status = r.Status()
		assert.True(t, status.Stale)
		assert.ErrorIs(t, status.Err, want)
	})
	return status
}

// deadAddress hangs up on every caller.
func deadAddress(t testing.TB) string { return nettest.NewProxy(t, "").Addr }

// cluster is coordinators on one etcd, each behind a proxy that keeps its address.
type cluster struct {
	t            *testing.T
	etcd         *etcdtest.Etcd
	coordinators []*coordinatortest.Coordinator
	fronts       []*nettest.Proxy
	// uplinks are between each coordinator and etcd.
	uplinks []*nettest.Proxy
}

func newCluster(t *testing.T, size int) *cluster {
	t.Helper()
	c := &cluster{t: t, etcd: etcdtest.Start(t), coordinators: make([]*coordinatortest.Coordinator, size)}
	for i := range size {
		c.fronts, c.uplinks = append(c.fronts, nettest.NewProxy(t, "")), append(c.uplinks, nettest.NewProxy(t, c.etcd.Endpoint))
		c.start(i)
	}
	return c
}

func (c *cluster) start(i int) {
	c.coordinators[i] = coordinatortest.OnEtcd(c.t, c.uplinks[i].Addr)
	c.mend(i)
}

func (c *cluster) stop(i int) {
	c.coordinators[i].Stop()
	c.cut(i)
}

// cut makes a coordinator look to clients as if it had been killed.
func (c *cluster) cut(i int)  { c.fronts[i].Retarget("") }
func (c *cluster) mend(i int) { c.fronts[i].Retarget(c.coordinators[i].Addr) }

// client reaches every coordinator, through the proxies.
func (c *cluster) client() *client.Client {
	var addresses []string
	for _, front := range c.fronts {
		addresses = append(addresses, front.Addr)
	}
	return newClient(c.t, strings.Join(addresses, ","))
}

// direct reaches one coordinator, whatever its proxy does.
func (c *cluster) direct(i int) *client.Client { return newClient(c.t, c.coordinators[i].Addr) }

// serving gives the index of the coordinator that r follows.
func (c *cluster) serving(r *client.Ring) (index int) {
	eventually(c.t, func(t *assert.CollectT) {
		address := r.Status().Coordinator
		index = slices.IndexFunc(c.fronts, func(p *nettest.Proxy) bool { return p.Addr == address })
		assert.GreaterOrEqual(t, index, 0)
	})
	return index
}

// logBuffer collects a client's log.
type logBuffer struct{ logtest.Buffer }

func (b *logBuffer) option() client.Option {
	return client.WithLogger(slog.New(slog.NewTextHandler(b, nil)))
}
