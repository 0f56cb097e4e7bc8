package ring

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func handoffRing(shards, replicas uint32) *pb.Settings {
	return &pb.Settings{Shards: &shards, Replicas: &replicas, Handoff: new(true)}
}

func withHandler(r *pb.RegisterMemberRequest) { r.Handler = true }

// cluster is a ring whose every version a client has followed.
type cluster struct {
	*Ring
	t *testing.T
}

func newCluster(t *testing.T, settings *pb.Settings) *cluster {
	return &cluster{next(t, nil, apply(settings)), t}
}

func (c *cluster) do(edit func(*Draft) error) {
	c.t.Helper()
	after := next(c.t, c.Ring, edit)
	followed, err := FromSnapshot(after.Snapshot())
	require.NoError(c.t, err)
	if delta := after.DeltaFrom(c.Ring); delta != nil {
		followed, err = c.Apply(delta)
		require.NoError(c.t, err)
	}
	c.Ring = followed
}

// round confirms every step that is pending and not blocked, and describes them.
func (c *cluster) round() (done []string) {
	c.t.Helper()
	steps := slices.DeleteFunc(slices.Collect(c.Steps("")), (*pb.PendingStep).GetBlocked)
	c.do(func(d *Draft) error {
		for _, step := range steps {
			slot, _ := c.SlotOf(step.GetNodeId())
			member := &pb.MemberRef{Id: step.GetNodeId(), Incarnation: c.Node(slot).GetMembership().GetIncarnation()}
			if err := d.Confirm(member, []*pb.StepReport{{Shard: step.GetShard(), MoveId: step.GetMoveId(), Step: step.GetStep()}}); err != nil {
				return err
			}
			done = append(done, fmt.Sprint(step.GetNodeId(), " ", step.GetStep().String()[len("STEP_"):], step.GetSourceIds()))
		}
		return nil
	})
	return done
}

func (c *cluster) settle() (done []string) {
	c.t.Helper()
	for range 1000 {
		round := c.round()
		if len(round) == 0 {
			return done
		}
		done = append(done, round...)
	}
	c.t.Fatal("the moves do not end")
	return nil
}

func (c *cluster) join(ids ...string) {
	for _, id := range ids {
		c.do(register(ref(id, uint64(id[0]), 1), withHandler))
	}
}

func (c *cluster) lapse(id string) {
	c.do(enforce(Verdict{Lapsed: map[string]Incarnation{id: {uint64(id[0]), 1}}}))
}

func (c *cluster) restore(restoredAt time.Time) {
	draft := NewDraft("cache", c.Ring)
	draft.NoteRestore(restoredAt)
	c.Ring = draft.Build(Stamp{StoreID: "store", Epoch: 1000, Version: c.Stamp().Version + 1})
}

// primary is shard 0's primary, or why it has none.
func (c *cluster) primary() string {
	slot, err := c.Primary(0)
	if err != nil {
		return ReasonOf(err).String()
	}
	return c.Node(slot).GetId()
}

func TestAShardMovesInFourSteps(t *testing.T) {
	c := newCluster(t, handoffRing(1, 1))
	c.join("a")
	assert.Equal(t, []string{"a ACQUIRE[]"}, c.settle())
	token := c.Handoff().Shard(0).Token
	c.join("b")
	c.do(remove("a"))
	for _, want := range [][2]string{{"a", "b PREPARE[a]"}, {"a", "a RELEASE[]"}, {"REASON_SHARD_MOVING", "b ACQUIRE[a]"}, {"b", "a DROP[]"}} {
		assert.Equal(t, want[0], c.primary())
		assert.Equal(t, 2, c.Len())
		assert.Equal(t, []string{want[1]}, c.round())
	}
	assert.Equal(t, map[string]string{"b": "UP"}, states(c.Ring))
	assert.Greater(t, c.Handoff().Shard(0).Token, token)
}

