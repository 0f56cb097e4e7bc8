package client_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

func cacheFile(t *testing.T) string { return filepath.Join(t.TempDir(), "rings", "ring.cache") }

func cacheFileOf(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "ring.cache")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// format1 must never be regenerated: it stands for the files that services have.
func format1(t *testing.T) []byte {
	content, err := os.ReadFile("testdata/format1.cache")
	require.NoError(t, err)
	return content
}

func TestStartsFromTheCacheFileInAnOutage(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	operator, file := cluster.direct(0), client.WithCacheFile(cacheFile(t))
	add(t, operator, "a")
	earlier := cluster.client()
	r := watch(t, earlier, "", file)
	require.NoError(t, r.WaitForVersion(bounded(t), add(t, operator, "b").GetVersion()))
	require.NoError(t, earlier.Close())
	confirmed := r.Status().Confirmed

	cluster.cut(0)
	add(t, operator, "c")
	r = watch(t, cluster.client(), "", file)
	assert.Equal(t, []string{"a", "b"}, ids(r.Snapshot().Nodes()))
	assert.WithinDuration(t, confirmed, reports(t, r, client.ErrUnavailable).Confirmed, time.Microsecond)

	cluster.mend(0)
	converges(t, r, "a", "b", "c")
}

func TestCacheFileFollowsChangesWithoutClose(t *testing.T) {
	t.Parallel()
	c, path := newClient(t, coordinatortest.Embedded(t).Addr), cacheFile(t)
	watch(t, c, "", client.WithCacheFile(path))
	for _, id := range []string{"first-node", "second-node"} {
		add(t, c, id)
		eventually(t, func(t *assert.CollectT) {
			content, _ := os.ReadFile(path)
			assert.True(t, bytes.Contains(content, []byte(id)))
		})
	}
}

func TestWatchPrefersALiveCoordinatorToTheFile(t *testing.T) {
	t.Parallel()
	c, file := newClient(t, coordinatortest.Embedded(t).Addr), client.WithCacheFile(cacheFile(t))
	require.NoError(t, watch(t, c, "", file).Close())
	add(t, c, "a")
	began := time.Now()
	r := watch(t, c, "", file)
	// Only a machine too busy to answer within a second may see the file's version.
	if time.Since(began) < time.Second {
		assert.Equal(t, []string{"a"}, ids(r.Snapshot().Nodes()))
	}
	converges(t, r, "a")
}

func TestCacheFileDoesNotReviveADeletedRing(t *testing.T) {
	t.Parallel()
	c, file := newClient(t, coordinatortest.Embedded(t).Addr), client.WithCacheFile(cacheFile(t))
	require.NoError(t, watch(t, c, "", file).Close())
	_, err := c.API().DeleteRing(t.Context(), &pb.DeleteRingRequest{})
	require.NoError(t, err)
	eventually(t, func(collect *assert.CollectT) {
		_, err := c.Watch(t.Context(), "", file)
		assert.ErrorIs(collect, err, client.ErrRingNotFound)
	})
}

func TestOpensFormat1(t *testing.T) {
	t.Parallel()
	// A deadline shorter than the wait for a coordinator still yields the file's ring.
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	r, err := newClient(t, deadAddress(t)).Watch(ctx, "default", client.WithCacheFile(cacheFileOf(t, format1(t))))
	require.NoError(t, err)
	assert.Equal(t, uint64(3), r.Version())
	assert.Equal(t, "6afa76e5177ad8d6", r.Snapshot().Digest())
	assert.Equal(t, &client.Node{ID: "node-1", Address: "10.0.0.1:11211", Weight: 1, Zone: "zone-1"}, r.Snapshot().Nodes()[1])
	nodes, err := r.AppendReplicas(nil, "user:42")
	require.NoError(t, err)
	assert.Equal(t, []string{"node-0", "node-1"}, ids(nodes))
}

func TestOpensFormat1WithPinsAndHotKeys(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("testdata/format1-tuned.cache")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	r, err := newClient(t, deadAddress(t)).Watch(ctx, "tuned", client.WithCacheFile(cacheFileOf(t, content)))
	require.NoError(t, err)
	for key, want := range map[string][]string{"user:1": {"n3", "n0"}, "user:2": {"n1", "n2"}, "user:3": {"n0", "n2", "n3"}} {
		readers, err := r.Snapshot().AppendReaders(nil, key)
		require.NoError(t, err)
		assert.Subset(t, want, ids(readers), key)
		nodes, err := r.AppendReplicas(nil, key)
		require.NoError(t, err)
		assert.Equal(t, want[:2], ids(nodes), key)
	}
	assert.True(t, r.Snapshot().IsHot("user:3"))
}

func TestCacheFileRefusesAnotherStore(t *testing.T) {
	t.Parallel()
	c, path := newClient(t, coordinatortest.Embedded(t).Addr), cacheFileOf(t, format1(t))
	add(t, c, "stranger")
	r := watch(t, c, "", client.WithCacheFile(path))
	reports(t, r, client.ErrWrongStore)
	assert.Equal(t, []string{"node-0", "node-1", "node-2"}, ids(r.Snapshot().Nodes()))
	require.NoError(t, r.Close())
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, format1(t), content)
}

func TestDamagedCacheFileIsNeverUsed(t *testing.T) {
	t.Parallel()
	c, good := newClient(t, deadAddress(t)), format1(t)
	path := cacheFileOf(t, nil)
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	open := func(name string, content []byte) error {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		_, err := c.Watch(expired, name, client.WithCacheFile(path))
		return err
	}
	require.NoError(t, open("default", good))
	require.Error(t, open("other", good))
	for i := range good {
		flipped := slices.Clone(good)
		flipped[i] ^= 1
		require.Error(t, open("default", flipped), "a bit flipped in byte %d", i)
		require.Error(t, open("default", good[:i]), "cut to %d bytes", i)
	}
}

func TestDamagedCacheFileIsReplaced(t *testing.T) {
	t.Parallel()
	var log logBuffer
	c, file := newClient(t, coordinatortest.Embedded(t).Addr, log.option()), client.WithCacheFile(cacheFileOf(t, format1(t)[:50]))
	add(t, c, "a")
	require.NoError(t, watch(t, c, "", file).Close())
	assert.Contains(t, log.String(), "it is damaged")
	assert.Equal(t, []string{"a"}, ids(watch(t, newClient(t, deadAddress(t)), "", file).Snapshot().Nodes()))
}

func TestUnwritableCacheFileStopsNoUpdate(t *testing.T) {
	t.Parallel()
	c, obstacle := newClient(t, coordinatortest.Embedded(t).Addr), cacheFileOf(t, nil)
	file := client.WithCacheFile(filepath.Join(obstacle, "ring.cache"))
	r, closed := watch(t, c, "", file), watch(t, c, "", file)
	add(t, c, "a")
	converges(t, r, "a")
	eventually(t, func(t *assert.CollectT) { assert.ErrorContains(t, r.Status().CacheErr, obstacle) })
	require.ErrorContains(t, closed.Close(), obstacle)

	require.NoError(t, os.Remove(obstacle))
	eventually(t, func(t *assert.CollectT) { assert.NoError(t, r.Status().CacheErr) })
}

func TestAnotherFileIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	path := cacheFileOf(t, []byte("notes"))
	r, err := newClient(t, coordinatortest.Embedded(t).Addr).Watch(t.Context(), "", client.WithCacheFile(path))
	require.NoError(t, err)
	require.ErrorContains(t, r.Close(), "not a cache file")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "notes", string(content))
}
