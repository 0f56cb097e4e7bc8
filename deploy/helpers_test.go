// Package deploy_test checks the files in this directory with their own tools, and runs their command lines.
package deploy_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/tooltest"
)

const (
	patience = time.Minute
	interval = 100 * time.Millisecond
)

// bin holds the programs that the Dockerfile's lines build.
var bin string

// exactBuild builds as a release does, for which an ordinary build cache is of no use.
var exactBuild = os.Getenv("RINGWARD_EXACT_BUILD") == "1"

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "deploy-test-"); err == nil {
		m.Run()
		err = os.RemoveAll(bin)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// need makes the test parallel. It skips it under -short, or for a missing tool unless all are required.
func need(t *testing.T, tools ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("this test runs real processes")
	}
	for _, tool := range tools {
		_, err := exec.LookPath(tool)
		tooltest.Need(t, tool+", which .ci/run installs", err)
	}
	t.Parallel()
}

// shell runs commands in one directory, and with no variables but its own.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

// newShell is in a new directory that has a link to deploy/, so it knows no cluster or daemon of the user's.
func newShell(t *testing.T) shell {
	dir := t.TempDir()
	here, err := os.Getwd()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(here, filepath.Join(dir, "deploy")))
	return shell{t, dir, []string{"HOME=" + dir, "PATH=" + bin + ":" + os.Getenv("PATH")}}
}

// inCheckout has the user's variables, and so the user's build cache.
func inCheckout(t *testing.T) shell { return shell{t, "..", os.Environ()} }

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

// try gives a script's standard output. The error has its standard error.
func (s shell) try(script string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &stderr)
	}
	return string(output), err
}

func (s shell) run(script string) string {
	s.t.Helper()
	output, err := s.try(script)
	require.NoError(s.t, err, "%s\n%s", script, output)
	return output
}

func (s shell) path(name string) string { return filepath.Join(s.dir, name) }

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// documented gives the first block of commands under a heading of the manual.
func documented(t *testing.T, heading string) string {
	t.Helper()
	groups := regexp.MustCompile("(?s)# " + heading + "\n.*?```sh\n(.*?)```").FindStringSubmatch(read(t, "../docs/deploy.md"))
	require.NotNil(t, groups, "no commands under %q", heading)
	return groups[1]
}

// linesWith keeps the lines of a script that have any of the words.
func linesWith(script string, words ...string) (kept string) {
	for line := range strings.Lines(script) {
		if regexp.MustCompile(strings.Join(words, "|")).MatchString(line) {
			kept += line
		}
	}
	return kept
}
