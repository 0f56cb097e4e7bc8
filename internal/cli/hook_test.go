//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHookRunsOneAtATime(t *testing.T) {
	t.Parallel()
	sh, coordinator := newShell(t)
	path := filepath.Join(t.TempDir(), "gate")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	gate, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	defer func() { assert.NoError(t, gate.Close()) }()

	watch := sh.start("watch --exec", `echo "$RINGWARD_SERVER $RINGWARD_RING $RINGWARD_RING_VERSION"; read line <'`+path+`'; echo done`)
	watch.stderr.await(t, " 1\n")
	sh.ok("node add a")
	sh.ok("node add b")
	watch.stdout.await(t, "version 3")
	_, err = gate.WriteString("\n")
	require.NoError(t, err)
	watch.stderr.await(t, " 3\n")

	assert.Equal(t, exitOK, watch.stop(), "the second run is still waiting")
	assert.Equal(t, []string{coordinator.Addr + " default 1", "done", coordinator.Addr + " default 3"}, lines(watch.stderr.String()))
	assert.NotContains(t, watch.stdout.String(), "done")
}

func TestHookRetriesAFailure(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	marker := "'" + filepath.Join(t.TempDir(), "tried") + "'"
	watch := sh.start("watch --exec", "test -e "+marker+" && echo cured || { : >"+marker+"; exit 7; }")
	watch.stderr.await(t, `^warning: the command failed for version 1 \(exit status 7\); trying again within \S+\ncured\n$`)
}
