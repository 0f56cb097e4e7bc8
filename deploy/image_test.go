package deploy_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// image is a stage of the Dockerfile.
type image struct {
	user                       string
	env, entrypoint, cmd, runs []string
}

// images has each stage by name, and the last under "".
func images(t *testing.T) map[string]*image {
	stages := map[string]*image{}
	for line := range strings.Lines(strings.ReplaceAll(read(t, "Dockerfile"), "\\\n", "")) {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch stage, words := stages[""], strings.Fields(rest); instruction {
		case "FROM":
			stage = &image{}
			if parent := stages[words[len(words)-3]]; parent != nil {
				stage.user, stage.env = parent.user, slices.Clone(parent.env)
			}
			stages[""], stages[words[len(words)-1]] = stage, stage
		case "ENV":
			stage.env = append(stage.env, words...)
		case "USER":
			stage.user = rest
		case "RUN":
			stage.runs = append(stage.runs, regexp.MustCompile(`^--mount=\S+`).ReplaceAllString(rest, ""))
		case "ENTRYPOINT":
			require.NoError(t, json.Unmarshal([]byte(rest), &stage.entrypoint))
		case "CMD":
			require.NoError(t, json.Unmarshal([]byte(rest), &stage.cmd))
		}
	}
	return stages
}

// container is what an engine starts from one of the images that the manual builds.
func container(t *testing.T, name string, entrypoint, args, env []string) process {
	target, known := map[string]string{"ringward": "", "ringward-etcd": "etcd"}[name]
	if !known {
		return process{argv: slices.Concat(entrypoint, args), env: env}
	}
	from := images(t)[target]
	if entrypoint == nil {
		if entrypoint = from.entrypoint; args == nil {
			args = from.cmd
		}
	}
	argv := slices.Concat(entrypoint, args)
	argv[0] = bin + "/" + argv[0]
	return process{argv: argv, env: slices.Concat(from.env, env)}
}

var built struct {
	sync.Once
	err error
}

// buildPrograms fills bin.
func buildPrograms(t *testing.T) {
	built.Do(func() {
		stage, sh := images(t)["build"], inCheckout(t).with("VERSION=v0.0.0-image")
		if exactBuild {
			sh = sh.with(stage.env...)
		}
		_, built.err = sh.try(strings.ReplaceAll(strings.Join(stage.runs, "\n"), "/out/", bin+"/"))
	})
	require.NoError(t, built.err)
}

func TestImage(t *testing.T) {
	need(t, "openssl")
	buildPrograms(t)
	for _, target := range []string{"", "etcd"} {
		assert.Equal(t, "65532:65532", images(t)[target].user)
	}
	assert.Contains(t, newShell(t).run("coordinator version"), "coordinator v0.0.0-image ")

	copied := strings.Fields(read(t, "../.dockerignore"))
	for dependency := range strings.FieldsSeq(inCheckout(t).run("go list -deps ./cmd/coordinator")) {
		if path, ours := strings.CutPrefix(dependency, "github.com/ringward/ringward/"); ours {
			assert.Contains(t, copied, "!"+strings.Split(path, "/")[0], ".dockerignore leaves out %s", path)
		}
	}

	s := newSite(t)
	alone := container(t, "ringward", nil, nil, []string{"RINGWARD_INSECURE=true"})
	alone.host, alone.mounts = "alone", map[string]string{"/data": t.TempDir()}
	s.start(alone)
	s.await("http://"+s.address("alone")+":7401/readyz", 200)
	assert.DirExists(t, alone.mounts["/data"]+"/ringward", "the embedded store is on the volume")
}
