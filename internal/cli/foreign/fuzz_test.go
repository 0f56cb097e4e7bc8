package foreign

import (
	"bytes"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/ringtest"
)

func fuzzImporter(f *testing.F, read func(io.Reader, string) (*Cluster, error), sample string, pools ...string) {
	seed, err := os.ReadFile("testdata/" + sample)
	require.NoError(f, err)
	for _, pool := range pools {
		f.Add(seed, pool)
	}
	f.Fuzz(func(t *testing.T, file []byte, pool string) {
		if cluster, err := read(bytes.NewReader(file), pool); err == nil {
			require.NotEmpty(t, cluster.Nodes)
			cluster.Inherit(cluster.Nodes)
			ringtest.ExerciseRequest(t, &pb.ApplyRingRequest{Settings: cluster.Settings, Nodes: cluster.Nodes})
		}
	})
}

func FuzzTwemproxy(f *testing.F) {
	fuzzImporter(f, ReadTwemproxy, "nutcracker.yml", "sessions", "pages")
}

func FuzzNodetool(f *testing.F) { fuzzImporter(f, ReadNodetool, "nodetool.txt", "") }

func FuzzKetama(f *testing.F) {
	fuzzImporter(f, func(file io.Reader, _ string) (*Cluster, error) { return ReadKetama(file) }, "ketama.servers", "")
}
