package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// placement gives the nodes of many keys.
func (s shell) placement() string {
	s.t.Helper()
	var keys strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&keys, "key:%d\n{%[1]d}é\n", i)
	}
	return s.reading(keys.String()).ok("lookup -o tsv --file -")
}

func (s shell) read(path string) string {
	s.t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(s.t, err)
	return string(content)
}

// assertRoundTrip applies both forms of a ring's export to a store that lacks the ring.
func assertRoundTrip(t *testing.T, from, to shell) {
	t.Helper()
	for _, export := range []string{"ring export", "ring export -o json"} {
		file := from.ok(export)
		to.reading(file).ok("apply --file -")
		assert.Equal(t, from.placement(), to.placement())
		assert.Equal(t, file, to.ok(export))
		assert.Contains(t, from.reading(file).ok("apply --file -"), "Nothing to change")
		to.ok("ring delete --force")
	}
}

func TestExportRebuildsEveryScheme(t *testing.T) {
	if testing.Short() {
		t.Skip("this test computes at length, one call at a time")
	}
	t.Parallel()
	source, _ := newShell(t)
	target, _ := newShell(t)
	settings := map[string]string{
		"balanced": "--shards 500 --max-overload 1.25 --hash-tag {}", "vnodes": "--vnodes 7 --hash sha256", "maglev": "--table-size 101",
		"envoy-ring-hash": "--min-ring-size 50 --max-ring-size 90", "grpc-ring-hash": "--min-ring-size 50", "twemproxy": "--hash murmur",
	}
	for _, info := range scheme.Describe() {
		t.Run(info.Name, func(t *testing.T) {
			from, to := source.with("RINGWARD_RING", info.Name), target.with("RINGWARD_RING", info.Name)
			from.t, to.t = t, t
			from.ok("ring create " + info.Name + " --scheme " + info.Name + " " + settings[info.Name])
			assert.Contains(t, to.reading(from.ok("ring export")).ok("apply --file -"), "Applied")
			if info.Replicas {
				from.ok("ring update --replicas 3")
			}
			for i, id := range []string{"z:11211", "007", "null", "# a: b", "1", "11", `"é😀\`, "last"} {
				add := fmt.Sprintf("node add --zone z%d --rack r%d --address host:%d", i%2, i%3, i+1)
				if info.Weights {
					add += fmt.Sprint(" --weight ", 1+i%3)
				}
				if info.NeedsTokens || info.Tokens && i == 0 {
					add += fmt.Sprintf(" --tokens -%d000000000000000000,%[1]d000000000000000000", i+1)
				}
				from.ok(add, id)
			}
			from.ok("node remove last")
			from.ok("node replace 007 heir")
			assertRoundTrip(t, from, to)
			if info.NeedsTokens {
				from.ok("ring update --datacenter z1=2,z0=1")
				assert.Contains(t, from.ok("ring export"), "-1000000000000000000")
				assertRoundTrip(t, from, to)
			}
			if strings.Contains(from.ok("ring show"), "ketama") {
				from.ok("ring convert --scheme balanced --shards 256")
				assertRoundTrip(t, from, to)
			}
		})
	}
}

func TestExportTheLargestTable(t *testing.T) {
	if testing.Short() {
		t.Skip("takes over a minute under the race detector")
	}
	t.Parallel()
	sh, _ := newShell(t)
	var file strings.Builder
	fmt.Fprintf(&file, "shards: %d\nreplicas: 3\nnodes:\n", scheme.MaxShards)
	for i := range ring.MaxNodes {
		fmt.Fprintf(&file, "- {id: n%0252d}\n", i)
	}
	sh.reading(file.String()).ok("apply --file -")
	exported := sh.ok("ring export")
	assert.Less(t, len(exported), 14<<20)

	other, _ := newShell(t)
	other.reading(exported).ok("apply --file -")
	assert.Equal(t, sh.ring("default").GetDigest(), other.ring("default").GetDigest())
}

func TestATableOfOnesOwn(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	const table = "table: |\n  0-2 b\n  3 a\n"
	sh.reading("shards: 4\nreplicas: 1\nnodes: [{id: a}, {id: b}]\n" + table).ok("apply --file -")
	assert.Contains(t, sh.ok("ring export"), table)
	assert.Contains(t, sh.ok("lookup -o tsv --position -1"), "\ta\n")
	assert.Contains(t, sh.ok("ring update --shards 8"), "No key moves.")
	assert.Contains(t, sh.ok("ring update --rebalance"), "b → a          25.00%")
}

func TestExportToTwemproxy(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.warns("ring import --from twemproxy --pool pages --file", sampleProxyConfig)
	sh.ok("node replace 10.0.1.1:11211 heir --address 10.0.9.9:11211")
	config := sh.ok("ring export --to twemproxy")
	assert.Equal(t, `default:
  listen: 127.0.0.1:22121
  hash: fnv1a_64
  distribution: ketama
  servers:
    - 10.0.9.9:11211:1 10.0.1.1
    - 10.0.1.2:11212:3
    - 10.0.1.3:11211:1 10.0.1.3:11211
    - /run/memcached.sock:2
    - fd00::7:11211:1
`, config)
	again := sh.with("RINGWARD_RING", "again")
	again.reading(config).ok("ring import --from twemproxy --file -")
	again.ok("node replace 10.0.1.1 heir")
	assert.Equal(t, sh.placement(), again.placement())
}

func TestExportUpdatesOnePoolOfAFile(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.reading("scheme: twemproxy\nhash: md5\nnodes: [{id: a, address: 'h:1'}]").ok("apply --file -")
	path, link := sh.file(sh.read(sampleProxyConfig)), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(path, link))
	const export = "ring export --to twemproxy --file"

	sh.fails(exitFailure, `no pool "default"; give --pool one of sessions, pages, or --listen`, export, link)
	assert.Equal(t, "Exported ring \"default\" (version 2) to "+link+".\n", sh.ok(export, link, "--pool=sessions"))
	assert.Contains(t, sh.read(path), `# Proxies of the shop.
sessions:
  listen: 127.0.0.1:22121
  hash: md5 # chosen long ago
  distribution: ketama
  timeout: 400
  redis: true
  redis_auth: hunter2
  servers:
    - h:1:1 a
pages:
  listen: /run/pages.sock 0660
`)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	sh.ok(export, path, "--listen=127.0.0.1:1")
	updated := sh.read(path)
	assert.Contains(t, updated, "default:\n  listen: 127.0.0.1:1\n")

	sh.fails(exitFailure, "not a regular file", export, t.TempDir())
	sh.ok("ring convert --scheme balanced")
	sh.fails(exitFailure, `it has scheme "balanced"`, export, path)
	assert.Equal(t, updated, sh.read(path))
	sh.ok("ring create empty --scheme twemproxy")
	sh.fails(exitFailure, "no nodes", "ring export empty --to twemproxy")
}

func TestExportLeavesAFileOfAnotherKind(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.ok(importSessions)
	proxy, ringFile := sh.read(sampleProxyConfig), sh.ok("ring export")
	refused := func(want, export string, contents ...string) {
		for _, content := range append(contents, "notes\n", "# notes\n", "services:\n  redis: {}\n") {
			path := sh.file(content)
			sh.fails(exitFailure, want, export, path)
			assert.Equal(t, content, sh.read(path))
		}
	}
	refused("add --to twemproxy", "ring export -f", proxy)
	refused("add --to twemproxy", "ring export -o json -f", proxy)
	refused("nutcracker", "ring export --to twemproxy --listen h:1 -f", ringFile)
	for _, content := range []string{"", "\n", sh.ok("ring export -o json")} {
		path := sh.file(content)
		sh.ok("ring export -f", path)
		assert.Equal(t, ringFile, sh.read(path))
	}
}

func TestExportRefusesAListenAddressThatCannotWork(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.ok(importSessions)
	path := sh.file(sh.read(sampleProxyConfig))
	for listen, want := range map[string]string{
		"127.0.0.1:22121": `pool "sessions" listens on "127.0.0.1:22121"`, "0.0.0.0:22121": `pool "sessions" listens`,
		"/run/pages.sock": `pool "pages" listens`, "22122": "a host:port or a /path",
	} {
		sh.fails(exitFailure, want, "ring export --to twemproxy -f", path, "--listen", listen)
	}
	assert.Equal(t, sh.read(sampleProxyConfig), sh.read(path))
	sh.ok("ring export --to twemproxy --pool sessions --listen 127.0.0.1:22121 -f", path)
	sh.ok("ring export --to twemproxy --listen 127.0.0.2:22121 -f", path)
}

func TestAnExportGivesItsOwnPlacementOrIsRefused(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.fill("scheme: vnodes", 3)
	want, file := sh.placement(), sh.file(sh.ok("ring export"))
	sh.ok("node update n0 --hash-name q")
	sh.ok("apply -f", file)
	assert.Equal(t, want, sh.placement())

	sh.ok("node replace n0 heir")
	sh.ok("node replace n1 n0")
	sh.ok("apply --prune -f", file)
	assert.Equal(t, want, sh.placement())

	sh.ok("node update n2 --tokens 5")
	sh.fails(exitFailure, `cannot clear the tokens of node "n2"`, "apply -f", file)
}

func TestApplyingAnExportUndoesLaterSettings(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.fill("shards: 16", 3)
	for _, export := range []string{"ring export", "ring export -o json"} {
		file, want := sh.ok(export), sh.ring("default").GetSettings()
		for _, later := range []string{
			"--balance-load --max-churn 0.5 --hot-keys --load-interval 1s", "--grace 1m --on-down fail --max-overload 3", "--handoff --max-moves 3",
		} {
			sh.ok("ring update " + later)
			sh.reading(file).ok("apply --file -")
			assert.Equal(t, want.String(), sh.ring("default").GetSettings().String(), later)
		}
	}
}
