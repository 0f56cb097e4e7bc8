package python

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/tooltest"
)

// interpreter is the one that sees Debian's packages.
const interpreter = "/usr/bin/python3"

// generateStubs runs the README's command, and gives the environment in which Python finds its output.
func generateStubs(t *testing.T) []string {
	t.Helper()
	stubs := t.TempDir()
	protos, err := filepath.Glob("../../api/ringward/v1/*.proto")
	require.NoError(t, err)
	need(t, "python3-grpcio, python3-protobuf and python3-xxhash", interpreter, "-c", "import grpc, google.protobuf, xxhash")
	need(t, "protobuf-compiler and libprotobuf-dev", "protoc", "-I/usr/include", "-o", os.DevNull, "google/protobuf/duration.proto")
	output, err := exec.CommandContext(t.Context(), "protoc", append([]string{"-I../../api", "--python_out=" + stubs}, protos...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH="+stubs+string(os.PathListSeparator)+".")
}

// need skips the test if the probe fails, unless all tools are required.
func need(t *testing.T, debianPackages, probe string, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), probe, args...).CombinedOutput()
	tooltest.Need(t, fmt.Sprintf("the Debian packages %s (%s)", debianPackages, bytes.TrimSpace(output)), err)
}

// process is a running testdata/driver.py.
type process struct {
	questions *json.Encoder
	answers   *json.Decoder
}

type answer struct {
	Version       uint64
	Digest, Error string
	// Nodes has "ID@ADDRESS,..." for each key, or "" where the lookup fails.
	Nodes []string
}

func startPython(t *testing.T, env []string, servers ...string) *process {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(interpreter, "testdata/driver.py", strings.Join(servers, ","))
	cmd.Env, cmd.Stderr = env, &stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
		require.NoError(t, stdin.Close())
		err := cmd.Wait()
		t.Logf("Python's log:\n%s", &stderr)
		require.NoError(t, err)
		require.NotContains(t, stderr.String(), "Traceback")
	})
	return &process{json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

func (p *process) ask(t *testing.T, keys []string) answer {
	t.Helper()
	encoded := make([]string, len(keys))
	for i, key := range keys {
		encoded[i] = hex.EncodeToString([]byte(key))
	}
	require.NoError(t, p.questions.Encode(encoded))
	var a answer
	require.NoError(t, p.answers.Decode(&a))
	return a
}

const patience = 30 * time.Second

// await polls until the watcher's state is as wanted.
func (p *process) await(t *testing.T, wanted func(answer) bool) answer {
	t.Helper()
	deadline := time.Now().Add(patience)
	for {
		a := p.ask(t, nil)
		if wanted(a) {
			return a
		}
		require.True(t, time.Now().Before(deadline), "Python is stuck at %+v", a)
		time.Sleep(2 * time.Millisecond)
	}
}

func (p *process) awaitError(t *testing.T, text string) answer {
	t.Helper()
	return p.await(t, func(a answer) bool { return strings.Contains(a.Error, text) })
}
