//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/pause"
)

const checkerTimeout = time.Minute

func TestCampaign(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for leases and elections")
	}
	releases := []struct {
		name string
		find func(*testing.T) release
	}{{"module", moduleEtcd}, {"debian", debianEtcd}}
	for stream, r := range releases {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			c := newCampaign(t, r.find(t))
			defer func() { t.Logf("seed %d:\n%s", *seed, c.tally.report(c.witness)) }()
			for round := 0; !c.tally.reached((*faultCount + 1) / len(releases)); round++ {
				require.Less(t, round, 20+*faultCount, "too few faults take effect")
				c.runRound(round, planRound(*seed, stream, round))
			}
		})
	}
}

type campaign struct {
	t            *testing.T
	etcd         *etcdCluster
	coordinators [size]*process
	sites        []*site
	// probes have a client of one coordinator each, and nothing else.
	probes []*site
	// front leads from clients to coordinators, and back from coordinators to etcd.
	front, back mesh
	// These files are what a restore goes back to: etcd's and the coordinator's.
	snapshot, backup string

	witness  *witness
	workload *workload
	// settled is what the last round closed with.
	settled contents
	// ended has the round's windows that are over.
	ended []window
	tally tally
}

func newCampaign(t *testing.T, r release) *campaign {
	c := &campaign{t: t, etcd: startEtcd(t, r), witness: newWitness(), tally: newTally()}
	status, err := c.etcd.members[0].direct.Status(t.Context(), c.etcd.endpoints[0])
	require.NoError(t, err)
	c.tally.etcdVersion, c.back = status.Version, newMesh(t, c.etcd.endpoints)
	var addresses [size]string
	for i := range size {
		addresses[i] = freeAddress(t)
		c.coordinators[i] = newProcess(t, fmt.Sprintf("coordinator-%d", i), linked("coordinator"),
			"serve", "--listen", addresses[i], "--http", "127.0.0.1:0", "--etcd", c.back.servers(i))
		require.NoError(t, c.coordinators[i].start())
		direct := coordinatortest.Client(t, addresses[i])
		c.probes = append(c.probes, &site{client: direct, witness: c.witness})
	}
	c.front = newMesh(t, addresses)
	c.snapshot, c.backup = filepath.Join(t.TempDir(), "snapshot"), filepath.Join(t.TempDir(), "backup")
	createRings(t, c.front.servers(0))
	for i := range size {
		c.sites = append(c.sites, startSite(t, fmt.Sprintf("client-%d", i), c.front.servers(i), c.witness))
	}
	first, err := c.sites[0].persistentRead(t.Context(), registersRing)
	require.NoError(t, err)
	c.settled = contentsOf(first)
	return c
}

// runRound ends the campaign at a breach of safety, and goes on after a slow recovery.
func (c *campaign) runRound(round int, faults []fault) {
	t, ctx, lead := c.t, c.t.Context(), faults[0].kind
	about := fmt.Sprintf("round %d of seed %d, begun at %s:", round, *seed, time.Now().Format("15:04:05.000"))
	for _, f := range faults {
		about += "\n  " + f.String()
	}
	if lead == restore || lead == wipe {
		for _, name := range ringNames {
			saved, err := c.sites[0].persistentRead(ctx, name)
			require.NoError(t, err, about)
			c.witness.rewind(name, stampOf(saved))
		}
	}
	require.NoError(t, c.prepare(ctx, lead), about)

	c.ended, c.workload = nil, startWorkload(ctx, c.sites, c.witness, window{opening: c.settled})
	defer func() {
		c.workload.cutOff()
		c.workload.drain()
	}()
	require.NoError(t, c.injectAll(ctx, faults), about)
	lifted := time.Now()
	require.NoError(t, c.etcd.awaitServing(ctx), about)
	require.NoError(t, c.repair(ctx, lead), about)
	recovered, err := c.awaitRecovery(ctx, lifted)
	require.NoError(t, err, about)
	t.Logf("round %d: %d faults; %v", round, len(faults), recovered)
	c.tally.recoveries = append(c.tally.recoveries, recovered)
	if err := recovered.check(); err != nil {
		t.Errorf("%v, in %s", err, about)
	}

	c.workload.drain()
	require.NoError(t, persist(ctx, tryTimeout, func(ctx context.Context) (err error) {
		c.settled, err = c.workload.read(ctx, c.sites[0])
		return err
	}), about)
	require.NoError(t, errors.Join(c.checkWindows(), c.witness.err()), about)
}

func (c *campaign) injectAll(ctx context.Context, faults []fault) error {
	began, tookEffect := time.Now(), make([]bool, len(faults))
	var injecting errgroup.Group
	for i, f := range faults {
		injecting.Go(func() (err error) {
			pause.For(ctx, f.from)
			tookEffect[i], err = c.inject(ctx, f, func() { pause.For(ctx, f.until-time.Since(began)) })
			return err
		})
	}
	err := injecting.Wait()
	for i, f := range faults {
		c.tally.addFault(f.kind, tookEffect[i])
	}
	return err
}

// rewind ends the window while there is no etcd, and opens one from the backup. A change
// that was in flight may land in either.
func (c *campaign) rewind() {
	c.workload.cutOff()
	c.workload.drain()
	lost := c.workload.window
	c.ended = append(c.ended, lost)
	c.workload = startWorkload(c.t.Context(), c.sites, c.witness, window{opening: c.settled, restored: true, operations: lost.with(unknown)})
}

func (c *campaign) checkWindows() error {
	windows := append(slices.Clip(c.ended), c.workload.window)
	err := c.workload.window.checkNothingLost(c.settled)
	for _, w := range windows {
		began := time.Now()
		err = errors.Join(err, w.checkLinearizable(checkerTimeout))
		c.tally.addWindow(w, time.Since(began))
	}
	if err != nil {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.t.ArtifactDir(), "history.txt"), []byte(describe(windows)), 0o600))
	}
	return err
}

func describe(windows []window) string {
	const clock = "15:04:05.000000"
	var text strings.Builder
	for _, w := range windows {
		fmt.Fprintf(&text, "from %v, restored: %v\n", w.opening, w.restored)
		for _, op := range w.operations {
			fmt.Fprintf(&text, "%s %s %s: %d=%q, expected %d, gave %v, shared by %d\n",
				op.began.Format(clock), op.ended.Format(clock), op.outcome, op.register, op.value, op.expected, op.result, op.shared)
		}
	}
	return text.String()
}
