package compat

import (
	"os"
	"testing"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/tooltest"
)

func TestSpymemcached(t *testing.T) {
	t.Parallel()
	const jar = "/usr/share/java/spymemcached.jar"
	_, err := os.Stat(jar)
	tooltest.Need(t, "the Debian package libspymemcached-java", err)
	// Only a java that comes with a compiler runs a source file.
	needProgram(t, "default-jdk-headless", "javac")

	NewRig(t).agreeOnPools(t, &pb.Settings{Scheme: "spymemcached"}, samplePools(Random(t), NodeCounts()),
		"java", "-XX:TieredStopAtLevel=1", "-cp", jar, "testdata/Spymemcached.java")
}