func TestEveryKindOfChangeComesToRest(t *testing.T) {
	c := newCluster(t, handoffRing(48, 2))
	c.join("a", "b", "c")
	c.settle()
	early := c.Ring
	update := func(request *pb.UpdateNodeRequest) func(*Draft) error {
		return func(d *Draft) error { return d.UpdateNode(request) }
	}
	for _, edit := range []func(*Draft) error{
		add(&pb.Node{Id: "static"}),
		update(&pb.UpdateNodeRequest{Id: "a", Weight: new(2.0)}),
		apply(&pb.Settings{Replicas: new(uint32(3)), MaxMoves: new(uint32(2))}),
		apply(&pb.Settings{Replicas: new(uint32(1))}),
		func(d *Draft) error { return d.ReplaceNode("static", "heir", nil) },
		update(&pb.UpdateNodeRequest{Id: "b", Drained: new(true)}),
		update(&pb.UpdateNodeRequest{Id: "b", Drained: new(false)}),
		func(d *Draft) error { return d.Rollback(early, false) },
	} {
		c.do(edit)
		assert.Positive(t, c.Progress("").GetMovesLeft())
		assert.Equal(t, pb.Reason_REASON_NOT_YET, refusal(c.Ring, apply(&pb.Settings{Handoff: new(false)})))
		c.settle()
		require.Zero(t, c.Progress("").GetMovesLeft())
		require.Equal(t, uint32(48*c.Placement().Width()), c.Progress("").GetCopies())
	}
	assert.Empty(t, slices.Collect(Differences(early, c.Ring)))
	assert.Equal(t, 3, c.Len())

	c.do(apply(&pb.Settings{Handoff: new(false)}))
	c.do(apply(&pb.Settings{Handoff: new(true)}))
	c.settle()
	assert.True(t, c.atRest())
}

func TestASurvivorIsPromotedAndTheDeadCatchUp(t *testing.T) {
	c := newCluster(t, handoffRing(1, 2))
	c.join("a", "b")
	c.settle()
	require.Equal(t, "a", c.primary())
	c.lapse("a")
	assert.Equal(t, []string{"b ACQUIRE[]"}, c.settle())
	c.lapse("b")
	c.do(register(ref("a", 'a', 2), withHandler))
	assert.Empty(t, c.settle(), "a has missed what b served")
	assert.Equal(t, uint32(1), c.Progress("").GetShardsUnavailable())
	c.do(register(ref("b", 'b', 2), withHandler))
	assert.Equal(t, []string{"b ACQUIRE[]", "a PREPARE[b]", "a ACQUIRE[b]", "b RELEASE[]", "a ACQUIRE[b]"}, c.settle())
}

func TestALostShardWaitsForAnOperator(t *testing.T) {
	c := newCluster(t, handoffRing(1, 1))
	c.join("a", "b")
	c.settle()
	c.do(register(ref("a", 'a', 2), withHandler, func(r *pb.RegisterMemberRequest) { r.LostData = true }))
	assert.Empty(t, c.settle())
	_, err := c.Primary(0)
	require.ErrorContains(t, err, "no current copy")
	c.do(func(d *Draft) error { return d.Recover(time.Time{}, true) })
	assert.Equal(t, []string{"a ACQUIRE[]"}, c.settle())
}

func TestAnEvictedMemberGoesOnlyWhenItsLeaseIsOver(t *testing.T) {
	c := newCluster(t, handoffRing(1, 1))
	c.join("a", "b")
	c.settle()
	c.do(func(d *Draft) error { return d.RemoveNodes([]string{"a"}, true) })
	assert.Equal(t, 2, c.Len())
	assert.Equal(t, pb.Reason_REASON_REMOVED, refusal(c.Ring, register(ref("a", 'a', 2))))
	assert.Equal(t, pb.Reason_REASON_NOT_YET, refusal(c.Ring, func(d *Draft) error { return d.Delete(time.Now(), true) }))
	c.lapse("a")
	assert.Equal(t, 1, c.Len())
	c.settle()
	assert.Equal(t, "b", c.primary())
}

