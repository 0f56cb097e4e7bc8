package grpcring_test

import (
	"context"
	"errors"
	"log"
	"net"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/stats"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/grpcring"
	"github.com/ringward/ringward/internal/coordinatortest"
)

const (
	ringName = "cache"
	// patience only bounds a test that is going to fail.
	patience = time.Minute
	poll     = 5 * time.Millisecond
)

var plainText = grpc.WithTransportCredentials(insecure.NewCredentials())

func TestMain(m *testing.M) {
	if id := os.Getenv(memberVariable); id != "" {
		if err := runMember(id, os.Args[1]); err != nil {
			log.Fatal(err)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// backend answers with its id, and counts its open connections.
type backend struct {
	testpb.UnimplementedTestServiceServer
	id      string
	address string
	server  *grpc.Server
	open    atomic.Int64
}

func serve(id string, options ...grpc.ServerOption) (*backend, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &backend{id: id, address: listener.Addr().String()}
	b.server = grpc.NewServer(append(options, grpc.StatsHandler(b))...)
	testpb.RegisterTestServiceServer(b.server, b)
	go func() { _ = b.server.Serve(listener) }() // calls show whether it serves
	return b, nil
}

func (b *backend) UnaryCall(context.Context, *testpb.SimpleRequest) (*testpb.SimpleResponse, error) {
	return &testpb.SimpleResponse{ServerId: b.id}, nil
}

func (b *backend) FullDuplexCall(stream testpb.TestService_FullDuplexCallServer) error {
	for {
		if _, err := stream.Recv(); err != nil {
			return err
		}
		if err := stream.Send(&testpb.StreamingOutputCallResponse{Payload: &testpb.Payload{Body: []byte(b.id)}}); err != nil {
			return err
		}
	}
}

func (*backend) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (*backend) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (*backend) HandleRPC(context.Context, stats.RPCStats)                         {}

func (b *backend) HandleConn(_ context.Context, event stats.ConnStats) {
	if _, begins := event.(*stats.ConnBegin); begins {
		b.open.Add(1)
	} else {
		b.open.Add(-1)
	}
}

// cluster is a coordinator, a ring and its backends. A static node's address is a
// name that the cluster's dialer maps to loopback, so a backend can return under it.
type cluster struct {
	t           *testing.T
	ctx         context.Context
	coordinator *coordinatortest.Coordinator
	client      *client.Client
	ring        *client.Ring

	routes sync.Map
	dials  atomic.Int64
}

func newCluster(t *testing.T, settings *pb.Settings, nodes ...*pb.Node) *cluster {
	t.Helper()
	return clusterOn(t, coordinatortest.Embedded(t), settings, nodes...)
}

func clusterOn(t *testing.T, coordinator *coordinatortest.Coordinator, settings *pb.Settings, nodes ...*pb.Node) *cluster {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c := &cluster{t: t, ctx: ctx, coordinator: coordinator}
	c.client = coordinatortest.Client(t, c.coordinator.Addr)
	_, err := c.client.API().ApplyRing(ctx, &pb.ApplyRingRequest{Ring: ringName, Settings: settings, Nodes: nodes})
	require.NoError(t, err)
	c.ring, err = c.client.Watch(ctx, ringName)
	require.NoError(t, err)
	return c
}

func addressOf(id string) string { return id + ".test:443" }

func nodes(ids ...string) []*pb.Node {
	var list []*pb.Node
	for _, id := range ids {
		list = append(list, &pb.Node{Id: id, Address: addressOf(id)})
	}
	return list
}

func (c *cluster) start(id string, options ...grpc.ServerOption) *backend {
	c.t.Helper()
	b, err := serve(id, options...)
	require.NoError(c.t, err)
	c.t.Cleanup(b.server.Stop)
	c.routes.Store(addressOf(id), b.address)
	return b
}

func (c *cluster) startAll() map[string]*backend {
	backends := map[string]*backend{}
	for _, node := range c.ring.Snapshot().Nodes() {
		backends[node.ID] = c.start(node.ID)
	}
	return backends
}

func (c *cluster) kill(b *backend) {
	c.routes.Delete(addressOf(b.id))
	b.server.Stop()
}

func (c *cluster) dialNode(ctx context.Context, address string) (net.Conn, error) {
	c.dials.Add(1)
	target, ok := c.routes.Load(address)
	if !ok {
		return nil, errors.New("nothing listens")
	}
	return new(net.Dialer).DialContext(ctx, "tcp", target.(string))
}

func (c *cluster) connect(options ...grpc.DialOption) caller {
	return c.connectTo(c.client, ringName, options...)
}

// connectTo makes gRPC's backoff outlast the test, so that it is never what reconnects.
func (c *cluster) connectTo(through *client.Client, ring string, options ...grpc.DialOption) caller {
	c.t.Helper()
	return newCaller(c.t, through, ring, append([]grpc.DialOption{
		grpc.WithContextDialer(c.dialNode),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: time.Hour, MaxDelay: time.Hour}}),
	}, options...)...)
}

