package server

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log/slog"
	"net"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/ringward/ringward/internal/access"
)

// Secure has the server use what the authority has of TLS and access control. It goes before Serve.
func (s *Server) Secure(authority *access.Authority) (err error) {
	if !authority.HasTLS() && !authority.Enforces() {
		return nil
	}
	if s.peers.key, err = access.NewPeerKey(); err != nil {
		return err
	}
	s.authority, s.control.PublicKey = authority, s.peers.key.Public
	s.exportSecurity()
	return nil
}

// connection is what a handshake found out about the other end.
type connection struct {
	credentials.CommonAuthInfo

	// raw is nil for a call that came over the bridge.
	raw         net.Conn
	certificate *access.Certificate
	// peerKey is set if the other end claims to be a coordinator.
	peerKey ed25519.PublicKey
}

func (*connection) AuthType() string { return "tls" }

// transport is the gRPC port's credentials. Coordinators always speak TLS to each
// other, with their own keys, even where other callers do not.
type transport struct {
	credentials.TransportCredentials

	allowsClear bool
}

func (s *Server) transportOption() grpc.ServerOption {
	if s.peers.key == nil {
		return grpc.EmptyServerOption{}
	}
	choose := func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if hello.ServerName == access.PeerServerName || !s.authority.HasTLS() {
			return s.peers.key.ServerConfig(), nil
		}
		return s.authority.TLSConfig("h2"), nil
	}
	return grpc.Creds(transport{credentials.NewTLS(&tls.Config{GetConfigForClient: choose}), !s.authority.HasTLS()})
}

func (t transport) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	if t.allowsClear {
		const tlsHandshakeRecord = 22
		first := make([]byte, 1)
		if _, err := io.ReadFull(raw, first); err != nil {
			return nil, nil, err
		}
		if raw = (rewound{raw, io.MultiReader(bytes.NewReader(first), raw)}); first[0] != tlsHandshakeRecord {
			return insecure.NewCredentials().ServerHandshake(raw)
		}
	}
	secured, info, err := t.TransportCredentials.ServerHandshake(raw)
	if err != nil {
		return nil, nil, err
	}
	handshake, _ := info.(credentials.TLSInfo)
	c := &connection{CommonAuthInfo: handshake.CommonAuthInfo, raw: raw, certificate: access.NewCertificate(verifiedChain(&handshake.State))}
	if handshake.State.ServerName == access.PeerServerName {
		c.peerKey = access.ShownKey(handshake.State)
	}
	return secured, c, nil
}

// rewound is a connection whose first bytes can be read again.
type rewound struct {
	net.Conn

	whole io.Reader
}

func (r rewound) Read(p []byte) (int, error) { return r.whole.Read(p) }

func verifiedChain(state *tls.ConnectionState) []*x509.Certificate {
	if state == nil || len(state.VerifiedChains) == 0 {
		return nil
	}
	return state.VerifiedChains[0]
}

// serveHTTP serves with TLS if there is a certificate.
func (s *Server) serveHTTP(web *http.Server, listener net.Listener) error {
	if !s.authority.HasTLS() {
		return web.Serve(listener)
	}
	// Anyone can fail a handshake, as often as they like.
	web.ErrorLog = slog.NewLogLogger(s.log.Handler(), slog.LevelDebug)
	return web.Serve(tls.NewListener(listener, &tls.Config{
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return s.authority.TLSConfig("h2", "http/1.1"), nil },
	}))
}
