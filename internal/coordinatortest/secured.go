package coordinatortest

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/server"
	"github.com/ringward/ringward/internal/store"
)

// Security is a set of files that any number of coordinators can serve with.
type Security struct {
	// CA has signed the serving certificate, which is for 127.0.0.1 and localhost, and vouches for clients.
	CA    *CA
	Files access.Files
	// AdminToken belongs to "root", which is admin on all rings whatever else the file lists.
	AdminToken string
}

// NewSecurity writes the files, with these principals beside "root".
func NewSecurity(t testing.TB, principals ...access.Principal) *Security {
	t.Helper()
	ca := NewCA(t)
	serving := ca.Issue(t, "127.0.0.1", "localhost")
	s := &Security{CA: ca, AdminToken: access.NewToken(), Files: access.Files{
		Cert: serving.CertFile, Key: serving.KeyFile, ClientCA: ca.CertFile, Access: filepath.Join(t.TempDir(), "access.yaml"),
	}}
	s.SetPrincipals(t, principals...)
	return s
}

// Holder is a principal with one token and one role.
func Holder(name, token string, role access.Role, ring string) access.Principal {
	return access.Principal{Name: name, Tokens: []string{access.HashToken(token)}, Roles: map[string]access.Role{ring: role}}
}

// SetPrincipals rewrites the access file. Coordinators notice within a second.
func (s *Security) SetPrincipals(t testing.TB, principals ...access.Principal) {
	t.Helper()
	root := Holder("root", s.AdminToken, access.Admin, access.AllRings)
	text, err := yaml.Dump(access.File{Principals: append([]access.Principal{root}, principals...)})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.Files.Access, text, 0o600))
}

// Embedded starts a secured coordinator on a new embedded store.
func (s *Security) Embedded(t testing.TB) *Coordinator {
	t.Helper()
	return s.Start(t, store.Config{DataDir: t.TempDir()})
}

// Start starts a secured coordinator on any store. Its API calls as "root".
func (s *Security) Start(t testing.TB, config store.Config) *Coordinator {
	t.Helper()
	authority, err := access.Open(s.Files)
	require.NoError(t, err)
	c := Start(t, config, func(coordinator *server.Server) { require.NoError(t, coordinator.Secure(authority)) })
	c.API = pb.NewCoordinatorServiceClient(s.Dial(t, c.Addr, s.AdminToken))
	return c
}

// Dial opens a connection that sends the token, unless that is empty, and shows a
// certificate if given one. It has TLS unless Files.Cert has been emptied.
func (s *Security) Dial(t testing.TB, addr, token string, shown ...KeyPair) *grpc.ClientConn {
	t.Helper()
	if s.Files.Cert == "" {
		return Dial(t, addr, grpc.WithPerRPCCredentials(bearer(token)))
	}
	connection, err := grpc.NewClient(addr, grpc.WithPerRPCCredentials(bearer(token)), grpc.WithTransportCredentials(credentials.NewTLS(s.CA.ClientConfig(shown...))))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, connection.Close()) })
	return connection
}

type bearer string

func (bearer) RequireTransportSecurity() bool { return false }

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if b == "" {
		return map[string]string{}, nil
	}
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}
