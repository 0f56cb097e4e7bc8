package python

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/hotkeytest"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/store"
)

// pair is both clients on one ring.
type pair struct {
	*testing.T
	api    pb.CoordinatorServiceClient
	ring   *client.Ring
	python *process
	keys   []string
}

func newPair(t *testing.T, env []string, server string) *pair {
	t.Helper()
	c := coordinatortest.Client(t, server)
	ring, err := c.Watch(t.Context(), "")
	require.NoError(t, err)
	return &pair{t, c.API(), ring, startPython(t, env, server), sampleKeys()}
}

func sampleKeys() []string {
	keys := []string{"", "{}", "{}{a}", "{a", "a}", "}{a}", "{{a}}", "{a}{b}", "\x00", strings.Repeat("k", 64<<10), strings.Repeat("é", 32<<10+1)}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 500 {
		binary := make([]byte, random.IntN(300))
		for j := range binary {
			binary[j] = byte(random.Uint32())
		}
		keys = append(keys, fmt.Sprint("user:", i), fmt.Sprint("ключ-鍵-🔑", i), fmt.Sprintf("cart:{user:%d}:é", i), string(binary))
	}
	return keys
}

// changed checks that the clients agree on the version that a change made.
func (p *pair) changed(response interface{ GetResult() *pb.ChangeResult }, err error) {
	p.Helper()
	require.NoError(p, err)
	ctx, cancel := context.WithTimeout(p.Context(), patience)
	defer cancel()
	require.NoError(p, p.ring.WaitForVersion(ctx, response.GetResult().GetStamp().GetVersion()))
	p.agree(p.ring.Snapshot())
}

func (p *pair) agree(view *client.View) {
	p.Helper()
	p.python.await(p.T, func(a answer) bool {
		// A resynchronisation would hide a delta that Python applies wrongly.
		require.NotContains(p, a.Error, "Corrupt")
		return a.Version == view.Version()
	})
	got := p.python.ask(p.T, p.keys)
	require.Equal(p, view.Digest(), got.Digest)
	for i, key := range p.keys {
		nodes, _ := view.AppendReplicas(nil, key)
		var want []string
		for _, node := range nodes {
			want = append(want, node.ID+"@"+node.Address)
		}
		require.Equal(p, strings.Join(want, ","), got.Nodes[i], "key %.80q at version %d", key, view.Version())
	}
}

func (p *pair) set(settings *pb.Settings) {
	p.Helper()
	p.changed(p.api.UpdateRing(p.Context(), &pb.UpdateRingRequest{Settings: settings}))
}

func node(i int) *pb.Node {
	return &pb.Node{Id: fmt.Sprint("nœud-", i), Address: fmt.Sprintf("10.0.0.%d:80", i), Zone: fmt.Sprint("zone-", i%3)}
}

// churn makes every kind of change to nodes and pins, in a random order.
func (p *pair) churn(random *rand.Rand) {
	ctx := p.Context()
	for _, kind := range random.Perm(12) {
		view := p.ring.Snapshot()
		nodes := view.Nodes()
		var ids []string
		for _, i := range random.Perm(len(nodes)) {
			ids = append(ids, nodes[i].ID)
		}
		fresh := node(100 + int(view.Version()))
		switch kind {
		case 0:
			p.changed(p.api.AddNode(ctx, &pb.AddNodeRequest{Node: fresh}))
		case 1:
			p.changed(p.api.RemoveNode(ctx, &pb.RemoveNodeRequest{Ids: ids[:1]}))
		case 2:
			p.changed(p.api.ReplaceNode(ctx, &pb.ReplaceNodeRequest{OldId: ids[0], NewId: fresh.GetId(), Address: &fresh.Address}))
		case 3:
			p.changed(p.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Id: ids[0], Weight: new(0.5 + 2*random.Float64())}))
		case 4:
			p.changed(p.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Id: ids[0], Drained: new(true)}))
		case 5, 6, 7:
			p.changed(p.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Id: ids[0], Down: new(true)}))
		case 8, 9:
			p.changed(p.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Id: ids[0], Down: new(false), Drained: new(false)}))
		default:
			p.changed(p.api.ApplyRing(ctx, &pb.ApplyRingRequest{Pins: randomPins(random, ids)}))
		}
	}
}

// randomPins are dense enough for pins of keys to fall on pinned shards, and for stand-ins to cross them.
func randomPins(random *rand.Rand, ids []string) *pb.Pins {
	someNodes := func() (some []string) {
		for _, i := range random.Perm(len(ids))[:1+random.IntN(4)] {
			some = append(some, ids[i])
		}
		return some
	}
	pins := &pb.Pins{}
	for i, shard := range random.Perm(100)[:40] {
		pins.Pins = append(pins.Pins,
			&pb.Pin{Target: &pb.Pin_Shard{Shard: uint32(shard)}, NodeIds: someNodes()},
			&pb.Pin{Key: fmt.Sprint("user:", i), NodeIds: someNodes()})
	}
	return pins
}

