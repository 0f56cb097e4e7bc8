package server

import (
	"context"
	"math"
	"net"
	"net/http"
	"net/netip"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/test/bufconn"
)

// callerHeader names the HTTP caller. Only the bridge's own server reads it.
const callerHeader = "ringward-caller"

// bridge carries the HTTP gateway's calls, in memory, to a gRPC server of their own with
// the same interceptors. There each call has its HTTP caller as its peer.
type bridge struct {
	listener *bufconn.Listener
	conn     *grpc.ClientConn
}

func newBridge() (*bridge, error) {
	b := &bridge{listener: bufconn.Listen(256 << 10)}
	var err error
	b.conn, err = grpc.NewClient("passthrough:bridge", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return b.listener.DialContext(ctx) }),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)), grpc.WithPerRPCCredentials(httpCaller{}))
	return b, err
}

// serverOptions go before the interceptors.
func (*bridge) serverOptions() []grpc.ServerOption {
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(auth.UnaryServerInterceptor(restoreCaller)), grpc.ChainStreamInterceptor(auth.StreamServerInterceptor(restoreCaller))}
}

type httpRequestKey struct{}

// notingCaller lets the calls that next makes tell who asked for them.
func notingCaller(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), httpRequestKey{}, r)))
	})
}

// httpCaller implements credentials.PerRPCCredentials.
type httpCaller struct{}

func (httpCaller) RequireTransportSecurity() bool { return false }

func (httpCaller) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	r, _ := ctx.Value(httpRequestKey{}).(*http.Request)
	return map[string]string{callerHeader: r.RemoteAddr}, nil
}

func restoreCaller(ctx context.Context) (context.Context, error) {
	address, err := netip.ParseAddrPort(metadata.ValueFromIncomingContext(ctx, callerHeader)[0])
	return peer.NewContext(ctx, &peer.Peer{Addr: net.TCPAddrFromAddrPort(address)}), err
}
