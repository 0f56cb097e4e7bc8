package client_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

func TestSplitStaysInSightAsTheRingChanges(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	for i, settings := range []*pb.Settings{{}, {HashTag: new("{}")}, {HashTag: new("11")}, {Scheme: "vnodes", Hash: "crc32"}} {
		name := fmt.Sprint("ring-", i)
		apply(t, c, name, settings, 6)
		r := watch(t, c, name)
		before := r.Snapshot()
		apply(t, c, name, settings, 9)
		markDown(t, c, r, name, "node-0")
		changed := 0
		for k := range 50 {
			key := fmt.Sprintf("likes:{post}:%d", k)
			was, err := before.SplitKey(key, 4)
			require.NoError(t, err)
			is, err := r.Snapshot().SplitKey(key, 4)
			require.NoError(t, err)
			wider, _ := r.Snapshot().SplitKey(key, 5)
			nodes := map[string]bool{}
			for _, subKey := range is.Write {
				node, _ := r.Lookup(subKey)
				nodes[node.ID] = true
			}
			require.Len(t, nodes, 4)
			require.Len(t, is.Write, 4)
			require.Equal(t, was.Read, is.Read)
			require.Subset(t, is.Read, append(was.Write, append(is.Write, key)...))
			require.Subset(t, wider.Read, is.Read)
			if !assert.ObjectsAreEqual(was.Write, is.Write) {
				changed++
			}
		}
		assert.Positive(t, changed)
	}
}

func TestSplitNamesAndRefusals(t *testing.T) {
	t.Parallel()
	c := newClient(t, coordinatortest.Embedded(t).Addr)
	r := watch(t, c, "")
	_, err := r.Snapshot().SplitKey("likes", 2)
	require.ErrorIs(t, err, client.ErrEmptyRing)
	require.NoError(t, r.WaitForVersion(bounded(t), add(t, c, "a", "b").GetVersion()))

	split, err := r.Snapshot().SplitKey("likes", 3)
	require.ErrorIs(t, err, client.ErrTooFewNodes)
	assert.Len(t, split.Write, 2)
	assert.Len(t, split.Read, 29)
	assert.Equal(t, []string{"likes", "0.a692bece:likes"}, split.Read[:2], "stored data has these names")

	for _, n := range []int{-1, 0, 257} {
		_, err = r.Snapshot().SplitKey("likes", n)
		require.ErrorContains(t, err, "use 1 to 256")
	}
	_, err = r.Snapshot().SplitKey(strings.Repeat("k", 1<<16-5), 2)
	require.ErrorIs(t, err, client.ErrKeyTooLong)
}
