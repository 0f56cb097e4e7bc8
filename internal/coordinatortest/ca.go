package coordinatortest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// KeyPair is a certificate with its key, in memory and as PEM files.
type KeyPair struct {
	TLS               tls.Certificate
	CertFile, KeyFile string
}

// CA is a certificate authority. Its CertFile is what callers trust.
type CA struct{ KeyPair }

// NewCA makes an authority that lasts a day.
func NewCA(t testing.TB) *CA {
	t.Helper()
	return &CA{sign(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: "test CA"}, NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)}
}

// Issue makes a certificate for a server or a client. Each name is an IP address, a URI or a host name.
func (ca *CA) Issue(t testing.TB, names ...string) KeyPair {
	t.Helper()
	return ca.IssueUntil(t, ca.TLS.Leaf.NotAfter, names...)
}

// IssueUntil is Issue with an expiry, which a certificate holds in whole seconds.
func (ca *CA) IssueUntil(t testing.TB, expiry time.Time, names ...string) KeyPair {
	t.Helper()
	template := &x509.Certificate{
		NotAfter: expiry, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if uri, err := url.Parse(name); err == nil && uri.Host != "" {
			template.URIs = append(template.URIs, uri)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return sign(t, template, &ca.TLS)
}

// ClientConfig trusts the authority, and shows a certificate if given one.
func (ca *CA) ClientConfig(shown ...KeyPair) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	config.RootCAs.AddCert(ca.TLS.Leaf)
	for _, pair := range shown {
		config.Certificates = append(config.Certificates, pair.TLS)
	}
	return config
}

// sign has a certificate sign itself if there is no issuer.
func sign(t testing.TB, template *x509.Certificate, issuer *tls.Certificate) KeyPair {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	signed, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	require.NoError(t, err)
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	dir := t.TempDir()
	pair := KeyPair{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem")}
	require.NoError(t, os.WriteFile(pair.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	require.NoError(t, os.WriteFile(pair.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}), 0o600))
	pair.TLS, err = tls.LoadX509KeyPair(pair.CertFile, pair.KeyFile)
	require.NoError(t, err)
	return pair
}
