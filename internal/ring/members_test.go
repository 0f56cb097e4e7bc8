package ring

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func ref(id string, process uint64, number uint32) *pb.MemberRef {
	return &pb.MemberRef{Id: id, Incarnation: &pb.Incarnation{Process: process, Number: number}}
}

func register(member *pb.MemberRef, tweaks ...func(*pb.RegisterMemberRequest)) func(*Draft) error {
	request := &pb.RegisterMemberRequest{Member: member, Ready: true}
	for _, tweak := range tweaks {
		tweak(request)
	}
	return func(d *Draft) error { return d.Register(request) }
}

func notReady(r *pb.RegisterMemberRequest)  { r.Ready = false }
func ephemeral(r *pb.RegisterMemberRequest) { r.Ephemeral = true }

func deregister(member *pb.MemberRef, keepPlace bool) func(*Draft) error {
	return func(d *Draft) error { return d.Deregister(member, keepPlace) }
}

func enforce(verdict Verdict) func(*Draft) error {
	return func(d *Draft) error { return d.Enforce(verdict) }
}

// withMembers has members a to d, as incarnation 1 of processes 1 to 4.
func withMembers(t *testing.T, settings *pb.Settings) *Ring {
	t.Helper()
	r := next(t, nil, apply(settings))
	for i, id := range []string{"a", "b", "c", "d"} {
		r = next(t, r, register(ref(id, uint64(i+1), 1)))
	}
	return r
}

// states has each node's state and cause, such as "DOWN LAPSED".
func states(r *Ring) map[string]string {
	all := map[string]string{}
	for _, node := range r.Nodes() {
		all[node.GetId()] = node.GetState().String()[len("NODE_STATE_"):]
		if node.GetDownCause() != 0 {
			all[node.GetId()] += " " + node.GetDownCause().String()[len("DOWN_CAUSE_"):]
		}
	}
	return all
}

func refusal(r *Ring, edit func(*Draft) error) pb.Reason { return ReasonOf(edit(NewDraft("cache", r))) }

func TestARestartMovesNothing(t *testing.T) {
	before := withMembers(t, nil)
	before = next(t, before, func(d *Draft) error { return d.UpdateNode(&pb.UpdateNodeRequest{Id: "a", Weight: new(2.0)}) })
	r := next(t, before, deregister(ref("a", 1, 1), true))
	assert.Equal(t, "DOWN STOPPED", states(r)["a"])
	assert.Equal(t, pb.Reason_REASON_LEASE_ENDED, refusal(r, register(ref("a", 1, 1))), "a late duplicate")
	r = next(t, r, register(ref("a", 9, 1), notReady))
	assert.Equal(t, "DOWN NOT_READY", states(r)["a"])
	r = next(t, r, register(ref("a", 9, 1), func(r *pb.RegisterMemberRequest) { r.Node = &pb.Node{Address: "elsewhere:1"} }))
	assert.Equal(t, "UP", states(r)["a"])
	assert.Empty(t, slices.Collect(Differences(before, r)))
	assert.Equal(t, states(r), states(next(t, r, deregister(ref("a", 1, 1), false))), "the old process has no say")
}

func TestRegistrationsThatAreRefused(t *testing.T) {
	r := next(t, next(t, withMembers(t, nil), add(&pb.Node{Id: "static"})), register(ref("b", 2, 3)))
	lease := func(length time.Duration) func(*pb.RegisterMemberRequest) {
		return func(r *pb.RegisterMemberRequest) { r.Lease = durationpb.New(length) }
	}
	assert.Equal(t, pb.Reason_REASON_ID_IN_USE, refusal(r, register(ref("a", 9, 1))))
	assert.Equal(t, pb.Reason_REASON_LEASE_ENDED, refusal(r, register(ref("b", 2, 2))))
	assert.Equal(t, pb.Reason_REASON_ALREADY_EXISTS, refusal(r, register(ref("static", 9, 1))))
	assert.Equal(t, pb.Reason_REASON_INVALID, refusal(r, register(ref("e", 9, 1), lease(time.Second))))
	assert.Equal(t, pb.Reason_REASON_INVALID, refusal(r, register(ref("e", 0, 1))))
	assert.Equal(t, pb.Reason_REASON_INVALID, refusal(r, register(ref("", 9, 1), notReady)))
	assert.Equal(t, pb.Reason_REASON_INVALID, refusal(r, markDown("a")))
	assert.Equal(t, pb.Reason_REASON_RING_NOT_FOUND, ReasonOf(register(ref("a", 1, 1))(NewDraft(DefaultName, nil))))
	assert.NotContains(t, states(next(t, r, register(ref("e", 9, 1), notReady))), "e")

	offered := next(t, r, func(d *Draft) error { return d.UpdateNode(&pb.UpdateNodeRequest{Id: "static", Adoptable: new(true)}) })
	adopted := next(t, offered, register(ref("static", 9, 1)))
	assert.Equal(t, uint32(5), adopted.Summary().GetMemberCount())
	assert.Empty(t, slices.Collect(Differences(r, adopted)))
}

