package client_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
)

func listRings(t testing.TB, c *client.Client) error {
	_, err := c.API().ListRings(bounded(t), &pb.ListRingsRequest{})
	return err
}

func write(t testing.TB, path, content string) string {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func copyFile(t testing.TB, to, from string) string {
	t.Helper()
	content, err := os.ReadFile(from)
	require.NoError(t, err)
	return write(t, to, string(content))
}

func TestAWatchOutlastsItsToken(t *testing.T) {
	t.Parallel()
	first, second := access.NewToken(), access.NewToken()
	security := coordinatortest.NewSecurity(t, coordinatortest.Holder("app", first, access.Reader, "default"))
	addr, log := security.Embedded(t).Addr, new(logBuffer)
	admin := newClient(t, addr, client.WithTLS(security.CA.ClientConfig()), client.WithToken(security.AdminToken))
	add(t, admin, "a")
	file := write(t, filepath.Join(t.TempDir(), "token"), "\ufeff "+first+"\r\n")
	c := newClient(t, addr, client.WithCAFile(security.CA.CertFile), client.WithTokenFile(file), log.option())
	r := watch(t, c, "")

	write(t, file, "") // as in the middle of a rewrite
	_, err := c.AddNode(bounded(t), "", client.Node{ID: "x"})
	require.ErrorIs(t, err, client.ErrForbidden)
	_, err = c.Watch(bounded(t), "other")
	require.ErrorIs(t, err, client.ErrForbidden)

	security.SetPrincipals(t, coordinatortest.Holder("app", second, access.Reader, "default"))
	status := reports(t, r, client.ErrUnauthenticated)
	add(t, admin, "b")
	assert.Equal(t, []string{"a"}, ids(r.Snapshot().Nodes()))
	err = listRings(t, c)
	require.ErrorIs(t, err, client.ErrUnauthenticated)
	require.NotErrorIs(t, err, client.ErrUnavailable)

	write(t, file, second)
	converges(t, r, "a", "b")
	assert.Contains(t, log.String(), "keeping the last good credentials")
	assert.NotContains(t, log.String()+status.Err.Error()+err.Error(), "ringward_")
}

func TestANewConnectionReadsThePEMFilesAgain(t *testing.T) {
	t.Parallel()
	security := coordinatortest.NewSecurity(t, access.Principal{Name: "app", Certificates: []string{"app.test"}, Roles: map[string]access.Role{"*": access.Reader}})
	proxy, dir := nettest.NewProxy(t, security.Embedded(t).Addr), t.TempDir()
	ca, cert, key := filepath.Join(dir, "ca"), filepath.Join(dir, "cert"), filepath.Join(dir, "key")
	stranger, known := security.CA.Issue(t, "stranger.test"), security.CA.Issue(t, "app.test")
	c := newClient(t, proxy.Addr, client.WithCAFile(copyFile(t, ca, coordinatortest.NewCA(t).CertFile)),
		client.WithCertificateFiles(copyFile(t, cert, stranger.CertFile), copyFile(t, key, stranger.KeyFile)))
	require.ErrorIs(t, listRings(t, c), client.ErrTLS)

	copyFile(t, ca, security.CA.CertFile)
	eventually(t, func(c2 *assert.CollectT) { assert.ErrorIs(c2, listRings(t, c), client.ErrUnauthenticated) })

	copyFile(t, cert, known.CertFile)
	copyFile(t, key, known.KeyFile)
	proxy.Reset()
	eventually(t, func(c2 *assert.CollectT) { assert.NoError(c2, listRings(t, c)) })

	copyFile(t, key, stranger.KeyFile) // half of a rotation
	proxy.Reset()
	assert.NoError(t, listRings(t, c))
}

func TestAMismatchOfTLSSaysWhatToDo(t *testing.T) {
	t.Parallel()
	security := coordinatortest.NewSecurity(t)
	secured, plain := security.Embedded(t).Addr, coordinatortest.Embedded(t).Addr
	trust, misnamed := client.WithCAFile(security.CA.CertFile), security.CA.ClientConfig()
	misnamed.ServerName = "other.test"
	expired := security.CA.IssueUntil(t, time.Now().Add(-time.Second), "app.test")
	for says, c := range map[string]*client.Client{
		"turn it on here":    newClient(t, secured, client.WithToken(security.AdminToken)),
		"show a current one": newClient(t, secured, trust, client.WithCertificateFiles(expired.CertFile, expired.KeyFile)),
		"turn TLS off":       newClient(t, plain, trust),
		"give the CA file":   newClient(t, secured, client.WithTLS(nil)),
		"name that it list":  newClient(t, secured, client.WithTLS(misnamed)),
	} {
		// A slow machine may take the first contact for an outage.
		eventually(t, func(c2 *assert.CollectT) { assert.ErrorIs(c2, listRings(t, c), client.ErrTLS, says) })
		_, err := c.Watch(bounded(t), "")
		require.ErrorIs(t, err, client.ErrTLS, says)
		require.NotErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorContains(t, err, says)
	}
	// One coordinator that is set up wrongly is passed over.
	for range 6 {
		c := newClient(t, plain+","+secured, trust, client.WithToken(security.AdminToken))
		watch(t, c, "")
		assert.NoError(t, listRings(t, c))
	}
}

// disguised is a connection on loopback that reports another peer.
type disguised struct{ net.Conn }

func (disguised) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 7400} }

