package ringfile

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/prototext"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const (
	sampleYAML = `# The cache.
name: cache
scheme: vnodes
replicas: 3
vnodes: 100
hash: xxh3
hash_tag: "{}"
max_overload: 1.5

nodes:
  - {id: é, address: "10.0.0.1:11211", weight: 2, zone: eu-1a, rack: r1, hash_name: old}
  - id: b
    tokens: [010, 0xff, 18446744073709551615]
`
	sampleJSON = `{
	"name": "cache", "scheme": "vnodes", "replicas": 3.0, "vnodes": "100", "shards": null,
	"hash": "xxh3", "hash_tag": "{}", "max_overload": 15e-1,
	"nodes": [
		{"id":"\u00e9","address":"10.0.0.1:11211","weight":2,"zone":"eu-1a","rack":"r1","hash_name":"old"},
		{"id": "b", "weight": null, "tokens": [10, 255, "18446744073709551615"]}
	]
}`
	sampleRequest = `ring: "cache"
		settings {scheme: "vnodes" replicas: 3 vnodes: 100 hash: "xxh3" hash_tag: "{}" max_overload: 1.5}
		nodes {id: "é" address: "10.0.0.1:11211" weight: 2 zone: "eu-1a" rack: "r1" hash_name: "old"}
		nodes {id: "b" tokens: [10, 255, 18446744073709551615]}`
)

