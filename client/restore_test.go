package client_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

// backedUp is a cluster whose backup has node a, and a ring that has gone on to b and c.
func backedUp(t *testing.T) (_ *cluster, backup string, _ *client.Ring) {
	cluster := newCluster(t, 1)
	c := cluster.client()
	add(t, c, "a")
	backup = cluster.etcd.Backup()
	add(t, c, "b", "c")
	r := watch(t, c, "")
	converges(t, r, "a", "b", "c")
	return cluster, backup, r
}

// restoreUnseen restores etcd under a new coordinator, which cannot know of the
// lost versions, and which the ring does not reach before mend.
func (c *cluster) restoreUnseen(backup string) {
	c.stop(0)
	c.etcd.Restore(backup)
	c.coordinators[0] = coordinatortest.OnEtcd(c.t, c.etcd.Endpoint)
}

func TestFollowsRestoresUnderARunningCoordinator(t *testing.T) {
	t.Parallel()
	cluster, backup, r := backedUp(t)
	for _, id := range []string{"x", "y"} {
		epoch := r.Snapshot().Epoch()
		cluster.etcd.Restore(backup)
		add(t, cluster.direct(0), id)
		converges(t, r, "a", id)
		assert.Greater(t, r.Snapshot().Epoch(), epoch)
	}
}

func TestFollowsARestoreThatNoCoordinatorSaw(t *testing.T) {
	t.Parallel()
	for name, added := range map[string][]string{
		"to a lower version":  nil,
		"to the same version": {"x", "y"},
		"to a higher version": {"x", "y", "z"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster, backup, r := backedUp(t)
			cluster.restoreUnseen(backup)
			add(t, cluster.direct(0), added...)
			cluster.mend(0)
			converges(t, r, append([]string{"a"}, added...)...)
		})
	}
}

func TestFollowsASecondRestoreToALowerEpoch(t *testing.T) {
	t.Parallel()
	cluster, backup, r := backedUp(t)
	cluster.etcd.Restore(backup)
	add(t, cluster.direct(0), "x")
	converges(t, r, "a", "x")
	raised := r.Snapshot().Epoch()

	cluster.restoreUnseen(backup)
	add(t, cluster.direct(0), "y")
	cluster.mend(0)
	converges(t, r, "a", "y")
	assert.Greater(t, r.Snapshot().Epoch(), raised)
}

func TestRefusesAWipedStore(t *testing.T) {
	t.Parallel()
	cluster, backup, r := backedUp(t)
	last := r.Snapshot()
	cluster.etcd.Wipe()
	reports(t, r, client.ErrUnavailable)

	_, err := cluster.direct(0).API().AddNode(bounded(t), &pb.AddNodeRequest{Node: &pb.Node{Id: "first-to-return"}, Options: &pb.ChangeOptions{Force: true}})
	require.NoError(t, err)
	status := reports(t, r, client.ErrWrongStore)
	require.ErrorContains(t, status.Err, "wiped")
	assert.Same(t, last, r.Snapshot())

	cluster.restoreUnseen(backup)
	cluster.mend(0)
	converges(t, r, "a")
}
