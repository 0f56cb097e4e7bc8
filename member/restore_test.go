package member_test

import (
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/backup"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/handoff"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

// backUp gives what restores the backup.
type backUp func(*testing.T, *etcdtest.Etcd, pb.CoordinatorServiceClient) (restore func())

func TestClaimsItsCopiesAfterARestoreOfEtcd(t *testing.T) {
	claimsItsCopies(t, func(_ *testing.T, etcd *etcdtest.Etcd, _ pb.CoordinatorServiceClient) func() {
		snapshot := etcd.Backup()
		return func() { etcd.Restore(snapshot) }
	})
}

func TestClaimsItsCopiesAfterAForcedRestore(t *testing.T) {
	claimsItsCopies(t, func(t *testing.T, _ *etcdtest.Etcd, api pb.CoordinatorServiceClient) func() {
		download, err := api.Backup(t.Context(), &pb.BackupRequest{})
		require.NoError(t, err)
		file, err := io.ReadAll(backup.Chunks(nil, download.Recv))
		require.NoError(t, err)
		return func() {
			upload, err := api.Restore(t.Context())
			require.NoError(t, err)
			require.NoError(t, upload.Send(&pb.RestoreRequest{Data: file, Force: true}))
			_, err = upload.CloseAndRecv()
			require.NoError(t, err)
		}
	})
}

func claimsItsCopies(t *testing.T, take backUp) {
	t.Parallel()
	const shards = 8
	etcd := etcdtest.Start(t)
	c := clusterOn(t, coordinatortest.OnEtcd(t, etcd.Endpoint), handoffSettings(shards, 1))
	depots := map[string]*depot{"a": c.depot("a", doNothing, leastLease)}
	c.settle()
	restore := take(t, etcd, c.API)
	depots["b"] = c.depot("b", doNothing, leastLease)
	c.settle()

	type holding struct {
		id    string
		token uint64
	}
	var want []holding
	keys := keys(c.view(), shards)
	for _, key := range keys {
		node, err := c.view().Lookup(key)
		require.NoError(t, err)
		call := depots[node.ID].enter(key)
		want = append(want, holding{node.ID, call.Token()})
		require.NoError(t, call.Exit())
	}

	for range 2 {
		epoch := c.view().Epoch()
		restore()
		eventually(t, func(t *assert.CollectT) {
			r := ring.HeldBy(c.view())
			require.Greater(t, r.Stamp().Epoch, epoch)
			require.True(t, r.Handoff().Frozen())
			var got []holding
			for number := range shards {
				shard := r.Handoff().Shard(number)
				for _, held := range slices.DeleteFunc(slices.Clone(shard.Copies), func(c handoff.Copy) bool { return !c.Current() }) {
					got = append(got, holding{r.Node(held.Slot).GetId(), shard.Token})
				}
			}
			assert.Equal(t, want, got)
		})
		for _, d := range depots {
			assert.False(t, slices.ContainsFunc(keys, d.isPrimary))
		}
	}
	assert.Equal(t, causes{"a": up, "b": up}, c.causes())
}

func TestLeaveOutlastsARestoreThatForgetsTheNode(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t)
	c := clusterOn(t, coordinatortest.OnEtcd(t, etcd.Endpoint), handoffSettings(8, 1))
	snapshot := etcd.Backup()
	a := c.depot("a", doNothing, leastLease)
	require.NoError(t, a.enter("key").Exit())
	inBackground(t, a.Leave)
	c.awaitLeaving(1)

	etcd.Restore(snapshot)
	eventually(t, func(t *assert.CollectT) {
		response, err := c.API.GetRing(c.t.Context(), &pb.GetRingRequest{})
		require.NoError(t, err)
		require.True(t, response.GetRing().GetProgress().GetFrozen())
		require.EqualValues(t, 8, response.GetRing().GetProgress().GetCopies())
		assert.Equal(t, pb.Departure_DEPARTURE_LEAVING, response.GetRing().GetNodes()[0].GetDeparture())
	})
	assert.NoError(t, a.Err())
}
