package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func TestPinAndUnpin(t *testing.T) {
	t.Parallel()
	s, _ := newShell(t)
	s.fill("replicas: 2\nshards: 16", 4)
	unpinned := s.ok("lookup k other -o tsv")
	watch := s.start("watch")
	watch.stdout.await(t, "4 nodes")

	assert.Contains(t, s.ok("pin --key k --nodes n3,n1 --dry-run"), `would pin key "k" to n3, n1 in ring "default"`)
	assert.Contains(t, s.ok("pin --list"), "has no pins")
	s.fails(exitVersionMismatch, "version", "pin --key k --nodes n3 --if-version 9")
	assert.True(t, decode(t, s.ok("pin --key k --nodes n3,n1 -o json"), &pb.AddPinResponse{}).GetResult().GetChanged())
	watch.stdout.await(t, "pins: 1")
	assert.Equal(t, "k\tn3,n1", lines(s.reading("k\nother\n").ok("lookup -f - -o tsv"))[0])
	assert.Regexp(t, `PINNED\nk .* n3,n1 .* yes\n`, s.ok("lookup k"))
	assert.Regexp(t, `yes\nother .* -\n`, s.ok("lookup k other"))

	s.ok("pin --shard 0 --nodes n3")
	s.ok("pin --nodes n0 --key", "\x1b[2J")
	s.ok("node drain n3")
	for _, shown := range []string{s.ok("pin --list"), s.ok("ring show")} {
		assert.Regexp(t, `\n0 +- +n3 +no \(n3 is drained\)`, shown)
		assert.Regexp(t, `n3,n1 +partly \(n3 is drained\) +k\n`, shown)
		assert.Regexp(t, `n0 +yes +\\x1b\[2J\n`, shown)
	}
	completions := func(line string, typed string) []string {
		out, _ := s.warns("__complete "+line, typed)
		return lines(out)[:len(lines(out))-1]
	}
	assert.Equal(t, []string{"n0,n1", "n0,n2", "n0,n3"}, completions("pin --nodes", "n0,"))
	assert.Equal(t, []string{"k"}, completions("unpin --key", ""))

	s.ok("node undrain n3")
	s.ok("unpin --key k")
	s.ok("unpin --shard 0")
	assert.Equal(t, unpinned, s.ok("lookup k other -o tsv"))
	assert.Contains(t, s.ok("unpin --key k"), "Nothing to change")

	s.fails(exitUsage, "exactly one of", "pin --key k --shard 1 --nodes n0")
	s.fails(exitUsage, "--nodes is missing", "pin --key k")
	s.fails(exitUsage, "--list and --key", "pin --list --key k")
	s.fails(exitFailure, "there is no shard 16", "pin --shard 16 --nodes n0")
	s.fails(exitFailure, "n9", "pin --shard 1 --nodes n9")
}

func TestExportKeepsPinsAndTheTableBeneath(t *testing.T) {
	t.Parallel()
	s, _ := newShell(t)
	s.fill("replicas: 2\nshards: 16\nbalance_load: true\nmax_churn: 0.000001\nhot_keys: true\nload_interval: 1m30s", 4)
	bare := s.ok("ring export")
	for _, key := range []string{"null", "007", " a: b\n", "\xff", "\u0085\x7f", strings.Repeat("k", 300)} {
		s.ok("pin --nodes n1 --key", key)
	}
	s.ok("pin --shard 0 --nodes n3,n2")
	s.ok("pin --position 0 --nodes n0")
	want := s.ring("default")
	assert.Equal(t, strings.Split(bare, "table:")[1], strings.Split(s.ok("ring export"), "table:")[1])
	for _, format := range []string{"table", "json"} {
		other, _ := newShell(t)
		other.reading(s.ok("ring export -o", format)).ok("apply -f -")
		assert.Equal(t, want.GetDigest(), other.ring("default").GetDigest(), format)
	}

	s.fill("", 4)
	assert.Len(t, s.ring("default").GetPins(), 8, "a file without pins")
	s.ok("ring update --replicas 1")
	assert.Contains(t, s.reading(s.ok("ring export")).ok("apply -f -"), "Nothing to change", "a pin wider than the ring")
	s.reading(bare).ok("apply -f -")
	assert.Empty(t, s.ring("default").GetPins())

	for want, pins := range map[string]string{
		"line 2: a pin needs exactly one":  "- {key: k, shard: 1, nodes: [n0]}",
		"line 2: a pin needs nodes":        "- {key: k}",
		"line 2: shard cannot be":          "- {shard: -1, nodes: [n0]}",
		"line 3: duplicate pin of shard 1": "- {shard: 1, nodes: [n0]}\n- {shard: 1.0, nodes: [n1]}",
	} {
		s.reading("pins:\n"+pins).fails(exitFailure, want, "apply -f -")
	}
}

func TestOtherProgramsFormatsNeverDropPins(t *testing.T) {
	t.Parallel()
	s, _ := newShell(t)
	s.fill("scheme: twemproxy", 2)
	pool := s.file(s.ok("ring export --to twemproxy"))
	s.ok("pin --key k --nodes n0")
	s.fails(exitFailure, "it has pins", "ring export --to twemproxy")
	s.fails(exitFailure, "has 1 pin", "ring import --from twemproxy -f", pool)
	s.ok("ring import --from twemproxy --prune -f", pool)
	assert.Empty(t, s.ring("default").GetPins())
}

func TestAPinNamesIDsWithSpaces(t *testing.T) {
	t.Parallel()
	s, _ := newShell(t)
	s.fill("replicas: 2\nshards: 16", 2)
	s.ok("node add", "cache one")
	s.ok("pin --key k --nodes", "cache one, n1")
	assert.Equal(t, "k\tcache one,n1\n", s.ok("lookup k -o tsv"))
}
