package pemfile

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"

	"google.golang.org/grpc/credentials"
)

// Transport is TLS on base, which may be nil, with the files as they are at each handshake.
func (f Files) Transport(base *tls.Config, log *slog.Logger) (credentials.TransportCredentials, error) {
	// A first certificate that is out of its dates replaces nothing, and the other end says what is wrong.
	loaded := false
	current, err := Reloading(log, func() (*tls.Config, error) {
		config, err := f.load(base)
		if err == nil && loaded && f.Cert != "" {
			if err := CheckDates(config.Certificates[0].Leaf); err != nil {
				return nil, fmt.Errorf("%q: %w", f.Cert, err)
			}
		}
		return config, err
	}, f.CA, f.Cert, f.Key)
	loaded = true
	return transport{credentials.NewTLS(base), current}, err
}

type transport struct {
	credentials.TransportCredentials
	current func() *tls.Config
}

func (t transport) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return credentials.NewTLS(t.current()).ClientHandshake(ctx, authority, conn)
}

func (t transport) Clone() credentials.TransportCredentials { return t }