func TestVerdictsHoldOnlyForTheirIncarnations(t *testing.T) {
	r := next(t, withMembers(t, nil), register(ref("pod", 5, 1), ephemeral))
	r = next(t, r, register(ref("b", 2, 2)))
	r = next(t, r, enforce(Verdict{Lapsed: map[string]Incarnation{"a": {1, 1}, "b": {2, 1}, "pod": {5, 1}}, Overstayed: map[string]Incarnation{"c": {3, 1}}}))
	assert.Equal(t, map[string]string{"a": "DOWN LAPSED", "b": "UP", "c": "UP", "d": "UP"}, states(r))

	overstayed := Verdict{Overstayed: map[string]Incarnation{"a": {1, 1}}}
	assert.NotContains(t, states(next(t, r, enforce(overstayed))), "a")
	drained := next(t, r, func(d *Draft) error { return d.UpdateNode(&pb.UpdateNodeRequest{Id: "a", Drained: new(true)}) })
	assert.Equal(t, "DRAINED", states(next(t, next(t, drained, enforce(overstayed)), register(ref("a", 9, 1))))["a"])

	overstayed.Lapsed = map[string]Incarnation{"c": {3, 1}}
	guarded := next(t, r, enforce(overstayed))
	assert.Equal(t, 4, guarded.Len())
	assert.Contains(t, guarded.Warnings()[0], "mass-failure guard is on: 50%")
	assert.Empty(t, next(t, r, deregister(ref("c", 3, 1), true)).Warnings(), "a clean stop does not count")
}

func TestAMemberMayAlwaysLeave(t *testing.T) {
	lone := next(t, next(t, nil, apply(nil)), register(ref("a", 1, 1)))
	assert.Zero(t, next(t, lone, deregister(ref("a", 1, 1), false)).Len())

	jump := next(t, withMembers(t, &pb.Settings{Scheme: "jump"}), deregister(ref("c", 3, 1), false))
	assert.Equal(t, "DOWN STOPPED", states(jump)["c"], "only the last can go")
	assert.Contains(t, jump.Warnings()[0], "stay in the ring")
	jump = next(t, next(t, jump, deregister(ref("d", 4, 1), false)), enforce(Verdict{Overstayed: map[string]Incarnation{"c": {3, 1}}}))
	assert.Equal(t, map[string]string{"a": "UP", "b": "UP"}, states(jump))
}

func TestOperatorsChangesAndMembers(t *testing.T) {
	early := next(t, withMembers(t, nil), add(&pb.Node{Id: "static"}))
	r := next(t, next(t, early, markDown("static")), deregister(ref("d", 4, 1), false))
	applied := next(t, r, func(d *Draft) error {
		return d.Apply(&pb.ApplyRingRequest{Nodes: []*pb.Node{{Id: "a", Weight: new(9.0)}, {Id: "static"}}, Prune: true})
	})
	assert.Equal(t, r.Stamp().Digest, applied.Stamp().Digest)

	r = next(t, next(t, r, register(ref("e", 5, 1))), register(ref("b", 2, 2)))
	for name, c := range map[string]struct {
		edit    func(*Draft) error
		evicted []uint64
	}{
		"remove":   {remove("a", "static"), []uint64{1}},
		"replace":  {func(d *Draft) error { return d.ReplaceNode("b", "heir", nil) }, []uint64{2}},
		"rollback": {func(d *Draft) error { return d.Rollback(early, true) }, []uint64{5}},
		"delete":   {func(d *Draft) error { return d.Delete(time.Now(), true) }, []uint64{1, 2, 3, 5}},
		"leave":    {deregister(ref("a", 1, 1), false), nil},
	} {
		draft := NewDraft("cache", r)
		require.NoError(t, c.edit(draft))
		assert.Equal(t, c.evicted, draft.Evicted(), name)
	}

	assert.Equal(t, pb.Reason_REASON_NEEDS_FORCE, refusal(r, func(d *Draft) error { return d.Rollback(early, false) }), "e joined since")
	back := next(t, r, func(d *Draft) error { return d.Rollback(early, true) })
	assert.Empty(t, slices.Collect(Differences(early, back)))
	assert.Equal(t, map[string]string{"a": "UP", "b": "UP", "c": "UP", "d": "DOWN STOPPED", "static": "DOWN MARKED"}, states(back))
	assert.Equal(t, pb.Reason_REASON_LEASE_ENDED, refusal(back, register(ref("b", 2, 1))), "no incarnation comes back")

	replaced := next(t, r, func(d *Draft) error { return d.ReplaceNode("b", "heir", nil) })
	assert.Equal(t, "DOWN MARKED", states(replaced)["heir"])
	assert.Equal(t, "UP", states(next(t, replaced, register(ref("heir", 9, 1))))["heir"])
}

func TestARunningMemberDoesNotUndoAnOperatorsWeight(t *testing.T) {
	weighing3 := func(r *pb.RegisterMemberRequest) { r.Node = &pb.Node{Weight: new(3.0)} }
	r := next(t, next(t, nil, apply(nil)), register(ref("a", 1, 1), weighing3))
	r = next(t, r, func(d *Draft) error { return d.UpdateNode(&pb.UpdateNodeRequest{Id: "a", Weight: new(2.0)}) })
	r = next(t, next(t, r, register(ref("a", 1, 1), weighing3, notReady)), register(ref("a", 1, 2), weighing3))
	assert.InDelta(t, 2, r.Node(0).GetWeight(), 0)
}

func TestTheGraceKeepsANodeWithTokens(t *testing.T) {
	r := next(t, withMembers(t, &pb.Settings{Scheme: "vnodes"}), func(d *Draft) error {
		return d.UpdateNode(&pb.UpdateNodeRequest{Id: "a", Tokens: &pb.Tokens{Tokens: []uint64{7}}})
	})
	r = next(t, next(t, r, deregister(ref("a", 1, 1), true)), enforce(Verdict{Overstayed: map[string]Incarnation{"a": {1, 1}}}))
	assert.Equal(t, "DOWN STOPPED", states(r)["a"])
}
