// Package backup writes and reads the file that api/ringward/v1/backup.proto specifies.
package backup

import (
	"crypto/sha256"
	"encoding/binary"
	"io"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const (
	magic = "ringward backup\n"
	// format rises with any change that an earlier release would misread.
	format = 1

	maxFrameBytes = 4 << 20
	// These are a store's own limits, with room for the framing.
	maxRings     = 1000
	maxFileBytes = 1<<30 + 1<<20
)

// Write writes a backup of rings, which are in order of name.
func Write(w io.Writer, header *pb.BackupHeader, rings []*ring.Ring) error {
	sum := sha256.New()
	summed := io.MultiWriter(w, sum)
	start := binary.BigEndian.AppendUint32([]byte(magic), format)
	if _, err := summed.Write(appendFrame(start, ring.Encode(header))); err != nil {
		return err
	}
	for _, r := range rings {
		parts := r.Snapshot()
		for i, part := range parts {
			if _, err := summed.Write(appendFrame(nil, ring.Encode(&pb.SnapshotPart{Part: part, Last: i == len(parts)-1}))); err != nil {
				return err
			}
		}
	}
	if _, err := summed.Write(appendFrame(nil, nil)); err != nil {
		return err
	}
	_, err := w.Write(sum.Sum(nil))
	return err
}

func appendFrame(dst, frame []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(frame))), frame...)
}
