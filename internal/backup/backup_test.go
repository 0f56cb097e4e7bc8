package backup

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// format1 must never be regenerated: it stands for the files that operators have.
func format1(t testing.TB) []byte {
	file, err := os.ReadFile("testdata/format1.backup")
	require.NoError(t, err)
	return file
}

func read(file []byte) (header *pb.BackupHeader, rings []*ring.Ring, err error) {
	header, err = Read(bytes.NewReader(file), func(r *ring.Ring) { rings = append(rings, r) })
	return header, rings, err
}

func write(t *testing.T, header *pb.BackupHeader, rings ...*ring.Ring) []byte {
	var file bytes.Buffer
	require.NoError(t, Write(&file, header, rings))
	return file.Bytes()
}

func withChecksum(body []byte) []byte {
	sum := sha256.Sum256(body)
	return slices.Concat(body, sum[:])
}

func TestFormat1StillOpens(t *testing.T) {
	header, rings, err := read(format1(t))
	require.NoError(t, err)
	assert.Equal(t, "oqkyrc3g7akd3tvz", header.GetStoreId())
	var got strings.Builder
	for _, r := range rings {
		for i := range 8 {
			key := fmt.Sprint("user:", i+1)
			answer, err := r.Answer(r.Placement().Position(key), false)
			require.NoError(t, err)
			fmt.Fprint(&got, r.Name(), " ", key)
			for _, node := range answer.GetNodes() {
				fmt.Fprint(&got, " ", node.GetId())
			}
			got.WriteByte('\n')
		}
	}
	want, err := os.ReadFile("testdata/format1.placements")
	require.NoError(t, err)
	assert.Equal(t, string(want), got.String())
	tuned := rings[len(rings)-1]
	assert.Equal(t, []uint16{0, 2, 3}, tuned.Readers(tuned.Placement().Position("user:3")))
	assert.InDelta(t, 0.05, tuned.Settings().GetMaxChurn(), 0)
}

func TestEveryCutAndFlipIsRefusedBeforeAnyRing(t *testing.T) {
	good := format1(t)
	for i := 1; i < len(good); i++ {
		_, rings, err := read(good[:i])
		require.ErrorIs(t, err, errTruncated, "cut to %d bytes", i)
		require.Empty(t, rings)
		flipped := slices.Clone(good)
		flipped[i] ^= 1 << (i % 8)
		_, rings, err = read(flipped)
		require.Error(t, err, "a bit flipped in byte %d", i)
		require.Empty(t, rings)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	good := format1(t)
	header, rings, err := read(good)
	require.NoError(t, err)
	headed := func(storeID string, count uint32) *pb.BackupHeader {
		changed := proto.CloneOf(header)
		changed.StoreId, changed.RingCount = storeID, count
		return changed
	}
	body, id := good[:len(good)-sha256.Size], header.GetStoreId()
	for want, file := range map[string][]byte{
		"is empty":                 nil,
		"not a Ringward backup":    []byte("name: cache\n"),
		"newer format 2":           []byte(magic + "\x00\x00\x00\x02"),
		"claims 4294967295 bytes":  []byte(magic + "\x00\x00\x00\x01\xff\xff\xff\xff"),
		"more after its checksum":  slices.Concat(good, good),
		"checksum does not match":  bytes.Replace(good, []byte("10.0.0.1"), []byte("10.0.0.9"), 1),
		"has digest":               withChecksum(bytes.Replace(body, []byte("10.0.0.1"), []byte("10.0.0.9"), 1)),
		"needs a newer release":    withChecksum(bytes.ReplaceAll(body, []byte("maglev"), []byte("magnet"))),
		"1001 rings, over":         write(t, headed(id, 1001)),
		"not hold the 2 rings":     write(t, headed(id, 2), rings[0]),
		"not hold the 1 rings":     write(t, headed(id, 1), rings[:2]...),
		"repeated or out of order": write(t, headed(id, 2), rings[0], rings[0]),
		"of another store":         write(t, headed("other", 1), rings[0]),
		"header is malformed":      write(t, headed("", 0)),
	} {
		_, _, err := read(file)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	good := format1(f)
	f.Add(good[:len(good)-sha256.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		// With its checksum, a mutation gets as far as the rings.
		header, rings, err := read(withChecksum(body))
		if err != nil {
			require.NotEqual(t, pb.Reason_REASON_UNSPECIFIED, ring.ReasonOf(err), "%v", err)
			return
		}
		_, again, err := read(write(t, header, rings...))
		require.NoError(t, err)
		require.Len(t, again, len(rings))
	})
}
