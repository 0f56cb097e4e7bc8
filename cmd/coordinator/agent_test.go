package main

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
)

// agentFleet is a coordinator, agents that all stand for one listening program, and
// a caller's ring.
type agentFleet struct {
	user
	api     pb.CoordinatorServiceClient
	program string
	ring    *client.Ring
}

func newAgentFleet(t *testing.T) agentFleet {
	f := agentFleet{user: newUser(t), program: nettest.NewProxy(t, "").Addr}
	address := f.serve("--data-dir", t.TempDir()).address()
	f.env = append(f.env, "RINGWARD_SERVER="+address)
	c := coordinatortest.Client(t, address)
	f.api = c.API()
	var err error
	f.ring, err = c.Watch(t.Context(), "")
	require.NoError(t, err)
	return f
}

// launch gives the agent its id as a pod would.
func (f agentFleet) launch(id string, flags ...string) *process {
	cmd := f.command(binary, append([]string{"agent", "--address", id + ":1", "--check-address", f.program}, flags...)...)
	cmd.Env = append(slices.Clone(cmd.Env), "RINGWARD_ID="+id)
	return f.start(cmd)
}

// admit launches an agent and waits until callers use its node.
func (f agentFleet) admit(id string, flags ...string) *process {
	f.t.Helper()
	agent := f.launch(id, flags...)
	f.awaitState(id, "up")
	return agent
}

func (f agentFleet) state(id string) string {
	for _, node := range f.ring.Snapshot().Nodes() {
		if node.ID == id {
			return node.State.String()
		}
	}
	return "absent"
}

func (f agentFleet) awaitState(id, want string) {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return f.state(id) == want }, patience, time.Millisecond, "%s is not %s", id, want)
}

// signal waits for the state that a signal leads to, logs how long that took, and gives the exit code.
func (f agentFleet) signal(agent *process, signal syscall.Signal, id, want string) int {
	f.t.Helper()
	sent := time.Now()
	require.NoError(f.t, agent.cmd.Process.Signal(signal))
	f.awaitState(id, want)
	heard := time.Since(sent)
	code := agent.wait()
	f.t.Logf("%s %v: %s to callers after %v, exited after %v", id, signal, want, heard, time.Since(sent))
	return code
}

// requireOnlyKeysOf checks that a node lost all its keys, and that no other key changed node.
func (f agentFleet) requireOnlyKeysOf(id string, before *client.View) {
	f.t.Helper()
	for i := range 5000 {
		key := fmt.Sprint("key", i)
		was, err := before.Lookup(key)
		require.NoError(f.t, err)
		is, err := f.ring.Lookup(key)
		require.NoError(f.t, err)
		require.Equal(f.t, was.ID == id, was.ID != is.ID, key)
	}
}

func (f agentFleet) movedSince(before *client.View) (moved float64) {
	for move := range (client.Change{Before: before, After: f.ring.Snapshot()}).Moves() {
		moved += move.Fraction()
	}
	return moved
}

func TestKilledAgent(t *testing.T) {
	t.Parallel()
	f := newAgentFleet(t)
	f.admit("a")
	f.admit("b")
	for want, flags := range map[string][]string{"down": {"--lease=2s"}, "absent": {"--lease=2s", "--ephemeral"}} {
		id := "soon-" + want
		agent := f.admit(id, flags...)
		before := f.ring.Snapshot()
		f.signal(agent, syscall.SIGKILL, id, want)
		f.requireOnlyKeysOf(id, before)
		if want == "down" {
			f.admit(id)
			assert.Zero(t, f.movedSince(before))
		}
	}
}

func TestAgentsOfAStatefulSet(t *testing.T) {
	t.Parallel()
	f := newAgentFleet(t)
	ids, agents := []string{"db-0", "db-1", "db-2"}, map[string]*process{}
	for _, id := range ids {
		agents[id] = f.admit(id)
	}
	before := f.ring.Snapshot()

	for _, id := range slices.Backward(ids) {
		assert.Zero(t, f.signal(agents[id], syscall.SIGTERM, id, "down"))
		f.requireOnlyKeysOf(id, before)
		agents[id] = f.admit(id)
		assert.Zero(t, f.movedSince(before))
	}

	// To the agent, a scale-down is a restart that never ends.
	_, err := f.api.UpdateRing(t.Context(), &pb.UpdateRingRequest{Settings: &pb.Settings{Grace: durationpb.New(time.Second)}})
	require.NoError(t, err)
	assert.Zero(t, agents["db-2"].stop(syscall.SIGTERM))
	f.awaitState("db-2", "absent")
	f.requireOnlyKeysOf("db-2", before)
}

func TestAgentsOfADeployment(t *testing.T) {
	t.Parallel()
	f := newAgentFleet(t)
	agents := map[string]*process{}
	retire := func(id string) {
		before := f.ring.Snapshot()
		assert.Zero(t, f.signal(agents[id], syscall.SIGTERM, id, "absent"))
		f.requireOnlyKeysOf(id, before)
	}
	for _, id := range []string{"old-a", "old-b", "old-c"} {
		agents[id] = f.admit(id, "--ephemeral")
	}
	for _, pod := range []string{"a", "b", "c"} {
		agents["new-"+pod] = f.admit("new-"+pod, "--ephemeral")
		retire("old-" + pod)
	}
	retire("new-c")
	assert.Len(t, f.ring.Snapshot().Nodes(), 2)
}

func TestAgentsWithOneID(t *testing.T) {
	t.Parallel()
	f := newAgentFleet(t)
	first := f.admit("a")
	version := f.ring.Version()
	quitter, second := f.launch("a", "--on-exit=leave"), f.launch("a", "--on-exit=leave")
	quitter.await("another process")
	second.await("another process")
	assert.Zero(t, quitter.stop(syscall.SIGTERM))
	assert.Equal(t, version, f.ring.Version())

	assert.Zero(t, first.stop(syscall.SIGTERM))
	second.await("registered.*ready=true")
	assert.Zero(t, f.signal(second, syscall.SIGTERM, "a", "absent"))
}

func TestRemovedAgentIdles(t *testing.T) {
	t.Parallel()
	f := newAgentFleet(t)
	agent := f.admit("a", "--lease=2s")
	f.run(binary, "node", "remove", "a", "--force")
	agent.await(`(?s)an operator removed.*idle until restarted`)
	f.awaitState("a", "absent")
	assert.Zero(t, agent.stop(syscall.SIGTERM))
	f.admit("a")
}
