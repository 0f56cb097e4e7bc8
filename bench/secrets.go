package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/access"
)

// secrets are what a coordinator beyond loopback has: a certificate, and an access file with one admin's token.
type secrets struct {
	files access.Files
	token string
	// trusting is a client's TLS.
	trusting credentials.TransportCredentials
}

func (l *lab) newSecrets() (secrets, error) {
	s := secrets{token: access.NewToken(), files: access.Files{
		Cert: filepath.Join(l.dir, "cert.pem"), Key: filepath.Join(l.dir, "key.pem"), Access: filepath.Join(l.dir, "access.yaml"),
	}}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return s, err
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(deadline), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	encodedKey, keyErr := x509.MarshalPKCS8PrivateKey(key)
	principals := fmt.Appendf(nil, `principals: [{name: bench, tokens: [%q], roles: {%q: admin}}]`, access.HashToken(s.token), access.AllRings)
	if err := errors.Join(signErr, keyErr,
		os.WriteFile(s.files.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600),
		os.WriteFile(s.files.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}), 0o600),
		os.WriteFile(s.files.Access, principals, 0o600),
	); err != nil {
		return s, err
	}
	s.trusting, err = credentials.NewClientTLSFromFile(s.files.Cert, "")
	return s, err
}

func (s secrets) serveFlags() []string {
	return []string{"--tls-cert", s.files.Cert, "--tls-key", s.files.Key, "--access-file", s.files.Access}
}

func (s secrets) dialOptions() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithTransportCredentials(s.trusting), grpc.WithPerRPCCredentials(s)}
}

func (s secrets) clientOptions() []client.Option {
	return []client.Option{client.WithCAFile(s.files.Cert), client.WithToken(s.token)}
}

func (secrets) RequireTransportSecurity() bool { return true }

func (s secrets) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + s.token}, nil
}
