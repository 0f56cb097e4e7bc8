package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
)

func TestCommandsTakeCredentials(t *testing.T) {
	t.Parallel()
	security := coordinatortest.NewSecurity(t, access.Principal{Name: "viewer", Certificates: []string{"viewer.test"}, Roles: map[string]access.Role{"*": access.Reader}})
	bare := shellAt(t, security.Embedded(t).Addr)
	bare.fails(exitFailure, "speaks TLS; turn it on here", "ring list")
	bare.fails(exitFailure, "--ca-file", "ring list --tls")
	bare.fails(exitUsage, "give both", "ring list --client-key k")

	sh, tokenFile := bare.with("RINGWARD_CA_FILE", security.CA.CertFile), bare.file(security.AdminToken+"\r\n")
	sh.fails(exitFailure, "--token-file", "ring list")
	sh.fails(exitFailure, "--token-file", "agent --id a --address 127.0.0.1:1")
	admin := sh.with("RINGWARD_TOKEN", security.AdminToken)
	admin.ok("node add a")
	assert.Equal(t, "k\ta\n", admin.reading("k\n").ok("lookup -o tsv --file -"))
	completions, _ := admin.warns("__complete node remove", "")
	assert.Equal(t, "a", lines(completions)[0])
	sh.with("RINGWARD_TOKEN", "wrong").ok("ring list --token-file", tokenFile)
	admin.with("RINGWARD_TOKEN_FILE", tokenFile).fails(exitUsage, "keep one", "ring list")

	pair := security.CA.Issue(t, "viewer.test")
	viewer := sh.with("RINGWARD_CLIENT_CERT", pair.CertFile).with("RINGWARD_CLIENT_KEY", pair.KeyFile)
	viewer.fails(exitFailure, "token --role", "node add b")
	watching := viewer.start("watch")
	watching.stdout.await(t, "version")

	agent := sh.start("agent --id m --address "+nettest.NewProxy(t, "").Addr+" --token-file", tokenFile)
	agent.stderr.await(t, "registered")
	assert.Equal(t, exitOK, agent.stop())
	assert.NotContains(t, agent.stderr.String(), security.AdminToken)

	security.SetPrincipals(t)
	watching.stderr.await(t, "is denied to this credential")
}

func accessFileAt(t *testing.T, path string) (string, []access.Principal) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	file, err := access.Parse(content)
	require.NoError(t, err, "%s", content)
	return string(content), file.Principals
}

func TestTokenPrintsAnEntry(t *testing.T) {
	t.Parallel()
	sh := offlineShell(t)
	output := sh.ok("token ops --role admin --ring cache")
	_, entry, _ := strings.Cut(output, "access file:")
	_, principals := accessFileAt(t, sh.file(entry))
	token := regexp.MustCompile(`ringward_\w+`).FindString(output)
	assert.Equal(t, []access.Principal{coordinatortest.Holder("ops", token, access.Admin, "cache")}, principals)
	sh.fails(exitUsage, "give --role", "token ops")
	sh.fails(exitUsage, "is not valid", "token a:b --role reader")
}

func TestTokenTakesItsRingFromTheVariable(t *testing.T) {
	t.Parallel()
	sh := offlineShell(t).with("RINGWARD_RING", "cache")
	path := sh.file("")
	sh.ok("token narrow --role admin --access-file", path)
	sh.ok("token narrow --access-file", path)
	sh.ok("token wide --role admin --ring * --access-file", path)
	_, principals := accessFileAt(t, path)
	require.Len(t, principals, 2)
	assert.Equal(t, map[string]access.Role{"cache": access.Admin}, principals[0].Roles)
	assert.Len(t, principals[0].Tokens, 2)
	assert.Equal(t, map[string]access.Role{"*": access.Admin}, principals[1].Roles)
}

func TestTokenKeepsWhatTheFileHas(t *testing.T) {
	t.Parallel()
	sh := offlineShell(t)
	for _, before := range []string{
		"", "# one", "\ufeff# one\r\n# two\r\n", "# one\nprincipals: [] # two\n", `{"principals": [{"name": "old", "roles": {"*": "reader"}}]}`,
		"# one\r\nprincipals:\r\n# two\r\n- name: old # three\r\n  roles: {'*': reader}\r\n# four",
	} {
		path := sh.file(before)
		require.NoError(t, os.Chmod(path, 0o640))
		first := strings.TrimSpace(sh.ok("token 007 --role member --access-file", path))
		second := strings.TrimSpace(sh.ok("token 007 --access-file", path))
		sh.fails(exitFailure, "has other roles", "token 007 --role reader --access-file", path)
		sh.fails(exitUsage, "give --role", "token new --access-file", path)

		after, principals := accessFileAt(t, path)
		require.Len(t, principals, 1+strings.Count(before, "old"))
		assert.Equal(t, access.Principal{
			Name: "007", Tokens: []string{access.HashToken(first), access.HashToken(second)}, Roles: map[string]access.Role{"*": access.Member},
		}, principals[len(principals)-1])
		for _, comment := range regexp.MustCompile(`# \w+`).FindAllString(before, -1) {
			assert.Equal(t, 1, strings.Count(after, comment), "%s in\n%s", comment, after)
		}
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.EqualValues(t, 0o640, info.Mode())
	}
	sh.fails(exitFailure, "line 1", "token a --role admin --access-file", sh.file("nodes: []"))
}

func TestTokensMadeAtOnceAreAllKept(t *testing.T) {
	t.Parallel()
	sh, path := offlineShell(t), filepath.Join(t.TempDir(), "access.yaml")
	var jobs []*job
	for i := range 5 {
		jobs = append(jobs, sh.start(fmt.Sprintf("token p%d --role reader --access-file", i), path))
	}
	for _, j := range jobs {
		require.Equal(t, exitOK, j.wait(), j.stderr.String())
	}
	_, principals := accessFileAt(t, path)
	assert.Len(t, principals, len(jobs))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode())
}
