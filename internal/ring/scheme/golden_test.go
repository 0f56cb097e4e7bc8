package scheme

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Stored rings must place keys identically for ever. If a fingerprint here changes,
// the code is wrong: a new rule needs a new name.

var hashFingerprints = map[string]string{
	"xxh3":                    "8feaab97762c5b13",
	"xxh64":                   "e71ad03758e6af10",
	"murmur3":                 "8e8948907daae1fb",
	"md5":                     "88ee0826a9894e7e",
	"sha256":                  "c1358afac4b342d5",
	"fnv1a":                   "4e8e433b7128ebcb",
	"crc32":                   "b3c8c1e8560f6437",
	"cassandra-murmur3":       "59a84ad5ff33d75a",
	"ketama-md5":              "2d33f9751877ab6e",
	"libketama-md5":           "4f186fdc35eedb2f",
	"twemproxy-fnv1a_64":      "d768bb572cd83f6d",
	"twemproxy-fnv1_64":       "e2ea1d6a901b4453",
	"twemproxy-fnv1a_32":      "6636cb7b1bdbf7d8",
	"twemproxy-fnv1_32":       "6ebf998ac443aecd",
	"twemproxy-md5":           "35e6ed199da7d6da",
	"twemproxy-one_at_a_time": "a3881eedf0175da8",
	"twemproxy-crc16":         "5649b0e714c14e58",
	"twemproxy-crc32a":        "b3c8c1e8560f6437",
	"twemproxy-hsieh":         "e50155e9b53ccb6e",
	"twemproxy-murmur":        "8e0e06e493d94d8b",
	"twemproxy-jenkins":       "30dd13cf7baead42",
}

var schemeFingerprints = map[string]string{
	"cassandra":       "0c04da3103da962d",
	"envoy-ring-hash": "03202e32a99937eb",
	"go-redis":        "ff251e8a1572899b",
	"groupcache":      "19fba82e64daa3fd",
	"grpc-ring-hash":  "03202e32a99937eb",
	"jump":            "83b8014ee1a64cc4",
	"ketama":          "433d43d8c066e9dc",
	"libmemcached":    "310bb1cf1fb533ba",
	"maglev":          "5b68f931d17ed4ae",
	"modulo":          "c681cd84b64cfcd6",
	"rendezvous":      "48cbb7d4ddbe9bcf",
	"spymemcached":    "7a93ca3f7ee50097",
	"twemproxy":       "65b13ac980fbe048",
	"vnodes":          "841e694d85f4fe68",
}

// awkwardKeys have every length up to several blocks, with zero and high bytes in every place.
func awkwardKeys() []string {
	var keys []string
	for length := range 70 {
		for _, step := range []int{1, 37, 128, 201} {
			key := make([]byte, length)
			for i := range key {
				key[i] = byte(length + i*step)
			}
			keys = append(keys, string(key))
		}
	}
	return keys
}

func fingerprint(write func(io.Writer)) string {
	digest := sha256.New()
	write(digest)
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
}

func TestHashesNeverChange(t *testing.T) {
	for h := range hashCount {
		got := fingerprint(func(w io.Writer) {
			for _, key := range awkwardKeys() {
				fmt.Fprintln(w, h.position(key))
			}
		})
		assert.Equal(t, hashFingerprints[hashes[h].name], got, "hash %s", hashes[h].name)
	}
}

func TestSchemesNeverChange(t *testing.T) {
	for _, info := range Describe() {
		// Its table is stored, not computed again.
		if info.Name == "balanced" {
			continue
		}
		rings := []*Placement{place(t, richest(info), variedFleet(info, 7)...)}
		// Rounding makes equal nodes uneven at the first three sizes.
		for _, count := range []int{25, 61, 75, 1} {
			rings = append(rings, place(t, Config{Scheme: info.Name}, fleet(info.Name, count)...))
		}
		if definitions[info.Name].hashes == nil {
			rings = append(rings, place(t, Config{Scheme: info.Name, Hash: "crc32"}, fleet(info.Name, 8)...))
		}
		got := fingerprint(func(w io.Writer) {
			for _, p := range rings {
				for i := range 5000 {
					fmt.Fprintln(w, slotsAt(p, p.Position(fmt.Sprint("clé:", i))))
				}
			}
		})
		assert.Equal(t, schemeFingerprints[info.Name], got, "scheme %s", info.Name)
	}
}

func TestShardsNeverChange(t *testing.T) {
	c, err := Resolve(Config{Shards: 7, Replicas: 2})
	require.NoError(t, err)
	p, err := Load(c, listed(fleet(c.Scheme, 4)...), []uint16{0, 1, 1, 2, 2, 3, 3, 0, 0, 2, 1, 3, 2, 0}, nil)
	require.NoError(t, err)
	got := fingerprint(func(w io.Writer) {
		for _, key := range awkwardKeys() {
			fmt.Fprintln(w, idsOf(p, key))
		}
	})
	assert.Equal(t, "fecfef258fa5eb5e", got)
}

// Clients of different releases must agree on where a down node's keys go.
func TestStandInsNeverChange(t *testing.T) {
	got := fingerprint(func(w io.Writer) {
		for _, name := range []string{"vnodes", "rendezvous", "go-redis", "jump", "modulo", "maglev"} {
			info := InfoOf(name)
			p := place(t, richest(info), variedFleet(info, 7)...)
			all := p.Survivors(slices.Repeat([]bool{true}, slotCount(p.nodes)))
			for _, position := range spreadPositions(20) {
				all.Walk(position, func(slot uint16) bool {
					fmt.Fprintln(w, slot)
					return true
				})
			}
		}
	})
	assert.Equal(t, "1181e3f8bd1db0f8", got)
}

func TestMinusLogNeverChanges(t *testing.T) {
	got := fingerprint(func(w io.Writer) {
		for i := range uint64(10_000) {
			fmt.Fprintf(w, "%x\n", minusLog(avalanche(i)>>(i%8*i%64)))
		}
	})
	assert.Equal(t, "8e66998c239e29e0", got)
}
