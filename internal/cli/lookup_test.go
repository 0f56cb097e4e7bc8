package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/ring"
)

func TestLookupAgreesWithTheRPC(t *testing.T) {
	t.Parallel()
	keys := []string{"user:42", "naïve", "\xff\xfe\x00", "two words", "{tag}1", "user:42"}
	for _, settings := range []string{"replicas: 3", "scheme: vnodes\nhash_tag: '{}'"} {
		sh, coordinator := newShell(t)
		sh.fill(settings, 5)
		var wantJSON, wantTSV strings.Builder
		for _, key := range keys {
			answer, err := coordinator.API.Lookup(t.Context(), &pb.LookupRequest{Kind: &pb.LookupRequest_BinaryKey{BinaryKey: []byte(key)}})
			require.NoError(t, err)
			require.NoError(t, writeJSON(&wantJSON, answer, json.Compact))
			var ids []string
			for _, node := range answer.GetNodes() {
				ids = append(ids, node.GetId())
			}
			fmt.Fprintf(&wantTSV, "%s\t%s\n", key, strings.Join(ids, ","))
		}
		file := sh.file(strings.Join(keys, "\n"))
		for format, want := range map[string]string{"json": wantJSON.String(), "tsv": wantTSV.String(), "table": sh.ok("lookup", keys...)} {
			assert.Equal(t, want, sh.ok("lookup -o "+format, keys...))
			assert.Equal(t, want, sh.ok("lookup -o "+format+" --file", file))
		}
	}
}

func TestLookupTable(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.fails(exitFailure, `ring "default" is empty`, "lookup k")
	sh.reading("k").fails(exitFailure, `ring "default" is empty`, "lookup --file -")
	sh.reading("k").fails(exitFailure, `ring "absent" does not exist`, "lookup --file - --ring absent")
	sh.fill("", 1)
	assert.Equal(t, `KEY      POSITION              SHARD  NODES  ADDRESSES
user:42  11511735035886662826  40897  n0     host0:1
`, sh.ok("lookup user:42"))

	rows := lines(sh.ok("lookup", "\x1b[2J\a\t\n\xff\u009b\u202e", "", strings.Repeat("é", 500)))
	require.Len(t, rows, 4)
	assert.Equal(t, `\x1b[2J\a\t\n\xff\u009b\u202e`, strings.Fields(rows[1])[0])
	assert.Equal(t, `""`, strings.Fields(rows[2])[0])
	assert.Equal(t, strings.Repeat("é", keyWidth)+"…", strings.Fields(rows[3])[0])

	assert.Len(t, lines(sh.reading(strings.Repeat("k\n", 2*pageRows)).ok("lookup --file -")), 1+2*pageRows)
	sh.fails(exitUsage, "or a tab", "lookup -o tsv", "a\tb")
	sh.reading("\na\tb").fails(exitFailure, `standard input: line 2: key "a\tb" has a line break or a tab`, "lookup -o tsv -f -")
	sh.fails(exitUsage, "has a line break", "lookup -o tsv", "a\nb")
	sh.fails(exitFailure, "over the limit of 64 KiB", "lookup", strings.Repeat("k", ring.MaxKeyBytes+1))
}

func TestLookupPosition(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.reading("scheme: vnodes\nnodes: [{id: A, tokens: [40]}, {id: B, tokens: [130]}, {id: C, tokens: [220]}]").ok("apply --file -")
	for position, want := range map[string]string{"0": "0\tA\n", "050": "50\tB\n", "130": "130\tB\n", "0xc8": "200\tC\n", "250": "250\tA\n"} {
		assert.Equal(t, want, sh.ok("lookup -o tsv --position", position))
	}
	assert.Equal(t, []string{"95", "95", "-", "B", "-"}, strings.Fields(lines(sh.ok("lookup --position 95"))[1]))
}

func TestKeyFiles(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String("a\r\né\r\n")
	require.NoError(t, err)
	longest := strings.Repeat("k", ring.MaxKeyBytes)
	for _, test := range []struct {
		file    string
		keys    []string
		refusal string
		warning string
	}{
		{file: ""},
		{file: "a", keys: []string{"a"}},
		{file: "\n\na\r\n\r\n \t\r\n b \r\nc", keys: []string{"a", " b ", "c"}, warning: `line 6: key " b "`},
		{file: "a\rb\nc \n", keys: []string{"a\rb", "c "}, warning: `line 1: key "a\rb"`},
		{file: "\ufeffa\n\xe9\n", keys: []string{"a", "\xe9"}},
		{file: utf16, keys: []string{"a", "é"}},
		{file: longest + "\r\n" + longest, keys: []string{longest, longest}},
		{file: "a\n\n" + longest + "k\n", keys: []string{"a"}, refusal: "line 3: the key is over the limit"},
		{file: "a\n" + longest + longest, keys: []string{"a"}, refusal: "line 2: the key is over the limit"},
	} {
		var keys []string
		var warning string
		err := eachKey(strings.NewReader(test.file), func(text string) { warning, _, _ = strings.Cut(text, " has ") }, func(key string) error {
			keys = append(keys, key)
			return nil
		})
		assert.Equal(t, test.keys, keys, "%.20q", test.file)
		assert.Equal(t, test.warning, warning)
		if test.refusal == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, test.refusal)
		}
	}
}

func TestLookupStreamsFromOneVersion(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.fill("", 1)
	piped := sh
	keys, feed := io.Pipe()
	defer func() { assert.NoError(t, feed.Close()) }()
	piped.stdin = keys
	lookup := piped.start("lookup -o tsv --file -")

	fmt.Fprintln(feed, "first")
	lookup.stdout.await(t, "^first\tn0\n$")
	sh.ok("node replace n0 heir")
	fmt.Fprintln(feed, "second")
	lookup.stdout.await(t, "second\tn0\n$")
}

func BenchmarkLookupFile(b *testing.B) {
	coordinator := coordinatortest.Embedded(b)
	_, err := coordinator.API.ApplyRing(b.Context(), demoRing())
	require.NoError(b, err)
	const keys = 1_000_000
	var file strings.Builder
	for i := range keys {
		fmt.Fprintf(&file, "user:%d\n", i)
	}
	for _, format := range []string{formatTSV, formatTable, formatJSON} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, exitOK, Run(b.Context(), Process{
					Args: []string{"coordinator", "lookup", "-o", format, "--file", "-", "--server", coordinator.Addr}, Getenv: func(string) string { return "" },
					Stdin: strings.NewReader(file.String()), Stdout: io.Discard, Stderr: b.Output(),
				}))
			}
			b.ReportMetric(float64(keys*b.N)/b.Elapsed().Seconds(), "keys/s")
		})
	}
}
