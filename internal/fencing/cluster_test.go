//go:build unix

package fencing

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

// cluster is a ring with handoff, and the operator's hands.
type cluster struct {
	t      *testing.T
	etcd   *etcdtest.Etcd
	client *client.Client
	ring   *client.Ring
	// template is what all members have in common.
	template memberConfig
	// a is the node that most faults strike.
	a *node
}

// setup says how a cluster's members keep their counters.
type setup struct {
	// failover gives each shard a backup, and keeps it in an outside store. Otherwise
	// its only copy is on its primary's disk.
	failover  bool
	unguarded bool
}

// newCluster returns once nodes a, b and c have their shards.
func newCluster(t *testing.T, s setup) *cluster {
	c := &cluster{t: t, etcd: etcdtest.Start(t, etcdtest.NoSync)}
	c.template = memberConfig{Coordinator: coordinatortest.OnEtcd(t, c.etcd.Endpoint).Addr, Unguarded: s.unguarded}
	// One move at a time spreads a rebalance over many calls.
	settings := &pb.Settings{Handoff: new(true), Shards: new(uint32(shards)), MaxMoves: new(uint32(1))}
	if s.failover {
		c.template.Outside, settings.Replicas = startOutside(t), new(uint32(2))
	}
	c.client = coordinatortest.Client(t, c.template.Coordinator)
	_, err := c.client.API().CreateRing(t.Context(), &pb.CreateRingRequest{Ring: ringName, Settings: settings})
	require.NoError(t, err)
	c.ring, err = c.client.Watch(t.Context(), ringName)
	require.NoError(t, err)

	c.a = c.start("a")
	c.start("b")
	c.start("c")
	c.awaitSettled("a", "b", "c")
	return c
}

func (c *cluster) start(id string) *node {
	config := c.template
	config.ID, config.Disk = id, filepath.Join(c.t.TempDir(), "counters")
	n := newNode(c.t, config)
	n.start()
	return n
}

func (c *cluster) setDrained(n *node, drained bool) {
	_, err := c.client.API().UpdateNode(c.t.Context(), &pb.UpdateNodeRequest{Ring: ringName, Id: n.ID, Drained: &drained})
	require.NoError(c.t, err)
}

func (c *cluster) removeByForce(n *node) {
	_, err := c.client.RemoveNode(c.t.Context(), ringName, n.ID, client.Force())
	require.NoError(c.t, err)
}

// await returns once the stored ring passes a check, and the callers have that version.
func (c *cluster) await(check func(*assert.CollectT, *pb.Ring)) {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) {
		response, err := c.client.API().GetRing(c.t.Context(), &pb.GetRingRequest{Ring: ringName, Read: &pb.ReadOptions{Linearizable: true}})
		require.NoError(t, err)
		check(t, response.GetRing())
		assert.Equal(t, response.GetRing().GetDigest(), c.ring.Snapshot().Digest())
	}, patience, poll)
}

// awaitSettled returns once just these nodes are up, and nothing is left to move.
func (c *cluster) awaitSettled(up ...string) {
	c.t.Helper()
	c.await(func(t *assert.CollectT, r *pb.Ring) {
		for _, n := range r.GetNodes() {
			assert.Equal(t, slices.Contains(up, n.GetId()), n.GetState() == pb.NodeState_NODE_STATE_UP, "%v", n)
		}
		assert.EqualValues(t, len(up), r.GetNodeCount()-r.GetDownCount()-r.GetDrainedCount())
		p := r.GetProgress()
		assert.Zero(t, p.GetMovesLeft()+p.GetStepsPending()+p.GetShardsUnavailable(), "%v", p)
	})
}
