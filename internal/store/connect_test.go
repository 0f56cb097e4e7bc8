package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestTheEmbeddedEtcdHasNoQuotaAndCompactsAsItStarts(t *testing.T) {
	t.Parallel()
	config := Config{DataDir: t.TempDir()}
	first, err := Open(t.Context(), config)
	require.NoError(t, err)
	old, err := first.etcd.Put(t.Context(), "key", "old")
	require.NoError(t, err)
	_, err = first.etcd.Put(t.Context(), "key", "new")
	require.NoError(t, err)
	require.NoError(t, first.Close())

	s := open(t, config)
	_, err = s.etcd.Get(t.Context(), "key", clientv3.WithRev(old.Header.GetRevision()))
	require.ErrorIs(t, err, rpctypes.ErrCompacted)
	status, err := s.etcd.Status(t.Context(), "")
	require.NoError(t, err)
	assert.Negative(t, status.DbSizeQuota)
}
