package compat

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/tooltest"
)

// needProgram gives a program's path. Debian keeps daemons off most users' PATH.
func needProgram(t *testing.T, debianPackage, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + name)
	}
	tooltest.Need(t, "the Debian package "+debianPackage, err)
	return path
}

// outputLines runs a program to its end.
func outputLines(t *testing.T, input string, program string, args ...string) []string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "%s: %s", program, &stderr)
	return strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
}