func TestARestoredRingIsFrozenUntilTheHighestClaimIsResumed(t *testing.T) {
	c, restoredAt := newCluster(t, handoffRing(1, 1)), time.Unix(1000, 0)
	c.join("a", "b")
	c.settle()
	token := c.Handoff().Shard(0).Token
	c.restore(restoredAt)
	assert.Equal(t, pb.Reason_REASON_NOT_YET, refusal(c.Ring, func(d *Draft) error { return d.Delete(restoredAt.Add(59*time.Second), true) }))
	require.NoError(t, NewDraft("cache", c.Ring).Delete(restoredAt.Add(time.Minute), true))
	for id, claimed := range map[string]uint64{"a": token, "b": token + 5} {
		c.do(register(ref(id, uint64(id[0]), 2), withHandler))
		c.do(func(d *Draft) error { return d.Claim(ref(id, uint64(id[0]), 2), []*pb.Claim{{Token: claimed}}) })
	}
	assert.Empty(t, c.settle())
	assert.Equal(t, "REASON_NODE_DOWN", c.primary())
	assert.Equal(t, pb.Reason_REASON_NOT_YET, refusal(c.Ring, func(d *Draft) error { return d.Recover(restoredAt.Add(59*time.Second), true) }))
	c.do(func(d *Draft) error { return d.Recover(restoredAt.Add(time.Minute), false) })
	assert.Equal(t, []string{"b ACQUIRE[]", "a PREPARE[b]", "b RELEASE[]", "a ACQUIRE[b]", "b DROP[]"}, c.settle())
	assert.Greater(t, c.Handoff().Shard(0).Token, uint64(1000))
}

func TestWhatACoordinatorRemembersNeverAltersACommit(t *testing.T) {
	random, settings := rand.New(rand.NewPCG(1, 0)), handoffRing(200, 2)
	settings.MaxMoves = new(uint32(3))
	r := next(t, next(t, nil, apply(settings, equalNodes(4)...)), apply(nil, equalNodes(7)...))
	for steps := slices.Collect(r.Steps("")); len(steps) > 0; steps = slices.Collect(r.Steps("")) {
		step := steps[random.IntN(len(steps))]
		report := &pb.StepReport{Shard: step.GetShard(), MoveId: step.GetMoveId(), Step: step.GetStep()}
		if random.IntN(5) == 0 {
			report.Problem = "failed"
		}
		confirm := func(d *Draft) error { return d.Confirm(&pb.MemberRef{Id: step.GetNodeId()}, []*pb.StepReport{report}) }
		loaded, err := FromSnapshot(r.Snapshot())
		require.NoError(t, err)
		r = next(t, r, confirm)
		require.Equal(t, next(t, loaded, confirm).Stamp(), r.Stamp())
	}
	assert.True(t, r.atRest())
	assert.Same(t, r.Progress(""), r.Summary().GetProgress())
}

func TestWhatACoordinatorRemembersSurvivesChangesOfNodes(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		r := next(t, nil, apply(handoffRing(70, 1+uint32(seed%3)), equalNodes(8)...))
		for range 250 {
			id, other := fmt.Sprint("n", random.IntN(12)), fmt.Sprint("n", random.IntN(12))
			settings := &pb.Settings{MaxMoves: new(1 + random.Uint32N(20))}
			confirm := func(d *Draft) error {
				for step := range r.Steps("") {
					_ = d.Confirm(&pb.MemberRef{Id: step.GetNodeId()}, []*pb.StepReport{{Shard: step.GetShard(), MoveId: step.GetMoveId(), Step: step.GetStep()}})
				}
				return nil
			}
			update := func(request *pb.UpdateNodeRequest) func(*Draft) error {
				return func(d *Draft) error { return d.UpdateNode(request) }
			}
			edits := append(slices.Repeat([]func(*Draft) error{confirm}, 12),
				add(&pb.Node{Id: id}), add(&pb.Node{Id: other}), remove(id), apply(settings), markDown(id),
				update(&pb.UpdateNodeRequest{Id: id, Down: new(false)}), update(&pb.UpdateNodeRequest{Id: other, Down: new(false)}),
				update(&pb.UpdateNodeRequest{Id: id, Drained: new(random.IntN(3) == 0)}),
				func(d *Draft) error { return d.RemoveNodes([]string{id}, true) })
			first, second := edits[random.IntN(len(edits))], edits[random.IntN(len(edits))]
			edit := func(d *Draft) error {
				_, _ = first(d), second(d) // a refusal leaves the draft as it was
				return nil
			}
			loaded, err := FromSnapshot(r.Snapshot())
			require.NoError(t, err)
			want := next(t, loaded, edit).Stamp()
			r = next(t, r, edit)
			require.Equal(t, want, r.Stamp(), "seed %d", seed)
		}
	}
}

