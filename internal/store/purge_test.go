package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

func TestTheLogBehindASnapshotIsDeletedAndNotMissed(t *testing.T) {
	config := Config{DataDir: t.TempDir()}
	s := open(t, config)
	files, err := filepath.Glob(filepath.Join(datadir.ToWALDir(filepath.Join(config.DataDir, "etcd")), "*.wal"))
	require.NoError(t, err)
	require.Len(t, files, 1)

	// The first half of the writes fills a file, and a snapshot falls in the second.
	const writes = 250
	filler := strings.Repeat("x", int(wal.SegmentSizeBytes)/(writes/2))
	for i := range writes {
		if i > writes/2 {
			filler = ""
		}
		_, err := s.etcd.Put(t.Context(), "filler", filler)
		require.NoError(t, err)
	}
	last := s.must(put("cache", "a"))
	require.Eventually(t, func() bool {
		_, err := os.Stat(files[0])
		return os.IsNotExist(err)
	}, patience, tick)

	s.close()
	assert.Equal(t, last.GetStamp().GetDigest(), open(t, config).latest("cache").Stamp().Digest)
}
