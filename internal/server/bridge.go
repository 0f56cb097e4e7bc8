package server

import (
	"context"
	"crypto/x509"
	"math"
	"net"
	"net/http"
	"net/netip"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/test/bufconn"

	"github.com/ringward/ringward/internal/access"
)

// These give the HTTP caller's address and verified certificates. They count only on the
// bridge's own connection, to which the gateway copies no such header from a request.
const callerHeader, chainHeader = "ringward-caller", "ringward-chain-bin"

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
	return []grpc.ServerOption{
		grpc.Creds(bridgeTransport{insecure.NewCredentials()}),
		grpc.ChainUnaryInterceptor(auth.UnaryServerInterceptor(restoreCaller)), grpc.ChainStreamInterceptor(auth.StreamServerInterceptor(restoreCaller)),
	}
}

// bridgeTransport marks the bridge's connection as overBridge.
type bridgeTransport struct {
	credentials.TransportCredentials
}

func (bridgeTransport) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return raw, overBridge{}, nil
}

type overBridge struct{}

func (overBridge) AuthType() string { return "bridge" }

func bridgedConnection(header metadata.MD) (*connection, error) {
	chain, err := x509.ParseCertificates([]byte(header[chainHeader][0]))
	return &connection{certificate: access.NewCertificate(chain)}, err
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
	var chain []byte
	for _, certificate := range verifiedChain(r.TLS) {
		chain = append(chain, certificate.Raw...)
	}
	return map[string]string{callerHeader: r.RemoteAddr, chainHeader: string(chain)}, nil
}

func restoreCaller(ctx context.Context) (context.Context, error) {
	address, err := netip.ParseAddrPort(metadata.ValueFromIncomingContext(ctx, callerHeader)[0])
	return peer.NewContext(ctx, &peer.Peer{Addr: net.TCPAddrFromAddrPort(address), AuthInfo: overBridge{}}), err
}