func TestAgreesWithGoThroughChanges(t *testing.T) {
	t.Parallel()
	env, ctx := generateStubs(t), t.Context()
	config := store.Config{DataDir: t.TempDir()}
	first := &pb.ApplyRingRequest{Ring: "default", Settings: &pb.Settings{Shards: new(uint32(100)), HashTag: new("{}")}}
	for i := range 8 {
		first.Nodes = append(first.Nodes, node(i))
	}
	require.NoError(t, hotkeytest.Seed(ctx, config, first, map[string][]string{"user:1": {node(1).GetId(), node(2).GetId()}}))
	coordinator := coordinatortest.Start(t, config)
	proxy := nettest.NewProxy(t, coordinator.Addr)
	p := newPair(t, env, proxy.Addr)
	require.True(t, p.ring.Snapshot().IsHot("user:1"))
	p.agree(p.ring.Snapshot())

	random := rand.New(rand.NewPCG(7, 7))
	p.churn(random)
	p.set(&pb.Settings{Replicas: new(uint32(2))})
	p.churn(random)
	p.set(&pb.Settings{HotKeys: new(false), Shards: new(uint32(300))})

	coordinator.Stop()
	p.python.awaitError(t, "Unavailable")
	p.agree(p.ring.Snapshot())
	proxy.Retarget(coordinatortest.Start(t, config).Addr)
	p.set(&pb.Settings{Replicas: new(uint32(4))})
	p.churn(random)
	p.changed(p.api.ApplyRing(ctx, &pb.ApplyRingRequest{Pins: &pb.Pins{}}))

	var ids []string
	for _, n := range p.ring.Snapshot().Nodes() {
		ids = append(ids, n.ID)
	}
	force := &pb.ChangeOptions{Force: true}
	p.changed(p.api.RemoveNode(ctx, &pb.RemoveNodeRequest{Ids: ids[2:], Options: force}))
	p.changed(p.api.RemoveNode(ctx, &pb.RemoveNodeRequest{Ids: ids[:2], Options: force}))

	// A table of 1.2 MB comes in two parts.
	p.set(&pb.Settings{Replicas: new(uint32(1)), Shards: new(uint32(600_000))})
	p.changed(p.api.ApplyRing(ctx, &pb.ApplyRingRequest{Nodes: first.GetNodes()}))
}

func TestAgreesWithGoAsAllNodesGoDown(t *testing.T) {
	t.Parallel()
	env, ctx := generateStubs(t), t.Context()
	p := newPair(t, env, serveRing(t).Addr)
	// Most of these are too light to own a shard, and stand in only once the heavy ones are down.
	var nodes []*pb.Node
	for i, weight := range []float64{900, 1, 1, 900, 1, 1} {
		nodes = append(nodes, node(9-i))
		nodes[i].Weight = &weight
	}
	p.changed(p.api.ApplyRing(ctx, &pb.ApplyRingRequest{Nodes: nodes}))
	p.changed(p.api.RemoveNode(ctx, &pb.RemoveNodeRequest{Ids: []string{node(0).GetId()}}))
	p.changed(p.api.AddNode(ctx, &pb.AddNodeRequest{Node: node(1)}))
	for _, n := range append(nodes, node(1)) {
		p.changed(p.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Id: n.GetId(), Down: new(true)}))
		p.set(&pb.Settings{OnDown: "fail"})
		p.set(&pb.Settings{OnDown: "reroute"})
	}
}

// serveRing starts a coordinator whose default ring has one node.
func serveRing(t *testing.T) *coordinatortest.Coordinator {
	t.Helper()
	c := coordinatortest.Embedded(t)
	_, err := c.API.ApplyRing(t.Context(), &pb.ApplyRingRequest{Settings: &pb.Settings{Shards: new(uint32(64))}, Nodes: []*pb.Node{node(0)}})
	require.NoError(t, err)
	return c
}

func TestKeepsItsRingWhenItCannotFollow(t *testing.T) {
	t.Parallel()
	env := generateStubs(t)
	proxy := nettest.NewProxy(t, serveRing(t).Addr)
	other := serveRing(t)
	p := newPair(t, env, proxy.Addr)
	before := p.ring.Snapshot()
	p.agree(before)

	_, err := p.api.UpdateRing(t.Context(), &pb.UpdateRingRequest{Settings: &pb.Settings{Handoff: new(true)}})
	require.NoError(t, err)
	p.python.awaitError(t, "Unsupported: this client does not implement the setting 'handoff'")
	p.agree(before)

	proxy.Retarget(other.Addr)
	require.Contains(t, p.python.awaitError(t, "Refused").Error, "store")
	p.agree(before)
}

func TestLookupCommand(t *testing.T) {
	t.Parallel()
	env, c := generateStubs(t), serveRing(t)
	_, err := c.API.CreateRing(t.Context(), &pb.CreateRingRequest{Ring: "classic", Settings: &pb.Settings{Scheme: "vnodes"}})
	require.NoError(t, err)
	for ring, want := range map[string]string{
		"default": "user:42\tnœud-0\n",
		"classic": "lookup: this client does not implement the scheme 'vnodes'",
		"missing": `lookup: ring "missing"`,
	} {
		cmd := exec.CommandContext(t.Context(), interpreter, "lookup.py", "--server", c.Addr, "--ring", ring, "user:42")
		cmd.Env = env
		output, err := cmd.CombinedOutput()
		require.Contains(t, string(output), want)
		require.Equal(t, ring == "default", err == nil)
	}
}
