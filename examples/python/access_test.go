package python

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
)

func TestLookupTakesATokenAndACA(t *testing.T) {
	t.Parallel()
	env, security := generateStubs(t), coordinatortest.NewSecurity(t)
	c := security.Embedded(t)
	_, err := c.API.AddNode(t.Context(), &pb.AddNodeRequest{Node: &pb.Node{Id: "a"}})
	require.NoError(t, err)
	lookup := func(token string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), interpreter, append([]string{"lookup.py", "k"}, args...)...)
		cmd.Env = append(slices.Clip(env), "RINGWARD_TOKEN="+token)
		output, _ := cmd.CombinedOutput() // the output tells
		assert.NotContains(t, string(output), security.AdminToken)
		return string(output)
	}
	secured := []string{"--server", c.Addr, "--ca-file", security.CA.CertFile}
	assert.Equal(t, "k\ta\n", lookup(security.AdminToken+"\r\n", secured...))
	assert.Contains(t, lookup("wrong", secured...), "access is denied")
	assert.Contains(t, lookup(security.AdminToken+"\nmore", secured...), "printable ASCII")
	// No name is trusted to stay on this machine.
	assert.Contains(t, lookup(security.AdminToken, "--server", "localhost"+c.Addr[len("127.0.0.1"):]), "in clear")
}