func TestATokenGoesInClearOnlyToLoopback(t *testing.T) {
	t.Parallel()
	const token = "ringward_secret"
	var seen atomic.Int32
	server, listener := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		seen.Add(int32(len(metadata.ValueFromIncomingContext(stream.Context(), "authorization"))))
		return stream.SendMsg(&pb.ListRingsResponse{})
	})), nettest.Listen(t)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	dialer := func(wrap func(net.Conn) net.Conn) grpc.DialOption {
		return grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
			return wrap(conn), err
		})
	}

	for peer, option := range map[string]grpc.DialOption{
		"192.0.2.1:7400":  dialer(func(c net.Conn) net.Conn { return disguised{c} }),
		"an unknown peer": grpc.WithTransportCredentials(insecure.NewCredentials()),
	} {
		c := newClient(t, listener.Addr().String(), client.WithToken(token), client.WithDialOptions(option))
		_, watchErr := c.Watch(bounded(t), "")
		for _, err := range []error{watchErr, listRings(t, c)} {
			require.ErrorIs(t, err, client.ErrUnauthenticated)
			require.ErrorContains(t, err, "in clear to "+peer)
			assert.NotContains(t, err.Error(), token)
		}
	}
	assert.Zero(t, seen.Load())

	c := newClient(t, "passthrough:///far.test:7400", client.WithToken(token), client.WithDialOptions(dialer(func(c net.Conn) net.Conn { return c })))
	require.NoError(t, listRings(t, c))
	assert.Positive(t, seen.Load(), "the name does not count")
}

func TestNewRefusesBadCredentials(t *testing.T) {
	t.Parallel()
	text := write(t, filepath.Join(t.TempDir(), "text"), "ringward_one\nringward_two\n")
	for says, option := range map[string]client.Option{
		"is empty":           client.WithToken(" \n"),
		"is a hash":          client.WithToken(access.HashToken("x")),
		"over 4096 bytes":    client.WithToken(strings.Repeat("ringward_", 500)),
		"a line break":       client.WithTokenFile(text),
		"cannot open":        client.WithTokenFile("ringward_given_for_a_path"),
		"no PEM certificate": client.WithCAFile(text),
		"give both":          client.WithCertificateFiles(text, ""),
		"PEM data":           client.WithCertificateFiles(text, text),
	} {
		_, err := client.New(deadAddress(t), option)
		require.ErrorContains(t, err, says)
		assert.NotContains(t, err.Error(), "ringward_")
	}
}
