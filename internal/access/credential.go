package access

import (
	"crypto/x509"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

var (
	errNoCredential = unauthenticated("the call has no credential; send a bearer token or a client certificate")
	errNotBearer    = unauthenticated(`the authorization header must be given once, as "Bearer TOKEN"`)
	errUnknownToken = unauthenticated(`the token is unknown or revoked; an admin makes one with "coordinator token"`)
	// ErrLapsed is for a certificate that was good when its connection opened.
	ErrLapsed = unauthenticated("the client certificate has expired, or its CA is no longer trusted; connect again with a new one")
)

func unauthenticated(format string, args ...any) error {
	return ring.Errorf(pb.Reason_REASON_UNAUTHENTICATED, format, args...)
}

// Credential is what a call shows.
type Credential struct {
	// Authorization holds the values of that header. If it has any, they alone count.
	Authorization []string
	// Certificate is nil if the connection has none.
	Certificate *Certificate
}

// Certificate is a client's chain as a handshake verified it.
type Certificate struct {
	root    *x509.Certificate
	names   []string
	expires time.Time
	// verdict spares the later calls of a connection the matching.
	verdict atomic.Pointer[verdict]
}

// verdict holds for one version of the files.
type verdict struct {
	policy *policy
	roots  *roots
	caller *Caller
	err    error
}

// NewCertificate takes a verified chain, from its leaf to its root. It gives nil for none.
func NewCertificate(chain []*x509.Certificate) *Certificate {
	if len(chain) == 0 {
		return nil
	}
	first := slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	return &Certificate{root: chain[len(chain)-1], names: namesOf(chain[0]), expires: first.NotAfter}
}

// Authenticate says whom a credential stands for now. There must be an access file.
func (a *Authority) Authenticate(credential Credential) (*Caller, error) {
	current := a.policy.value.Load()
	switch {
	case len(credential.Authorization) > 0:
		scheme, token, _ := strings.Cut(credential.Authorization[0], " ")
		if token = strings.TrimSpace(token); len(credential.Authorization) > 1 || !strings.EqualFold(scheme, "bearer") || token == "" {
			return nil, errNotBearer
		}
		if caller := current.tokenHolder(token); caller != nil {
			return caller, nil
		}
		return nil, errUnknownToken
	case credential.Certificate != nil:
		return credential.Certificate.holder(current, a.roots.value.Load())
	default:
		return nil, errNoCredential
	}
}

func (c *Certificate) holder(current *policy, trusted *roots) (*Caller, error) {
	if time.Now().After(c.expires) {
		return nil, ErrLapsed
	}
	v := c.verdict.Load()
	if v == nil || v.policy != current || v.roots != trusted {
		v = &verdict{policy: current, roots: trusted}
		if trusted == nil || !slices.ContainsFunc(trusted.certificates, c.root.Equal) {
			v.err = ErrLapsed
		} else if v.caller = current.certificateHolder(c.names); v.caller == nil {
			v.err = unauthenticated("no principal has the client certificate's names %.100q; add one to the access file", c.names[:min(len(c.names), 5)])
		}
		c.verdict.Store(v)
	}
	return v.caller, v.err
}
