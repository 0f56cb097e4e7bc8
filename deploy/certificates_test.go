package deploy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCertificates(t *testing.T) {
	need(t, "openssl")
	s := newSite(t)
	s.run("deploy/certificates.sh secrets old etcd; cp -r secrets first")
	s.run("umask 077; deploy/certificates.sh secrets '*.example.com,10.0.0.1,::1' etcd")
	for _, host := range []string{"a.example.com", "10.0.0.1", "::1"} {
		require.NoError(t, s.certificate("coordinator").Leaf.VerifyHostname(host))
	}
	s.run("for name in coordinator etcd etcd-client; do openssl verify -x509_strict -CAfile first/$name/ca.crt secrets/$name/tls.crt; done")
	assert.Equal(t, "secrets\nsecrets/authority\n", s.run(`find secrets ! -perm -004 ! -path "secrets/authority/*"`), "containers read all but these")

	for arguments, want := range map[string]string{
		"new a":        "usage",
		"new a:7400 b": `"a:7400" is not a list of hosts`,
		"new a,,b c":   `"a,,b" is not a list of hosts`,
		"new a ''":     `"" is not a list of hosts`,
		". a b":        "has other files in it",
	} {
		_, err := s.try("deploy/certificates.sh " + arguments)
		require.ErrorContains(t, err, want)
	}
	assert.NoDirExists(t, s.path("new"))
}
