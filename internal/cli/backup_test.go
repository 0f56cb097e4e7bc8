package cli

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/store/etcdtest"
	"github.com/ringward/ringward/member"
)

func backupPath(t *testing.T) string { return filepath.Join(t.TempDir(), "rings.backup") }

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestRunningClientsAndMembersFollowAMoveToACluster(t *testing.T) {
	t.Parallel()
	old, embedded := newShell(t)
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	first, second := coordinatortest.OnEtcd(t, etcd.Endpoint), coordinatortest.OnEtcd(t, etcd.Endpoint)
	old.fill("replicas: 2", 3)
	later := nettest.NewProxy(t, second.Addr)
	later.Stall()
	servers, cache := embedded.Addr+","+later.Addr, client.WithCacheFile(filepath.Join(t.TempDir(), "cache"))
	c := coordinatortest.Client(t, servers)
	m, err := member.Join(t.Context(), c, "default", client.Node{ID: "live"}, member.WithLease(2*time.Second))
	require.NoError(t, err)
	r, err := c.Watch(t.Context(), "default", cache)
	require.NoError(t, err)
	before, path := r.Snapshot(), backupPath(t)

	assert.Regexp(t, `^Saved 1 ring of store \w+, as of \S+Z, to `, old.ok("backup --file", path))
	embedded.Stop()
	later.Resume()
	next := shellAt(t, first.Addr)
	assert.Regexp(t, `^Restored 1 ring of store .*\nRING +NODES +SAVED +VERSION +EFFECT\ndefault +4 +3 +4 +new\n$`, next.ok("restore --file", path))
	require.Eventually(t, func() bool { return r.Snapshot().Epoch() > before.Epoch() }, patience, 5*time.Millisecond)
	assert.Equal(t, before.Digest(), r.Snapshot().Digest())

	require.NoError(t, m.Leave(t.Context()))
	assert.Len(t, next.ring("default").GetNodes(), 3)
	require.NoError(t, r.WaitForVersion(t.Context(), 5))
	require.NoError(t, r.Close())
	second.Stop()
	cached, err := c.Watch(t.Context(), "default", cache)
	require.NoError(t, err)
	assert.Equal(t, r.Snapshot().Epoch(), cached.Snapshot().Epoch())
}

func TestRingsAreSavedFromMemoryAfterAWipe(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	sh, other := shellAt(t, coordinatortest.OnEtcd(t, etcd.Endpoint).Addr), shellAt(t, coordinatortest.OnEtcd(t, etcd.Endpoint).Addr)
	path := backupPath(t)
	sh.fails(exitFailure, "nothing to back up", "backup --file", path)
	sh.fails(exitFailure, "no rings in memory", "backup --from-memory --file", path)
	sh.fill("", 3)
	digest := other.ring("default").GetDigest()
	etcd.Wipe()
	for _, s := range []shell{sh, other} {
		require.Eventually(t, func() bool { return s.start("backup --file -").wait() == exitFailure }, patience, 5*time.Millisecond)
	}

	sh.fails(exitFailure, `"backup --from-memory" saves`, "backup --file", path)
	assert.NoFileExists(t, path)
	sh.fails(exitFailure, `bring them back with "restore"`, "node add first")
	restarted := shellAt(t, coordinatortest.OnEtcd(t, etcd.Endpoint).Addr)
	for _, s := range []shell{sh, restarted} {
		s.shows("status --ring default", `Warning: etcd was wiped.* memory of [^;]*`+sh.env["RINGWARD_SERVER"]+`.*"backup --from-memory"`)
	}
	restarted.fails(exitFailure, "use --force to start anew", "node add first")
	assert.True(t, decode(t, sh.ok("backup --from-memory -o json --file", path), &pb.BackupReport{}).GetBackup().GetFromMemory())
	assert.Contains(t, sh.ok("restore --file", path), "replaces version 1 (3 nodes), moving 0")
	assert.NotContains(t, restarted.ok("status"), "wiped")
	assert.Equal(t, digest, other.ring("default").GetDigest())
	other.ok("node add first")

	etcd.Stop()
	other.fails(exitUnavailable, fromMemoryAdvice, "backup --file", path)
	assert.Contains(t, other.ok("backup --from-memory --file", path), "Saved 1 ring")
}

func TestACoordinatorStartedAfterAWipeDeniesNoRing(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	holderAddr := coordinatortest.OnEtcd(t, etcd.Endpoint).Addr
	holder := shellAt(t, holderAddr)
	holder.ok("node add old")
	etcd.Wipe()
	lateAddr := coordinatortest.OnEtcd(t, etcd.Endpoint).Addr
	late, both := shellAt(t, lateAddr), shellAt(t, lateAddr+","+holderAddr)
	late.shows("status", "etcd was wiped")

	for _, read := range []string{"lookup k", "lookup k l", "ring list", "ring history"} {
		late.fails(exitFailure, `bring them back with "restore"`, read)
	}
	// One key takes a call, and several a stream.
	for _, read := range []string{"lookup --stale -o tsv k", "lookup --stale -o tsv k l"} {
		late.fails(exitUnavailable, "has none of the rings", read)
		both.shows(read, "k\told")
	}

	const file = "nodes: [{id: new}]"
	for _, s := range []shell{holder, late} {
		s.reading(file).fails(exitFailure, "use --force to start anew", "apply --file -")
	}
	assert.Contains(t, holder.reading(file).ok("apply --force --file -"), "starts a new store")
	late.shows("lookup -o tsv k", "k\tnew")
}