// BenchmarkConfirm has a newcomer to a large ring confirm 64 steps of each kind.
func BenchmarkConfirm(b *testing.B) {
	r := next(b, next(b, nil, apply(handoffRing(1<<16, 3), equalNodes(20)...)), add(&pb.Node{Id: "new"}))
	for _, kind := range []string{"prepare", "release", "acquire"} {
		before, reports := r, map[string][]*pb.StepReport{}
		for step := range before.Steps("") {
			reports[step.GetNodeId()] = append(reports[step.GetNodeId()], &pb.StepReport{Shard: step.GetShard(), MoveId: step.GetMoveId(), Step: step.GetStep()})
		}
		confirm := func(d *Draft) (err error) {
			for id, own := range reports {
				err = errors.Join(err, d.Confirm(&pb.MemberRef{Id: id}, own))
			}
			return err
		}
		r = next(b, before, confirm)
		b.Run(kind+"/coordinator", func(b *testing.B) {
			for b.Loop() {
				after := next(b, before, confirm)
				NewPlan(before, after)
				after.DeltaFrom(before)
			}
		})
		b.Run(kind+"/client", func(b *testing.B) {
			delta := r.DeltaFrom(before)
			for b.Loop() {
				_, err := before.Apply(delta)
				require.NoError(b, err)
			}
		})
	}
}

func TestHandoffIsSwitchedOnlyByItselfAndOnCurrentCopies(t *testing.T) {
	on, off := &pb.Settings{Handoff: new(true)}, &pb.Settings{Handoff: new(false)}
	plain := next(t, nil, withTable(3, 0, 1, 1, 2, 2, 0, 0, 1))
	assert.Equal(t, pb.Reason_REASON_NOT_YET, refusal(next(t, plain, markDown("n1")), apply(on)))
	assert.Equal(t, pb.Reason_REASON_INVALID, refusal(plain, apply(on, &pb.Node{Id: "z"})))
	r := next(t, plain, apply(on))
	assert.Equal(t, pb.Reason_REASON_INVALID, refusal(r, apply(off, &pb.Node{Id: "z"})))
	assert.Equal(t, pb.Reason_REASON_INVALID, refusal(r, func(d *Draft) error {
		return d.Apply(&pb.ApplyRingRequest{Settings: off, Nodes: equalNodes(3), Table: []uint32{1, 0, 1, 2, 2, 0, 0, 1}})
	}))
	assert.Empty(t, slices.Collect(Differences(plain, next(t, r, apply(off)))))
}

func TestAFileCanReplaceEveryNodeByHandoff(t *testing.T) {
	c := newCluster(t, handoffRing(4, 1))
	c.do(apply(nil, equalNodes(2)...))
	c.do(func(d *Draft) error { return d.Apply(&pb.ApplyRingRequest{Nodes: []*pb.Node{{Id: "x"}}, Prune: true}) })
	assert.Len(t, c.settle(), 4*4)
	assert.Equal(t, map[string]string{"x": "UP"}, states(c.Ring))

	c.do(markDown("x"))
	assert.Equal(t, pb.Reason_REASON_NOT_YET, refusal(c.Ring, func(d *Draft) error { return d.Recover(time.Time{}, true) }))
	assert.Contains(t, fmt.Sprint(c.Summary().GetWarnings()), "node remove --force")
}