func (c *cluster) update(request *pb.UpdateNodeRequest) {
	c.t.Helper()
	request.Ring = ringName
	response, err := c.client.API().UpdateNode(c.ctx, request)
	c.await(response.GetResult(), err)
}

// await lets the test's own copy of the ring catch up with a change.
func (c *cluster) await(result *pb.ChangeResult, err error) {
	c.t.Helper()
	require.NoError(c.t, err)
	require.NoError(c.t, c.ring.WaitForVersion(c.ctx, result.GetStamp().GetVersion()))
}

func key(i int) string { return "user:" + strconv.Itoa(i) }

// keyOf finds a key whose first candidates are these nodes.
func (c *cluster) keyOf(ids ...string) string {
	c.t.Helper()
	for i := range 10_000 {
		matched := 0
		for node := range c.ring.Snapshot().Candidates(key(i)) {
			if node.ID != ids[matched] {
				break
			}
			if matched++; matched == len(ids) {
				return key(i)
			}
		}
	}
	require.FailNow(c.t, "no key has these candidates", ids)
	return ""
}

func (c *cluster) expect(via caller, key, id string) {
	c.t.Helper()
	answered, err := via.ask(grpcring.WithKey(c.ctx, key))
	require.NoError(c.t, err)
	require.Equal(c.t, id, answered)
}

// expectSoon is expect for a channel that has yet to hear of a change.
func (c *cluster) expectSoon(via caller, key, id string) {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) {
		answered, err := via.ask(grpcring.WithKey(c.ctx, key))
		require.NoError(t, err)
		assert.Equal(t, id, answered)
	}, patience, poll)
}

func (b *backend) awaitConnections(t *testing.T, want int64) {
	t.Helper()
	require.Eventually(t, func() bool { return b.open.Load() == want }, patience, poll)
}

type caller struct {
	testpb.TestServiceClient
	conn *grpc.ClientConn
}

// newCaller never passes over a node only because the machine is busy.
func newCaller(t *testing.T, through *client.Client, ring string, options ...grpc.DialOption) caller {
	t.Helper()
	conn, err := grpcring.NewClient(through, ring, append([]grpc.DialOption{plainText, grpcring.ConnectTimeout(patience)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() }) // some tests have closed it
	return caller{testpb.NewTestServiceClient(conn), conn}
}

// ask gives the id of the backend that answered.
func (c caller) ask(ctx context.Context, options ...grpc.CallOption) (string, error) {
	reply, err := c.UnaryCall(ctx, &testpb.SimpleRequest{}, options...)
	return reply.GetServerId(), err
}

func askStream(t *testing.T, stream testpb.TestService_FullDuplexCallClient) string {
	t.Helper()
	require.NoError(t, stream.Send(&testpb.StreamingOutputCallRequest{}))
	reply, err := stream.Recv()
	require.NoError(t, err)
	return string(reply.GetPayload().GetBody())
}
