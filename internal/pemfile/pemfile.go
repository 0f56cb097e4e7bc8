// Package pemfile reads a TLS client's settings from PEM files, and keeps up with them.
package pemfile

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// Files are paths, any of which may be empty.
type Files struct{ CA, Cert, Key string }

// load gives a copy of base, which may be nil, that trusts only the certificates in CA
// and shows the one in Cert.
func (f Files) load(base *tls.Config) (*tls.Config, error) {
	config := &tls.Config{}
	if base != nil {
		config = base.Clone()
	}
	if f.CA != "" {
		authorities, err := os.ReadFile(f.CA)
		if err != nil {
			return nil, fmt.Errorf("read the CA file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("the CA file %q holds no PEM certificate", f.CA)
		}
	}
	if (f.Cert == "") != (f.Key == "") {
		return nil, errors.New("a client certificate and its key go together; give both")
	}
	if f.Cert != "" {
		certificate, err := tls.LoadX509KeyPair(f.Cert, f.Key)
		if err != nil {
			return nil, fmt.Errorf("the client certificate %q with key %q: %w", f.Cert, f.Key, err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