func TestRestoreOverAnotherStore(t *testing.T) {
	t.Parallel()
	source, _ := newShell(t)
	sh, _ := newShell(t)
	source.fill("", 2)
	source.ok("ring create db --handoff --shards 8")
	sh.fill("name: other", 1)
	file, summary := source.warns("backup --file -")
	assert.Contains(t, summary, "Saved 2 rings")

	sh.fails(exitUsage, "--file is missing", "restore")
	sh.fails(exitUsage, "leave --ring out", "restore --file - --ring db")
	sh.reading(file).fails(exitFailure, `ring "other" has nodes (1)`, "restore --file -")
	sh.reading(file[:len(file)-1]).fails(exitFailure, "standard input: the backup is truncated", "restore --force --file -")
	sh.reading("").fails(exitFailure, "the backup is empty", "restore --force --file -")
	plan := decode(t, sh.reading(file).ok("restore --force --dry-run -o json --file -"), &pb.RestoreResponse{})
	assert.Equal(t, "other", plan.GetDropped()[0].GetName())
	assert.Len(t, sh.ring("other").GetNodes(), 1)

	assert.Regexp(t, `(?s)other +1 +- +- +dropped.*This ends store.*Frozen: db\.`, sh.reading(file).ok("restore --force --file -"))
	assert.Equal(t, source.ring("default").GetDigest(), sh.ring("default").GetDigest())
	assert.Contains(t, sh.ok("ring history"), "restore version 2 from the backup of")
	sh.fails(exitFailure, "may hold its lease", "ring recover db")
}

func TestBackupKeepsAFileThatItCannotBetter(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	stranger, _ := newShell(t)
	path := backupPath(t)
	sh.ok("backup --file", path)
	require.NoError(t, os.Chmod(path, 0o644))
	sh.ok("backup --file", path)
	if info, err := os.Stat(path); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.EqualValues(t, 0o600, info.Mode().Perm())
	}
	good := contentOf(t, path)

	offlineShell(t).fails(exitUnavailable, reachAdvice, "backup --timeout 100ms --file", path)
	stranger.fails(exitFailure, "is a backup of store", "backup --file", path)
	sh.fails(exitFailure, "is no backup", "backup --file", sh.file("notes"))
	assert.Equal(t, good, contentOf(t, path))
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, files, 1)
	stranger.ok("backup --force --file", path)
	assert.NotEqual(t, good, contentOf(t, path))
}

func TestTheLargestRingIsBackedUp(t *testing.T) {
	if testing.Short() {
		t.Skip("it places three million replicas")
	}
	t.Parallel()
	sh, _ := newShell(t)
	target, _ := newShell(t)
	sh.fill("shards: 1048576\nreplicas: 3", 20_000)
	path := backupPath(t)
	saved := decode(t, sh.ok("backup -o json --file", path), &pb.BackupReport{})
	restored := decode(t, target.ok("restore -o json --file", path), &pb.RestoreResponse{})
	assert.Equal(t, saved.GetRings()[0].GetStamp().GetDigest(), restored.GetRestored()[0].GetStamp().GetDigest())
}

func TestAStalledRestoreEndsWithItsCredentialOrItsTime(t *testing.T) {
	t.Parallel()
	security := coordinatortest.NewSecurity(t, coordinatortest.Holder("ops", "ops", access.Admin, access.AllRings))
	sh := shellAt(t, security.Embedded(t).Addr).with("RINGWARD_CA_FILE", security.CA.CertFile).with("RINGWARD_TOKEN", security.AdminToken)
	file, _ := sh.warns("backup --file -")
	stalled := func(s shell) (shell, io.Writer) {
		reader, writer := io.Pipe()
		t.Cleanup(func() { assert.NoError(t, writer.Close()) })
		s.stdin = reader
		return s, writer
	}
	nextRestoreWorks := func() {
		require.Eventually(t, func() bool { return sh.reading(file).start("restore --dry-run --file -").wait() == exitOK }, patience, 5*time.Millisecond)
	}

	revoked, source := stalled(sh.with("RINGWARD_TOKEN", "ops"))
	upload := revoked.start("restore --file -")
	_, err := io.WriteString(source, file[:10])
	require.NoError(t, err)
	security.SetPrincipals(t)
	assert.Equal(t, exitFailure, upload.wait())
	assert.Contains(t, upload.stderr.String(), "revoked")
	nextRestoreWorks()

	slow, _ := stalled(sh)
	assert.Equal(t, exitUnavailable, slow.start("restore --timeout 300ms --file -").wait())
	nextRestoreWorks()
}
