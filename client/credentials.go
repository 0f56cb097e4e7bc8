package client

import (
	"crypto/tls"

	"google.golang.org/grpc"

	"github.com/ringward/ringward/internal/pemfile"
)

// WithTLS connects by TLS. A nil config trusts the system's authorities.
func WithTLS(settings *tls.Config) Option {
	return func(c *config) { c.useTLS, c.tls = true, settings }
}

// WithCAFile connects by TLS, and trusts only the certificates in a PEM file. The file
// is read again for each new connection.
func WithCAFile(path string) Option {
	return func(c *config) { c.useTLS, c.pem.CA = true, path }
}

// WithCertificateFiles connects by TLS, and shows a client certificate from PEM files.
// They are read again for each new connection.
func WithCertificateFiles(certificate, key string) Option {
	return func(c *config) { c.useTLS, c.pem.Cert, c.pem.Key = true, certificate, key }
}

// WithToken sends a bearer token with every call. Without TLS it goes only to a peer on
// loopback or a Unix socket; any other call fails with [ErrUnauthenticated], unsent.
func WithToken(token string) Option {
	return func(c *config) { c.token = func() (*bearer, error) { return newBearer(token) } }
}

// WithTokenFile is [WithToken] for a token in a file, which may be replaced at any time.
// While the file is missing or holds no token, the last one stays in use.
func WithTokenFile(path string) Option {
	return func(c *config) { c.token = func() (*bearer, error) { return newFileBearer(path, c.log) } }
}

// security is the part of a config that says how to prove who is at each end.
type security struct {
	useTLS bool
	tls    *tls.Config
	pem    pemfile.Files
	token  func() (*bearer, error)
}

// securityOptions reads every file once, so that a wrong path fails [New].
func (c *config) securityOptions() ([]grpc.DialOption, error) {
	options := []grpc.DialOption{grpc.WithTransportCredentials(newPlainTransport())}
	if c.useTLS {
		transport, err := c.pem.Transport(c.tls, c.log)
		if err != nil {
			return nil, err
		}
		options[0] = grpc.WithTransportCredentials(transport)
	}
	if c.token == nil {
		return options, nil
	}
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	if !c.useTLS {
		// A proxy on loopback would pass the token on, in clear.
		options = append(options, grpc.WithNoProxy())
	}
	return append(options, grpc.WithPerRPCCredentials(token)), nil
}
