package compat

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/tooltest"
)

func TestLibmemcached(t *testing.T) {
	t.Parallel()
	compiler := needProgram(t, "gcc", "cc")
	findHeader := exec.CommandContext(t.Context(), compiler, "-E", "-")
	findHeader.Stdin = strings.NewReader("#include <libmemcached/memcached.h>\n")
	tooltest.Need(t, "the Debian package libmemcached-dev", findHeader.Run())

	program := filepath.Join(t.TempDir(), "libmemcached")
	outputLines(t, "", compiler, "-Wall", "-Werror", "-o", program, "testdata/libmemcached.c", "-lmemcached")
	rig, random := NewRig(t), Random(t)
	rig.agreeOnPools(t, &pb.Settings{Scheme: "libmemcached"}, samplePools(random, NodeCounts()), program)
	for _, hash := range hashesOf(t, "libmemcached")[1:] {
		t.Run(hash, func(t *testing.T) {
			if hashkitName(hash) == "hsieh" {
				t.Skip("Debian builds libmemcached without this hash; only nutcracker checks it")
			}
			pools := []pool{randomPool(random, "weighted", Weights(random, 25))}
			rig.agreeOnPools(t, &pb.Settings{Scheme: "libmemcached", Hash: hash}, pools, program, hashkitName(hash))
		})
	}
}
