package server_test

import (
	"crypto/tls"
	"io"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
)

// watchBothWays opens a stream on each port. The function that it gives waits for their ends.
func (v *visitor) watchBothWays(t *testing.T) func() (codes.Code, string) {
	t.Helper()
	stream, err := v.WatchRing(t.Context(), &pb.WatchRingRequest{})
	require.NoError(t, err)
	_, err = stream.Recv()
	require.NoError(t, err)
	code, body := v.fetch(t.Context(), t, "GET", "/v1/rings/default/watch", "")
	require.Equal(t, http.StatusOK, code)
	return func() (codes.Code, string) {
		for err == nil {
			_, err = stream.Recv()
		}
		text, _ := io.ReadAll(body)
		return status.Code(err), string(text)
	}
}

func TestStreamsEndWithTheirCredential(t *testing.T) {
	t.Parallel()
	kept := principal("kept", access.Reader, "*")
	s := coordinatortest.NewSecurity(t, kept, principal("revoked", access.Reader, "*"), principal("lowered", access.Reader, "*"))
	c := s.Embedded(t)
	add(t, c, "a")
	expiring := visit(t, s, c, "", s.CA.IssueUntil(t, time.Now().Add(4*time.Second), "kept")).watchBothWays(t)
	distrusted := visit(t, s, c, "", s.CA.Issue(t, "kept")).watchBothWays(t)
	byToken, byCertificate := visit(t, s, c, "revoked").watchBothWays(t), visit(t, s, c, "", s.CA.Issue(t, "revoked")).watchBothWays(t)
	lowered := visit(t, s, c, "lowered").watchBothWays(t)
	staying := watch(t, visit(t, s, c, "kept"), &pb.WatchRingRequest{})
	ends := func(stream func() (codes.Code, string), want codes.Code, naming string) {
		t.Helper()
		code, text := stream()
		assert.Equal(t, want, code, naming)
		assert.Contains(t, text, naming)
	}

	s.SetPrincipals(t, kept, principal("lowered", access.Admin, "other"))
	ends(byToken, codes.Unauthenticated, "unknown or revoked")
	ends(byCertificate, codes.Unauthenticated, "no principal has")
	ends(lowered, codes.PermissionDenied, "needs the role reader")
	// These lose their connection, so that the client shows its next certificate.
	ends(expiring, codes.Unavailable, "has expired")
	require.NoError(t, os.Rename(coordinatortest.NewCA(t).CertFile, s.Files.ClientCA))
	ends(distrusted, codes.Unavailable, "no longer trusted")
	staying.until(add(t, c, "b"))
}

func TestBothPortsTakeANewCertificate(t *testing.T) {
	t.Parallel()
	s := coordinatortest.NewSecurity(t)
	c := s.Embedded(t)
	next := s.CA.Issue(t, "127.0.0.1")
	require.NoError(t, os.Rename(next.CertFile, s.Files.Cert))
	require.NoError(t, os.Rename(next.KeyFile, s.Files.Key))
	dialer := tls.Dialer{Config: s.CA.ClientConfig()}
	dialer.Config.NextProtos = []string{"h2"}
	for _, address := range []string{c.Addr, c.HTTPAddr} {
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			conn, err := dialer.DialContext(t.Context(), "tcp", address)
			require.NoError(collect, err)
			assert.True(collect, conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Equal(next.TLS.Leaf))
			assert.NoError(collect, conn.Close())
		}, 10*time.Second, 50*time.Millisecond)
	}
}

func TestOnlyAHandshakeProvesACertificateOrACoordinator(t *testing.T) {
	t.Parallel()
	s := coordinatortest.NewSecurity(t, principal("ops", access.Admin, "*"), principal("reader", access.Reader, "*"))
	c := s.Embedded(t)
	ops := s.CA.Issue(t, "ops")
	claiming := metadata.AppendToOutgoingContext(t.Context(), "ringward-chain-bin", string(ops.TLS.Leaf.Raw)+string(s.CA.TLS.Leaf.Raw),
		"ringward-identity-bin", "ops", "ringward-role", "admin")
	create := func(conn *grpc.ClientConn) error {
		_, err := pb.NewCoordinatorServiceClient(conn).CreateRing(claiming, &pb.CreateRingRequest{Ring: "r"})
		return err
	}
	assert.Equal(t, codes.Unauthenticated, status.Code(create(s.Dial(t, c.Addr, ""))))
	assert.Equal(t, codes.PermissionDenied, status.Code(create(s.Dial(t, c.Addr, "reader"))))
	assert.Equal(t, codes.Unauthenticated, status.Code(create(s.Dial(t, c.Addr, "wrong", ops))), "a token alone counts")
	assert.Equal(t, codes.Unavailable, status.Code(create(s.Dial(t, c.Addr, "", coordinatortest.NewCA(t).Issue(t, "ops")))), "another CA's")

	code, _ := visit(t, s, c, "reader").fetch(t.Context(), t, "POST", "/v1/rings/r/create", "{}",
		"Grpc-Metadata-Ringward-Chain-Bin", "AAAA", "Ringward-Chain-Bin", "AAAA", "Grpc-Metadata-Ringward-Role", "admin")
	assert.Equal(t, http.StatusForbidden, code)

	key, err := access.NewPeerKey()
	require.NoError(t, err)
	asPeer := func(config *tls.Config) error {
		conn, err := grpc.NewClient(c.Addr, grpc.WithTransportCredentials(credentials.NewTLS(config)))
		require.NoError(t, err)
		defer func() { assert.NoError(t, conn.Close()) }()
		return create(conn)
	}
	config := key.ClientConfig(key.Public)
	require.ErrorContains(t, asPeer(config), "does not hold the key")
	config.VerifyConnection = nil
	require.ErrorContains(t, asPeer(config), "not that of a coordinator")
}
