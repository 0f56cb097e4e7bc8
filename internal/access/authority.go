package access

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"time"

	"github.com/ringward/ringward/internal/pemfile"
)

// pollInterval is the pace at which the files are read. A change takes two readings.
const pollInterval = 250 * time.Millisecond

// Files are the paths that secure a coordinator. Any may be empty, but Cert and Key go together.
type Files struct {
	Cert, Key, ClientCA, Access string
}

// Authority holds the last good contents of the Files. The zero Authority has none.
type Authority struct {
	certificate reloaded[tls.Certificate]
	roots       reloaded[roots]
	policy      reloaded[policy]
}

// Open reads the files, and fails unless all are good.
func Open(files Files) (*Authority, error) {
	a := &Authority{}
	return a, cmp.Or(
		a.certificate.open("TLS certificate", parseKeyPair, files.Cert, files.Key),
		a.roots.open("client CA", func(c [][]byte) (*roots, error) { return parseRoots(c[0]) }, files.ClientCA),
		a.policy.open("access file", func(c [][]byte) (*policy, error) { return parsePolicy(c[0]) }, files.Access))
}

// HasTLS tells whether there is a certificate to serve with.
func (a *Authority) HasTLS() bool { return a.certificate.value.Load() != nil }

// Enforces tells whether there is an access file.
func (a *Authority) Enforces() bool { return a.policy.value.Load() != nil }

// Follow keeps up with the files until ctx ends. It calls polled after each look at them.
func (a *Authority) Follow(ctx context.Context, log *slog.Logger, polled func()) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			a.certificate.poll(log)
			a.roots.poll(log)
			a.policy.poll(log)
			polled()
		case <-ctx.Done():
			return
		}
	}
}

// TLSConfig is for one handshake, with the files as they are now.
func (a *Authority) TLSConfig(protocols ...string) *tls.Config {
	config := &tls.Config{
		Certificates: []tls.Certificate{*a.certificate.value.Load()}, NextProtos: protocols, MinVersion: tls.VersionTLS12,
		// A resumed session would go on with a certificate that has since been replaced.
		SessionTicketsDisabled: true,
	}
	if trusted := a.roots.value.Load(); trusted != nil {
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, trusted.pool
	}
	return config
}

func parseKeyPair(contents [][]byte) (*tls.Certificate, error) {
	if _, err := parseCertificates(contents[0]); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(contents[0], contents[1])
	if err != nil {
		return nil, err
	}
	return &pair, pemfile.CheckDates(pair.Leaf)
}

// roots are the authorities that vouch for clients.
type roots struct {
	pool         *x509.CertPool
	certificates []*x509.Certificate
}

func parseRoots(text []byte) (*roots, error) {
	certificates, err := parseCertificates(text)
	r := &roots{x509.NewCertPool(), certificates}
	for _, certificate := range certificates {
		r.pool.AddCert(certificate)
	}
	return r, cmp.Or(err, pemfile.CheckDates(certificates...))
}

// parseCertificates refuses a bundle that is cut short, where the standard library takes what it can.
func parseCertificates(text []byte) ([]*x509.Certificate, error) {
	var joined []byte
	blocks := 0
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if blocks++; block.Type == "CERTIFICATE" {
			joined = append(joined, block.Bytes...)
		}
	}
	switch {
	case blocks != bytes.Count(text, []byte("-----BEGIN")):
		return nil, errors.New("a PEM block is damaged or cut short")
	case len(joined) == 0:
		return nil, errors.New(`no certificate is in it; it needs PEM text, from "-----BEGIN CERTIFICATE-----"`)
	}
	return x509.ParseCertificates(joined)
}
