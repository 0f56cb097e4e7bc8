package access

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/logtest"
)

func fileWith(token string) string {
	return "principals:\n  - name: ann\n    tokens: [\"" + HashToken(token) + "\"]\n    roles: {\"*\": reader, cache: admin}\n"
}

func bearing(token string) Credential { return Credential{Authorization: []string{"Bearer " + token}} }

func TestFaultyFilesAreRefusedByName(t *testing.T) {
	good := fileWith("t")
	for text, want := range map[string]string{
		"":                                          "principals: []",
		"principals:\n":                             "principals: []",
		good + "---\n" + good:                       "first YAML document",
		good + "    node: [a]\n":                    "node",
		good + "    nodes: []\n":                    "nodes is empty",
		good + "    nodes:\n":                       "nodes is empty",
		good + "    roles: {a: admin}\n":            "already defined",
		good + "    certificates: [' a']\n":         "certificate name",
		good + good[len("principals:\n"):]:          "listed twice",
		"principals: [{name: 'a:b'}]":               `"a:b" is not valid`,
		"principals: [{name: a}]":                   "no roles",
		strings.Replace(good, "admin", "root", 1):   `role "root" on "cache"`,
		strings.Replace(good, "cache", "cache*", 1): "name of a ring",
		strings.Replace(good, HashToken("t"), "ringward_SECRET", 1):          "never the token",
		good + strings.Replace(good[len("principals:\n"):], "ann", "bob", 1): "both have",
		"principals: [{name: a, tokens: ringward_SECRET}]":                   "line 1",
	} {
		_, err := Parse([]byte(text))
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "SECRET")
		}
	}
}

func TestCertificatesMapToIdentities(t *testing.T) {
	p, err := parsePolicy([]byte(`principals:
  - {name: hosts, certificates: ["*.Example.com", "spiffe://example.com/cache/*"], roles: {a: member}}
  - {name: ops, certificates: [ops.example.com, Ann Lee], roles: {a: admin}}`))
	require.NoError(t, err)
	uri := func(path string) []*url.URL { return []*url.URL{{Scheme: "spiffe", Host: "example.com", Path: path}} }
	for leaf, want := range map[*x509.Certificate]string{
		{DNSNames: []string{"A.example.com"}}:                                          "hosts:a.example.com",
		{DNSNames: []string{"a.example.com", "ops.example.com"}}:                       "ops",
		{DNSNames: []string{"a.b.example.com", "a.exampleXcom", "a.example.com.test"}}: "",
		{URIs: uri("/cache/a.1")}:                                                      "hosts:spiffe://example.com/cache/a.1",
		{URIs: uri("/cache/a/b")}:                                                      "",
		{URIs: uri("/a.example.com")}:                                                  "",
		{Subject: pkix.Name{CommonName: "Ann Lee"}}:                                    "ops",
		{Subject: pkix.Name{CommonName: "Ann Lee"}, DNSNames: []string{"other"}}:       "",
	} {
		got := ""
		if caller := p.certificateHolder(namesOf(leaf)); caller != nil {
			got = caller.Identity
		}
		assert.Equal(t, want, got, "%q", namesOf(leaf))
	}
}

func TestReloadingKeepsTheLastGoodFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "access.yaml")
	// As Kubernetes does, swap a link.
	write := func(text string) {
		target := filepath.Join(t.TempDir(), "data")
		require.NoError(t, os.WriteFile(target, []byte(text), 0o600))
		require.NoError(t, os.Symlink(target, path+".new"))
		require.NoError(t, os.Rename(path+".new", path))
	}
	write(fileWith("old"))
	a, err := Open(Files{Access: path})
	require.NoError(t, err)
	var logged logtest.Buffer
	admitsAfter := func(polls int, token string) bool {
		for range polls {
			a.policy.poll(slog.New(slog.NewTextHandler(&logged, nil)))
		}
		_, err := a.Authenticate(bearing(token))
		return err == nil
	}

	write(fileWith("fleeting"))
	assert.False(t, admitsAfter(1, "fleeting"), "one reading may be of half a file")
	write(fileWith("new")[:40])
	assert.True(t, admitsAfter(5, "old"))
	assert.Equal(t, 1, strings.Count(logged.String(), "keeping the last good"))
	require.NoError(t, os.Remove(path))
	assert.True(t, admitsAfter(5, "old"))
	write("\uFEFF" + strings.ReplaceAll(fileWith("new"), "\n", "\r\n"))
	assert.True(t, admitsAfter(2, "new"))
	assert.False(t, admitsAfter(0, "old"))
	write("principals: []")
	assert.False(t, admitsAfter(2, "new"))
}

func TestABundleThatIsCutShortIsRefused(t *testing.T) {
	_, err := parseRoots([]byte("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n-----BEGIN CERTIFICATE-----\nAA"))
	require.ErrorContains(t, err, "cut short")
}

func BenchmarkAuthenticate(b *testing.B) {
	token := NewToken()
	p, err := parsePolicy([]byte(fileWith(token)))
	require.NoError(b, err)
	var a Authority
	a.policy.value.Store(p)
	credential := bearing(token)
	for b.Loop() {
		if caller, err := a.Authenticate(credential); err != nil || !caller.Has(Reader, "cache") {
			b.Fatal(err)
		}
	}
}
