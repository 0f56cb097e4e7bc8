package access

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"time"
)

// PeerServerName is what a coordinator asks another for, to be shown its PeerKey.
const PeerServerName = "coordinator.ringward.invalid"

// PeerKey is how one process proves itself to other coordinators. They pin its
// public half, so neither the names nor the dates of its certificate count.
type PeerKey struct {
	Public      ed25519.PublicKey
	certificate tls.Certificate
}

// NewPeerKey makes a key that never leaves memory.
func NewPeerKey() (*PeerKey, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{NotBefore: time.Now(), NotAfter: time.Now()}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return &PeerKey{public, tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}}, err
}

// ServerConfig has a caller prove that it holds some key. Each call must check whose that is.
func (k *PeerKey) ServerConfig() *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{k.certificate}, ClientAuth: tls.RequireAnyClientCert,
		MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true,
	}
}

// ClientConfig reaches only the holder of a key.
func (k *PeerKey) ClientConfig(pinned []byte) *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{k.certificate}, ServerName: PeerServerName, MinVersion: tls.VersionTLS13,
		InsecureSkipVerify: true, // the pin takes the place of a CA
		VerifyConnection: func(state tls.ConnectionState) error {
			if shown := ShownKey(state); shown == nil || !bytes.Equal(shown, pinned) {
				return errors.New("the process at that address does not hold the key that the coordinator published")
			}
			return nil
		},
	}
}

// ShownKey is the key that the other end of a handshake has, or nil if that cannot be a PeerKey.
func ShownKey(state tls.ConnectionState) ed25519.PublicKey {
	if len(state.PeerCertificates) == 0 {
		return nil
	}
	key, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
	return key
}