func TestRead(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleYAML)
	require.NoError(t, err)
	escapedUTF16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(`{"nodes": [{"id": "\ud83d\ude00"}]}`)
	require.NoError(t, err)
	for name, test := range map[string]struct{ file, want string }{
		"YAML":            {sampleYAML, sampleRequest},
		"JSON":            {sampleJSON, sampleRequest},
		"CRLF":            {strings.ReplaceAll(sampleYAML, "\n", "\r\n"), sampleRequest},
		"byte-order mark": {"\ufeff" + sampleJSON, sampleRequest},
		"UTF-16":          {utf16, sampleRequest},
		"document marks":  {"---\n" + sampleYAML + "---\n", sampleRequest},
		"JSON that is not YAML": {
			`{"nodes": [{"id": "\ud83d\ude00", "address": "http:\/\/a:80", "zone"` + "\n" + `: "null", "rack": 1.10}]}`,
			`settings {} nodes {id: "😀" address: "http://a:80" zone: "null" rack: "1.10"}`,
		},
		"JSON escapes in UTF-16": {escapedUTF16, `settings {} nodes {id: "😀"}`},
		"ids keep their text": {
			"nodes: [{id: 007}, {id: 1.10}, {id: 1e3}, {id: no}, {id: 0x1F, zone: 2024-01-01, rack: 01}]",
			`settings {} nodes {id: "007"} nodes {id: "1.10"} nodes {id: "1e3"} nodes {id: "no"} nodes {id: "0x1F" zone: "2024-01-01" rack: "01"}`,
		},
		"anchors and merges": {
			"nodes:\n- &a {id: a, zone: &z eu, weight: 2}\n- &b {<<: *a, id: b, weight: 3}\n- {id: c, rack: *z, <<: [*b, *a]}\n- {<<: *a, id: d, zone: }",
			`settings {} nodes {id: "a" zone: "eu" weight: 2} nodes {id: "b" zone: "eu" weight: 3}
			nodes {id: "c" zone: "eu" rack: "eu" weight: 3} nodes {id: "d" weight: 2}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := &pb.ApplyRingRequest{}
			require.NoError(t, prototext.Unmarshal([]byte(test.want), want))
			got, err := Read(strings.NewReader(test.file))
			require.NoError(t, err)
			assert.Equal(t, prototext.Format(want), prototext.Format(got.Request))
		})
	}
}

func TestReadRefuses(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"":                                        "the file is empty",
		"# nothing\n---\n":                        "the file is empty",
		"{}":                                      "the file is empty",
		"- id: a":                                 "line 1: a ring must be a mapping",
		"name: a\n---\nname: b":                   "line 2: a second document",
		"name: a\nnodes:\n\t- id: a":              "line 3: found character that cannot start any token",
		"name: a\nreplica: 3":                     `line 2: unknown field "replica"; use one of balance_load, datacenters, grace, handoff, hash, `,
		"name: a\nname: b":                        `line 2: duplicate field "name", first set on line 1`,
		"\nname: a/b":                             `line 2: ring name "a/b"`,
		"name:\nreplicas: 2":                      `line 1: ring name ""`,
		"replicas: 2.5":                           `line 1: replicas cannot be "2.5"`,
		"shards: 0":                               `line 1: shards cannot be "0"`,
		"shards: 4294967297":                      `line 1: shards cannot be "4294967297"`,
		"hash_tag: {}":                            "line 1: hash_tag must be text, not a mapping; put it in quotes",
		"nodes: {a: 1}":                           "line 1: nodes must be a list, not a mapping",
		"nodes:\n- a":                             `line 2: a node must be a mapping`,
		"nodes:\n- id: a\n-\n":                    `line 3: a node must be a mapping`,
		"nodes:\n- zone: z":                       "line 2: a node's id is empty",
		"nodes:\n- id: a\n  wieght: 2":            `line 3: unknown field "wieght"`,
		"nodes:\n- id: 1\n- id: '1'":              `line 3: duplicate node id "1", first used on line 2`,
		"nodes:\n- &a {id: a}\n- *a":              `line 3: duplicate node id "a"`,
		"nodes:\n- id: a\n  weight: 1,5":          `line 3: weight cannot be "1,5"`,
		"nodes:\n- id: a\n  weight: [1]":          `line 3: weight cannot be a list`,
		"nodes:\n- id: a\n  weight: .nan":         `line 3: weight cannot be ".nan"`,
		"nodes:\n- id: a\n  weight: NaN":          `line 3: node "a" has weight NaN`,
		"nodes:\n- zone: z\n  weight: 0\n  id: a": `line 3: node "a" has weight 0`,
		"nodes:\n- id: a\n  tokens:\n  - -9223372036854775809": `line 4: tokens cannot be "-9223372036854775809"`,
		"nodes:\n- &a {id: a, <<: *a}":                         "line 2: this mapping is merged into itself",
		"nodes:\n- {id: a, <<: b}":                             `line 2: only mappings can be merged, not "b"`,
		"&ring\nnodes: [*ring]":                                `line 2: unknown field "nodes"`,
	} {
		_, err := Read(strings.NewReader(file))
		assert.ErrorContains(t, err, want, "%q", file)
	}
}

func TestErrorsGiveTheTrueLine(t *testing.T) {
	t.Parallel()
	long := "nodes:\n" + listing(16, "  - zone: z\n    id: %d")
	for _, test := range []struct{ file, want string }{
		{long + "   rack: r", "^line 34: .* that starts on line 2;"},
		{long + "      rack: r", "^line 34: mapping values"},
		{"nodes:\n- {id: a}\n- {id: b, address: [::1]:80}", "^line 3: did not find"},
		{"name: a: b", "^line 1: mapping values"},
		{"name: a\nscheme\n\nreplicas: 2", "^line 2: could not find expected ':'"},
		{"name: a\nscheme: 'x\nreplicas: 2\n", "^line 2: found unexpected end"},
		{"name: a\nscheme: *x", "^line 2: unknown anchor"},
		{"name: a\nreplicas: 12", `^line 2: replicas cannot be "12"; use a whole number from 1 to 9$`},
		{"{\"nodes\": [\n{\"id\": \"\\ud83d\\ude00\"},\r\n\n{\"id\": \"b\",\n \"weight\": 0}]}", `^line 5: node "b" has weight 0`},
		{"{\"name\": \"a\",\n\"name\": \"b\"}", `^line 2: duplicate field "name", first set on line 1`},
		{"{\"nodes\": [{\"id\": \"\xe9\"}]}", "UTF-8"},
	} {
		_, err := Read(strings.NewReader(test.file))
		require.Error(t, err, "%q", test.file)
		assert.Regexp(t, test.want, err.Error())
	}
}

func listing(nodes int, format string) string {
	var lines strings.Builder
	for i := range nodes {
		fmt.Fprintf(&lines, format+"\n", i)
	}
	return lines.String()
}

func TestLimits(t *testing.T) {
	t.Parallel()
	read, err := Read(strings.NewReader("nodes:\n" + listing(ring.MaxNodes, "- {id: %d, weight: 2}")))
	require.NoError(t, err)
	assert.Len(t, read.Request.GetNodes(), ring.MaxNodes)

	_, err = Read(strings.NewReader("nodes:\n" + listing(ring.MaxNodes+1, "- {id: %d}")))
	require.ErrorContains(t, err, "line 1: 20001 nodes are over the limit")

	_, err = Read(rand.Reader)
	require.ErrorContains(t, err, "over the limit of 192 MiB")

	aliased := "nodes:\n- {id: a, tokens: &t [" + strings.Repeat("1,", 1000) + "]}\n" + listing(5000, "- {id: %d, tokens: *t}")
	_, err = Read(strings.NewReader(aliased))
	require.ErrorContains(t, err, "the tokens are over the limit")
}

// Expanded afresh at each use, the last node here would take 2^200 steps.
func TestNestedMergesStayCheap(t *testing.T) {
	t.Parallel()
	var file strings.Builder
	file.WriteString("nodes:\n- &n0 {id: 0, zone: z}\n")
	for i := range 200 {
		fmt.Fprintf(&file, "- &n%d {id: %[1]d, <<: [*n%d, *n%[2]d]}\n", i+1, i)
	}
	read, err := Read(strings.NewReader(file.String()))
	require.NoError(t, err)
	assert.Equal(t, "z", read.Request.GetNodes()[200].GetZone())
}
