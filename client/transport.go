package client

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/ringward/ringward/internal/pemfile"
)

// plainTransport is plain text that remembers where each connection really leads.
type plainTransport struct {
	credentials.TransportCredentials
}

type plainInfo struct {
	credentials.CommonAuthInfo
	peer net.Addr
}

func (plainInfo) AuthType() string { return "insecure" }

func newPlainTransport() plainTransport { return plainTransport{insecure.NewCredentials()} }

func (plainTransport) ClientHandshake(_ context.Context, _ string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return conn, plainInfo{credentials.CommonAuthInfo{SecurityLevel: credentials.NoSecurity}, conn.RemoteAddr()}, nil
}

func (t plainTransport) Clone() credentials.TransportCredentials { return t }

func isLocal(peer net.Addr) bool {
	tcp, ok := peer.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback() || peer.Network() == "unix"
}

// tlsTransport is TLS with the files as they are at each handshake.
type tlsTransport struct {
	credentials.TransportCredentials
	current func() *tls.Config
}

func newTLSTransport(base *tls.Config, files pemfile.Files, log *slog.Logger) (tlsTransport, error) {
	current, err := reloading(log, func() (*tls.Config, error) { return files.Load(base) }, files.CA, files.Cert, files.Key)
	return tlsTransport{credentials.NewTLS(base), current}, err
}

func (t tlsTransport) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return credentials.NewTLS(t.current()).ClientHandshake(ctx, authority, conn)
}

func (t tlsTransport) Clone() credentials.TransportCredentials { return t }
