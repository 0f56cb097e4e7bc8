package client

import (
	"context"
	"net"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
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
