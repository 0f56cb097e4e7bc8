package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/manualtest"
)

// reader follows the README from the top. Only the ports differ from what it shows.
type reader struct {
	user
	server string
}

func TestReadme(t *testing.T) {
	t.Parallel()
	r := &reader{user: newUser(t)}
	r.env = append(r.env, "RINGWARD_LISTEN=127.0.0.1:0", "RINGWARD_HTTP=127.0.0.1:0")
	var languages []string
	for _, block := range manualtest.Read(t, "README.md").Blocks {
		switch {
		case block.Text == "go test ./...\n":
			continue // that is this test
		case block.Language == "sh":
			r.server = r.start(r.typed(block.Text)).address()
			r.env = append(r.env, "RINGWARD_SERVER="+r.server)
		case block.Language == "console":
			for _, command := range block.Commands() {
				r.expect(command.Output, r.typed(command.Line))
			}
		case block.Language == "go":
			r.runProgram(block.Text)
		}
		languages = append(languages, block.Language)
	}
	assert.Equal(t, []string{"sh", "console", "go"}, languages, "each block must be one that this test runs")
}

// typed is a line of the README, with the built program in place of building it again.
func (r *reader) typed(line string) *exec.Cmd {
	args, ok := strings.CutPrefix(line, "go run ./cmd/coordinator ")
	require.True(r.t, ok, "cannot run %q", line)
	return r.command(binary, strings.Fields(args)...)
}

func (r *reader) expect(shown string, cmd *exec.Cmd) {
	output, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "%s: %s", cmd, output)
	assert.Equal(r.t, shown+"\n", string(output), cmd.String())
}

func (r *reader) runProgram(source string) {
	const shownServer = "127.0.0.1:7400"
	require.Contains(r.t, source, shownServer)
	shown := regexp.MustCompile(`// Output: (.*)`).FindStringSubmatch(source)
	require.NotNil(r.t, shown, "the program shows no output")
	file, program := filepath.Join(r.dir, "main.go"), filepath.Join(r.dir, "service")
	require.NoError(r.t, os.WriteFile(file, []byte(strings.ReplaceAll(source, shownServer, r.server)), 0o600))
	output, err := exec.CommandContext(r.t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", program, file).CombinedOutput()
	require.NoError(r.t, err, "%s", output)
	r.expect(shown[1], r.command(program))
}
